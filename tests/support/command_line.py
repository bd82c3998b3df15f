"""Ways for a test to run the command."""

import io
import json
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

import pytest

from modelcheck.cli import main

# Precision 3/4, recall 3/5, accuracy 7/10. Every mistake is in group b.
TABLE = "id,y_true,y_pred,g\n" + "".join(
    f"{number},{row}\n"
    for number, row in enumerate(["1,1,a"] * 3 + ["0,0,a"] * 4 + ["0,1,b"] + ["1,0,b"] * 2)
)


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def results(self):
        return [result for suite in json.loads(self.out)["suites"] for result in suite["results"]]


def cli(*arguments):
    with (
        redirect_stdout(io.StringIO()) as out,
        redirect_stderr(io.StringIO()) as err,
        pytest.raises(SystemExit) as exited,
    ):
        main(arguments)
    assert "Traceback" not in err.getvalue()
    return Outcome(exited.value.code, out.getvalue(), err.getvalue())


def process(*arguments, env=(), **options):
    """The command as a process of its own, for what the streams and signals do."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"} | options
    command = [sys.executable, "-m", "modelcheck", *arguments]
    return subprocess.Popen(command, env=os.environ | dict(env), **options)


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, encoding="utf-8")


def read_json(path):
    return json.loads(Path(path).read_text(encoding="utf-8"))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """A scratch folder with a table, a rule file that passes and one that does not."""
    monkeypatch.chdir(tmp_path)
    write("t.csv", TABLE)
    write("good.yaml", "data: t.csv\nrules:\n  - precision >= 0.7\n")
    write("miss.yaml", "data: t.csv\nrules:\n  - precision >= 0.7\n  - recall >= 0.7\n")
    return tmp_path
