"""Write a made-up evaluation of two releases of an assistant, and a labelled sample of answers."""

from pathlib import Path

import numpy as np
import polars as pl

TASKS, TRIES = 600, 4
ROWS = TASKS * TRIES
random = np.random.default_rng(0)
task = np.arange(TASKS).repeat(TRIES)
topic = np.array(["billing", "delivery", "returns"])[task % 3]
days = random.integers(2, 30, TASKS)[task]
ease = random.normal(2.6, 1.2, TASKS)[task] + random.logistic(0, 0.6, ROWS)
wording = random.choice(["{} days", "{} days.", "About {} days"], TASKS, p=[0.7, 0.2, 0.1])[task]
slip = random.random(ROWS)  # the judge errs where this is small
tasks = pl.DataFrame(
    {"task": task, "attempt": np.arange(ROWS) % TRIES, "topic": topic}
).with_columns(
    question=pl.format("How long does {} take for order {}?", "topic", "task"),
    expected=pl.format("{} days", pl.Series(days)),
)


def release(gain):
    right = ease + gain + random.normal(0, 0.2, ROWS) > 0
    said = np.where(right, days, days + 1)
    return tasks.with_columns(
        answer=pl.Series(map(str.format, wording, said)),
        right=right,
        judged_right=np.where(right, slip > 0.01, slip < 0.03),
        latency_ms=random.lognormal(6.3, 0.4, ROWS).round(),
        cost=random.gamma(4, 0.0005, ROWS),
    )


here = Path(__file__).parent
last, new = release(gain=-0.5), release(gain=0)
last.drop("right").write_parquet(here / "last-release.parquet")
new.drop("right").write_parquet(here / "candidate.parquet")
# The sample has as many wrong answers as right ones, since a lenient judge errs on the wrong ones.
sample = pl.concat([new, last]).filter(pl.int_range(pl.len()).shuffle(seed=0).over("right") < 250)
sample.write_parquet(here / "labelled.parquet")
