"""`--notify`, with the real Apprise and a server of our own on loopback."""

import json
import os
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import pytest
from command_line import TABLE, cli, folder, read_json, write  # noqa: F401

TOKEN = "t0ken-hunter2"
RULES = "name: fraud\nowner: risk@example.com\ndata: t.csv\nrules:\n  - recall >= 0.7\n  - rows > 0"
GOOD = TABLE.replace("1,0,b", "1,1,b")


class Inbox(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.address = f"json://127.0.0.1:{self.server_port}/{TOKEN}"
        self.messages, self.status = [], 200

    def taken(self):
        messages, self.messages = self.messages, []
        return [f"{message['title']}\n{message['message']}" for message in messages]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.status == 200:
            self.server.messages.append(message)
        self.send_response(self.server.status)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def inbox(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    write("r.yaml", RULES)
    with Inbox() as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def night(inbox, day, table=TABLE, *more):
    write("t.csv", table)
    options = ["--history", "h.db", "--notify", inbox.address, "--now", f"2027-01-{day:02}"]
    return cli("check", "r.yaml", *options, *more).status, inbox.taken()


def test_without_a_history_each_closed_gate_is_told(inbox):
    runs = [
        cli("check", name, "--notify", inbox.address) for name in ["r.yaml"] * 2 + ["good.yaml"]
    ]
    first, _ = inbox.taken()
    assert [run.status for run in runs] == [1, 1, 0]
    assert "recall >= 0.7\n0.6, needs >= 0.7" in first
    assert ("owner: risk@example.com" in first, "rows > 0" in first) == (True, False)


def test_with_a_history_only_a_change_is_told(inbox):
    nights = [night(inbox, day, table) for day, table in enumerate([GOOD, TABLE, TABLE, GOOD], 1)]
    assert [(status, len(told)) for status, told in nights] == [(0, 0), (1, 1), (1, 0), (0, 1)]
    assert nights[1][1][0] in (Path(__file__).parents[2] / "docs/history.md").read_text("utf-8")
    assert "RECOVERED fraud: recall >= 0.7\n1 (" in nights[3][1][0]
    assert "since 2027-01-02" in nights[3][1][0]
    assert night(inbox, 5, GOOD) == (0, [])


def test_a_message_that_fails_is_exit_2_and_is_sent_by_the_next_run(inbox):
    inbox.status = 500
    assert night(inbox, 1, TABLE, "--report", "r.json") == (2, [])
    assert "could not be sent" in read_json("r.json")["suites"][-1]["error"]
    inbox.status = 200
    status, [message] = night(inbox, 2)
    assert (status, "failing since 2027-01-01" in message) == (1, True)
    inbox.status = 500
    assert night(inbox, 3, GOOD) == (2, [])
    inbox.status = 200
    assert "RECOVERED" in night(inbox, 4, GOOD)[1][0]


def test_a_miss_that_was_never_told_is_told_even_if_it_has_passed(inbox):
    inbox.status = 500
    night(inbox, 1)
    inbox.status = 200
    status, [message] = night(inbox, 2, GOOD)
    assert (status, "since 2027-01-01" in message, "0.6, needs" in message) == (0, True, True)


def test_a_suite_that_breaks_is_told_once_and_mends_nothing(inbox):
    night(inbox, 1)
    write("r.yaml", "rules: [")
    status, [message] = night(inbox, 2)
    assert (status, "fraud: could not be checked" in message) == (2, True)
    assert ("RECOVERED" in message, night(inbox, 3)) == (False, (2, []))
    write("r.yaml", RULES)
    status, [message] = night(inbox, 4)
    assert (status, "checked again" in message, "recall" in message) == (1, True, False)


def test_another_suite_in_the_history_neither_hides_nor_repeats_a_miss(inbox):
    night(inbox, 1)
    cli("check", "good.yaml", "--history", "h.db", "--notify", inbox.address)
    assert night(inbox, 2) == (1, [])


@pytest.mark.parametrize("arguments", [["--no-such-option"], ["--report", "t.csv/r.json"]])
def test_a_run_that_cannot_start_is_told(inbox, arguments):
    status, [message] = night(inbox, 1, GOOD, *arguments)
    assert (status, "could not be checked" in message) == (2, True)


def test_a_history_that_cannot_be_written_does_not_silence_a_miss(inbox):
    write("h.db", "not a history")
    status, [message] = night(inbox, 1)
    assert (status, "recall" in message, "not a modelcheck history" in message) == (2, True, True)


def test_the_variable_serves_check_and_not_explain(inbox, monkeypatch):
    monkeypatch.setenv("MODELCHECK_NOTIFY", inbox.address)
    cli("explain", "r.yaml")
    assert inbox.taken() == []
    cli("check", "r.yaml")
    assert len(inbox.taken()) == 1


@pytest.mark.parametrize("words", ["@everyone", "<!channel>", "<@U12>", "[a](b)", "x@here.com"])
def test_data_mentions_nobody(inbox, words):
    write("t.csv", TABLE.replace(",b", f",{words}"))
    write("r.yaml", f"data: t.csv\nowner: '{words}'\nrules: [{{check: accuracy > 0.5, by: g}}]")
    cli("check", "r.yaml", "--notify", inbox.address)
    [message] = inbox.taken()
    assert ("at g=" in message, words in message) == (True, False)


def test_the_address_is_never_shown_or_kept(inbox):
    inbox.status = 403
    for name, address in [("r.yaml", inbox.address), ("good.yaml", f"unknown://{TOKEN}")]:
        run = cli("check", name, "--notify", address, "--history", "h.db", "--report", "r.json")
        assert (run.status, "--notify" in run.err) == (2, True)
        assert TOKEN not in run.out + run.err + Path("r.json").read_text()
    run = cli("check", "r.yaml", "--history", "h.db", "--notify", inbox.address, inbox.address)
    assert (run.status, TOKEN in run.out + run.err) == (2, False)
    assert TOKEN.encode() not in Path("h.db").read_bytes()


def test_without_apprise_the_verdict_is_shown_with_the_command_to_install_it(inbox, monkeypatch):
    monkeypatch.setitem(sys.modules, "apprise", None)
    run = cli("check", "good.yaml", "--notify", inbox.address)
    assert (run.status, "precision" in run.out, '".[notify]"' in run.err) == (2, True, True)
