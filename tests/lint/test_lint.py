"""What `lint` points out, and the merged file that it prints."""

from datetime import UTC, datetime
from pathlib import Path

import pytest
from command_line import cli, folder, write  # noqa: F401
from every_key import EVERY_KEY, POLICY

from modelcheck.lint import notes
from modelcheck.rules.load import load_suite


def noted(options):
    write("r.yaml", f"columns: {{time: ts}}\nrules:\n  - {{check: {options}}}")
    return list(notes(load_suite(Path("r.yaml"), {}), datetime(2027, 1, 4, tzinfo=UTC)))


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ("roc_auc >= 0", "cannot fail: roc_auc is always 0 to 1"),
        ("-1 <= mcc <= 1", "cannot fail"),
        ("fpr <= 100%", "cannot fail"),
        ("rows >= 0", "cannot fail"),
        ("gap(mcc) <= 2, by: g", "cannot fail"),
        ("ratio(mae) >= 0, by: g", "cannot fail"),
        ("f1 > 0.5, by: g, limits: {slice: {g: a}, limit: 0}", None),
        ("f1 >= 0.5, by: g, limits: {slice: {g: a}, limit: 0}", "cannot fail for g=a"),
        ("f1 > 0.5, by: g, allow_failing: 100%", "`allow_failing` is 100%"),
        ("rows > 5, by: g, skip_below: 9", "takes no `skip_below`"),
        ("f1 > 0.5, waive: {until: 2027-01-03, reason: r}", "ran out on 2027-01-03"),
        ("f1 > 0.5, waive: {until: 2099-01-01, reason: r}", "over a year"),
        ("f1 > 0.5, waive: {from: 2026-01-01, until: 2027-02-01, reason: r}", "over a year"),
        ("f1 > 0.5, waive: {from: 2028-12-24, until: 2028-12-26, reason: r}", None),
        ("f1 > 0.5, waive: {until: 2027-01-04, reason: r}", None),
        (
            "f1 > 0.5, every: day, last: 1d",
            "midnight, so it would be inconclusive. Write `last: 2d`",
        ),
        ("f1 > 0.5, every: week, last: 1d", "never holds a complete week"),
        ("f1 > 0.5, every: month, last: 30d", "may hold no complete month"),
        ("f1 > 0.5, every: day, last: 2d", None),
        ("rows > 0", None),
        ("0 <= mae <= 3", None),
        ("fp <= 0", None),
        ("f1 >= baseline", None),
    ],
)
def test_notes(options, says):
    found = noted(options)
    assert len(found) == bool(says)
    assert all(note.startswith("r.yaml:3: ") and says in note for note in found)


def test_an_optional_column_gets_no_note_but_a_toothless_key_does():
    write("r.yaml", "contract:\n  a: {missing: 100%}\n  b: {min: 0, tolerate: 100%}")
    note, summary = cli("lint", "r.yaml").out.splitlines()
    assert note.startswith("note: r.yaml:3: `b: min` cannot fail")
    assert summary == "No faults in 5 rules of 1 file, but 1 note."


def test_a_policys_note_is_said_once_and_fails_only_with_strict():
    write("policy.yaml", "rules: [roc_auc >= 0]")
    for team in "ab":
        write(f"{team}.modelcheck.yaml", "extends: policy.yaml")
    run = cli("lint", ".")
    assert (run.status, run.out.count("note: ")) == (0, 1)
    assert [cli("lint", "--strict", path).status for path in (".", "good.yaml")] == [1, 0]


@pytest.mark.parametrize(
    "text",
    [
        "data: ftp://example.com/t.csv",
        "reference: {url: not an address, query: SELECT 1}",
        "contract: {x: {in: {data: 'ftp://example.com/t.csv', column: x}}}",
    ],
)
def test_an_address_that_check_refuses(text):
    write("r.yaml", f"{text}\nrules: [rows > 0]")
    run = cli("lint", "r.yaml")
    assert (run.status, run.err.startswith("error: r.yaml:1: ")) == (2, True)


def test_the_merged_file_means_what_the_files_do():
    write("policy.yaml", POLICY + "columns: {item: 'a, b'}\nrules:\n  - fbeta(2, label=a) > 0.5")
    write("r.yaml", EVERY_KEY)
    run = cli("lint", "--merged", "r.yaml")
    assert "  - 'fbeta(2, label=a) > 0.5'  # policy.yaml:4\n" in run.out
    assert "timezone: Europe/Berlin  # r.yaml:10\n" in run.out
    write("merged.yaml", run.out)
    Path("policy.yaml").rename("gone.yaml")
    assert cli("lint", "merged.yaml").status == 0
    Path("gone.yaml").rename("policy.yaml")
    assert cli("diff", "r.yaml", "merged.yaml").out == "The rules mean what they did.\n"


def test_the_merged_file_shows_no_password():
    write("r.yaml", "data: {url: 'postgresql://u:hunter2@db/x', query: SELECT 1}\nrules: [tp > 0]")
    run = cli("lint", "--merged", "r.yaml")
    assert (run.status, "hunter2" in run.out) == (0, False)
