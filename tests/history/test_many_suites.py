"""A history of several suites, in SQLite and in PostgreSQL."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta
from itertools import count
from pathlib import Path

import postgres
import pytest
from command_line import cli, folder, write  # noqa: F401
from made_reports import HOSTILE, TIME, broken, report, result, rule, suite, unchecked, with_keys

from modelcheck import ModelcheckError, history
from modelcheck.history import alerts
from modelcheck.results import RowSample

NUMBERS = count()


@pytest.fixture(scope="module")
def port():
    dbapi = pytest.importorskip("adbc_driver_postgresql.dbapi")
    if not postgres.programs():
        pytest.skip("PostgreSQL's server is not installed")
    with postgres.server() as port, dbapi.connect(postgres.url(port), autocommit=True) as link:
        yield port, link


@pytest.fixture
def url(port):
    """Of an empty database."""
    name = f"history{next(NUMBERS)}"
    with port[1].cursor() as cursor:
        cursor.execute(f"CREATE DATABASE {name}")
    return postgres.url(port[0]).removesuffix("postgres") + name


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def place(request):
    return "h.db" if request.param == "sqlite" else request.getfixturevalue("url")


def add(place, day, *suites):
    return history.append(place, report(*suites, time=TIME + timedelta(days=day)))


def courses(place):
    trends = history.read(place).trends()
    return {(t.suite, t.rule): [point.outcome for point in t.points] for t in trends}


def test_runs_come_back_whole_and_in_the_order_of_their_times(place):
    add(place, 2, suite(rule(result(0.1 + 0.2)), rule(result(None, 0.5))))
    add(place, 1, broken("gone", "fraud"))
    add(place, 0, suite(rule(result(0.9))))
    read = history.read(place)
    assert [point.value for point in read.points] == [0.9, None, 0.1 + 0.2, None]
    assert [run["passed"] for run in read.to_dict()["runs"]] == [True, False, False]
    assert courses(place)["fraud", "recall >= 0.6"] == ["pass", "error", "fail"]


def test_any_text_is_kept_as_text(place):
    for day, words in enumerate([*HOSTILE, "'; DROP TABLE runs; -- ? $1 {runs} 東京 \udc80"]):
        add(place, day, suite(rule(result(0.1, slice={"g": words}), name=words), name=words))
        newest = history.read(place).to_dict()["runs"][-1]["suites"][0]
        assert (newest["name"], newest["results"][0]["slice"]) == (words, {"g": words})


def test_a_broken_rule_leaves_the_others_their_trends(place):
    add(place, 0, suite(rule(result(0.9)), rule(result(0.9, 0.8))))
    add(place, 1, suite(rule(result(0.9)), unchecked(severity="warn")))
    assert list(courses(place).values()) == [["pass", "error"], ["pass", "pass"]]


def test_failing_rows_are_not_kept():
    sample = RowSample(("id",), (("order-77",),))
    add("h.db", 0, suite(replace(rule(result(0.1)), failing_rows=sample)))
    assert b"order-77" not in Path("h.db").read_bytes()


def test_two_suites_of_one_name_stay_apart_whichever_ran_together(place, monkeypatch):
    for team, recall in [("a", "1,1"), ("b", "1,0")]:
        write(f"{team}/r.yaml", "name: same\ndata: t.csv\nrules: [recall >= 0.7]")
        write(f"{team}/t.csv", f"y_true,y_pred\n{recall}\n0,0\n")
    for files in (["a"], ["b"], ["b", "a"], ["a", "b"]):
        cli("check", *(f"{team}/r.yaml" for team in files), "--history", place)
    monkeypatch.chdir("b")
    cli("check", "r.yaml", "--history", place.replace("h.db", "../h.db"))
    monkeypatch.chdir("..")
    assert list(courses(place).values()) == [["fail"] * 4, ["pass"] * 3]
    assert str(Path("b/r.yaml").resolve()) in cli("history", place).out


def test_a_suite_keeps_its_history_when_its_folder_moves_or_its_file_breaks():
    write("one/r.yaml", "name: fraud\ndata: ../t.csv\nrules: [recall >= 0.7]")
    cli("check", "one/r.yaml", "--history", "h.db")
    shutil.move("one", "two")
    cli("check", "two/r.yaml", "--history", "h.db")
    write("two/r.yaml", "rules: [")
    cli("check", "two/r.yaml", "--history", "h.db")
    assert courses("h.db") == {("fraud", "recall >= 0.7"): ["fail", "fail", "error"]}


def test_a_file_that_has_never_loaded_is_not_hidden_by_the_next_run_of_another():
    add("h.db", 0, broken(name="new"))
    add("h.db", 1, suite(rule(result(0.9))))
    assert ("new", "") in courses("h.db")
    add("h.db", 3, suite(rule(result(0.9))))
    assert ("new", "") not in courses("h.db")


def test_suite_and_failing_narrow_every_format(place):
    churn = with_keys(suite(rule(result(0.1)), rule(result(0.9, 0.5)), name="churn"), owner="crm")
    add(place, 0, suite(rule(result(0.9))), churn)
    add(place, 1, suite(rule(result(0.8))))
    fraud = json.loads(cli("history", place, "--suite", "fraud", "--format", "json").out)
    assert [(run["passed"], len(run["suites"])) for run in fraud["runs"]] == [(True, 1)] * 2
    failing = cli("history", place, "--failing", "--report", "h.json").out
    assert ("owner   crm" in failing, "fraud" in failing, ">= 0.5" in failing) == (
        True,
        False,
        False,
    )
    [trend] = json.loads(Path("h.json").read_text())["trends"]
    assert (trend["suite"], trend["owner"]) == ("churn", "crm")
    assert "nothing is failing" in cli("history", place, "--failing", "--suite", "fraud").out
    assert "Did you mean 'churn'" in cli("history", place, "--suite", "churm").err


def test_an_alert_waits_until_it_is_told(place):
    keys = add(place, 0, suite(rule(result(0.1))))
    with pytest.raises(ConnectionError), alerts.untold(place, keys):
        raise ConnectionError
    for expected in (["recall >= 0.6"], []):
        with alerts.untold(place, keys) as news:
            assert [alert.rule for alert in news] == expected


@pytest.mark.slow
def test_eight_writers_to_an_empty_database_all_land(url):
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda day: add(url, day, suite(rule(result(0.9)))), range(24)))
    assert list(courses(url).values()) == [["pass"] * 24]


@pytest.mark.slow
def test_the_password_is_never_shown_and_nothing_is_made_on_disk(url):
    before = set(Path().iterdir())
    wrong = url.replace(postgres.PASSWORD, "wr0ng/p@ss")
    runs = [cli("history", url), cli("check", "good.yaml", "--history", url), cli("history", url)]
    runs += [cli("check", "good.yaml", "--history", wrong), cli("history", wrong)]
    assert [run.status for run in runs] == [2, 0, 0, 2, 2]
    said = "".join(run.out + run.err for run in runs) + history.read(url).render("html")
    assert [
        word for word in (postgres.PASSWORD, "wr0ng", "p@ss", "unexpected") if word in said
    ] == []
    assert set(Path().iterdir()) == before


@pytest.mark.slow
def test_a_database_of_a_newer_format_is_refused(url):
    from adbc_driver_postgresql import dbapi

    add(url, 0, suite(rule(result(0.9))))
    with dbapi.connect(url, autocommit=True) as link, link.cursor() as cursor:
        cursor.execute("UPDATE modelcheck_format SET format = 2")
    with pytest.raises(ModelcheckError, match="Upgrade"):
        add(url, 1, suite(rule(result(0.9))))
