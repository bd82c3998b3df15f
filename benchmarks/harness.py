"""Timing a job beside its peers, as users meet it: the first call of a fresh process."""

import compileall
import json
import math
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

HERE = Path(__file__).parent
DATA = HERE / "data"
TRIES = 5
ENOUGH_SECONDS = 10  # a job that has taken so long gets no further try

# As pip does on installing, and has done for the peers. An editable install may have no bytecode.
compileall.compile_dir(HERE.parent / "modelcheck", quiet=1)


class Timing(NamedTuple):
    seconds: float
    megabytes: float = math.nan  # the peak of the whole process
    values: Any = None


def process(*arguments, python=sys.executable, allowed=(0, 1)):
    """A whole process, to be timed."""

    def run():
        done = subprocess.run([python, *map(str, arguments)], capture_output=True, text=True)
        if done.returncode not in allowed or "Traceback" in done.stderr:
            raise RuntimeError(done.stderr[-2000:])
        return done.stdout

    return run


def first_call(function, *arguments, python=sys.executable, imports=(), **keys):
    """A function of `scripts`, such as "with_scors.eight", timed after its module's imports."""
    call = json.dumps([function, imports, arguments, keys], default=str)
    run = process(HERE / "first_call.py", call, python=python, allowed=(0,))
    return lambda: Timing(*json.loads(run().splitlines()[-1]))


def clocked(work):
    """Work that is timed from this process, such as another process from start to end."""

    def run():
        start = time.perf_counter()
        values = work()
        return Timing(time.perf_counter() - start, values=values)

    return run


def medians(*jobs):
    """The median timing of each job. They take turns, so a busy moment slows them alike."""
    tries = [[] for _ in jobs]
    for _ in range(TRIES):
        for job, done in zip(jobs, tries, strict=True):
            if sum(timing.seconds for timing in done) < ENOUGH_SECONDS:
                done.append(job())
    columns = (zip(*done, strict=True) for done in tries)
    return [Timing(median(times), median(peaks), values[0]) for times, peaks, values in columns]


def row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def header(*cells):
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def shown(time_taken):
    return f"{time_taken:.2f} s" if time_taken >= 0.1 else f"{1000 * time_taken:.1f} ms"
