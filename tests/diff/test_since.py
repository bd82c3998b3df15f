"""`diff --since`, on real repositories."""

import json
import shutil
from pathlib import Path

import pytest
from command_line import cli, folder, write  # noqa: F401
from repository import commit

STRICT, LAX = "rules: [f1 >= 0.8]\n", "rules: [f1 >= 0.7]\n"


def since(*paths, ref="HEAD"):
    run = cli("diff", "--since", ref, *paths, "--format", "json")
    found = [(change["kind"], change["place"]) for change in json.loads(run.out)["changes"]]
    assert run.status == any(kind in ("looser", "changed") for kind, _ in found)
    return found


def test_a_policy_that_two_files_extend_is_compared_at_the_ref():
    write("policy.yaml", STRICT)
    for team in "ab":
        write(f"rules/{team}.modelcheck.yaml", "extends: ../policy.yaml\ndata: ../t.csv")
    commit()
    assert since("rules") == []
    write("policy.yaml", LAX)
    assert since("rules") == since(".") == [("looser", "policy.yaml:1")]
    commit()
    assert since("rules") == []
    assert since("rules/a.modelcheck.yaml", ref="HEAD~1") == [("looser", "policy.yaml:1")]


def test_from_a_folder_below_and_by_an_absolute_path(monkeypatch, tmp_path):
    write("policy.yaml", STRICT)
    write("a team/é.modelcheck.yaml", "extends: ../policy.yaml")
    commit()
    write("policy.yaml", LAX)
    monkeypatch.chdir("a team")
    assert since(".") == [("looser", "../policy.yaml:1")]
    assert since(str(tmp_path)) == [("looser", f"{tmp_path}/policy.yaml:1")]


def test_files_that_come_and_go():
    write("rules/a.modelcheck.yaml", STRICT)
    commit()
    write("rules/b.modelcheck.yml", LAX)
    assert since("rules") == [("tighter", "rules/b.modelcheck.yml")]
    Path("rules/a.modelcheck.yaml").rename("rules/a.yaml")
    assert ("looser", "rules/a.modelcheck.yaml") in since("rules")
    shutil.rmtree("rules")
    assert since("rules") == [("looser", "rules/a.modelcheck.yaml")]


def test_a_link_is_followed_as_it_was():
    write("strict/a.modelcheck.yaml", STRICT)
    write("lax/a.modelcheck.yaml", LAX)
    Path("rules").mkdir()
    Path("rules/circle").symlink_to(".")
    (link := Path("rules/shared")).symlink_to("../strict")
    commit()
    assert since("rules") == []
    link.unlink()
    assert since("rules") == [("looser", "rules/shared/a.modelcheck.yaml")]
    link.symlink_to("../lax")
    assert since("rules") == since("rules/shared") == [("looser", f"{link}/a.modelcheck.yaml:1")]


def test_a_policy_in_a_submodule_is_read_at_the_commit_that_was_pinned():
    write("company/p.modelcheck.yaml", STRICT)
    commit("company")
    write("team.yaml", "extends: company/p.modelcheck.yaml")
    commit()
    write("company/p.modelcheck.yaml", LAX)
    commit("company")
    assert since("team.yaml") == since(".") == [("looser", "company/p.modelcheck.yaml:1")]


@pytest.mark.parametrize("plugin", ["mine.py", "mine"])
def test_new_code_in_a_plugin_is_a_change(plugin):
    write("mine.py", "raise SystemExit(1)")
    write("r.yaml", f"plugins: [{plugin}]\nrules: [loss < 1]")
    commit()
    assert since("r.yaml") == []
    write("mine.py", "raise SystemExit(2)")
    assert since("r.yaml") == [("changed", "r.yaml")]


@pytest.mark.parametrize("ref", ["nowhere", "--all", "^HEAD", "HEAD:t.csv", "$(touch made)", ""])
def test_an_unknown_ref(ref):
    commit()
    run = cli("diff", f"--since={ref}", "good.yaml")
    assert (run.status, "knows no commit" in run.err) == (2, True)
    assert not Path("made").exists()


def test_outside_a_repository(monkeypatch, tmp_path):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    run = cli("diff", "--since", "HEAD", "good.yaml")
    assert (run.status, "in a git repository" in run.err) == (2, True)


@pytest.mark.parametrize("path", ["absent.yaml", "."])
def test_no_rule_file_then_or_now(path):
    commit()
    run = cli("diff", "--since", "HEAD", path)
    assert (run.status, "no rule file here" in run.err) == (2, True)


def test_a_fault_in_the_old_version_names_the_ref():
    write("r.yaml", "extends: uncommitted.yaml")
    commit()
    write("uncommitted.yaml", STRICT)
    run = cli("diff", "--since", "HEAD", "r.yaml")
    assert (run.status, "at HEAD: r.yaml:1: uncommitted.yaml" in run.err) == (2, True)
