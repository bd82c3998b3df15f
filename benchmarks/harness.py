"""Timing one job beside its peers, in one run."""

import compileall
import gc
import json
import subprocess
import sys
import time
from pathlib import Path

DATA = Path(__file__).parent / "data"
ENOUGH_SECONDS = 6

# As pip does on installing, and has done for the peers. An editable install may have no bytecode.
compileall.compile_dir(Path(__file__).parent.parent / "modelcheck", quiet=1)


def seconds(work, most=10):
    """The best of a few runs. A slow job gets fewer."""
    times = []
    while len(times) < most and sum(times) < ENOUGH_SECONDS:
        gc.collect()
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def process(*arguments, python=sys.executable, allowed=(0, 1)):
    """A whole process, to be timed."""

    def run():
        done = subprocess.run([python, *map(str, arguments)], capture_output=True, text=True)
        if done.returncode not in allowed or "Traceback" in done.stderr:
            raise RuntimeError(done.stderr[-2000:])
        return done.stdout

    return run


def peak_megabytes(rules, **keys):
    """Of a fresh process that checks the rules. Linux only."""
    code = (
        "import json, re, sys, modelcheck\n"
        "rules, keys = json.loads(sys.argv[1])\n"
        "modelcheck.evaluate(rules, **keys)\n"
        "print(re.search(r'VmHWM:\\s*(\\d+)', open('/proc/self/status').read())[1])"
    )
    return int(process("-c", code, json.dumps([rules, keys], default=str))()) / 1000


def row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def header(*cells):
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def shown(time_taken):
    return f"{time_taken:.2f} s" if time_taken >= 0.1 else f"{1000 * time_taken:.1f} ms"
