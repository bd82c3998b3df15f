"""Whatever is typed gives a Suite or a ModelcheckError. Any other exception fails these tests."""

import random
from datetime import date, datetime, timedelta
from functools import partial
from math import inf, isfinite, nan
from pathlib import Path

import numpy as np
import yaml
from every_key import EVERY_KEY, POLICY

from modelcheck import ModelcheckError
from modelcheck.metrics import plugins
from modelcheck.rules.checks import parse_check
from modelcheck.rules.load import load_suite
from modelcheck.rules.nodes import Node

CHECKS = [
    "0.5 <= gap(fbeta(beta=2, label=each)) <= baseline * 1.5",
    'missing_rate("Unit price") < 1%',
    "age(ts) <= reference + 24h",
    "overall - 0.1 < ndcg(10)",
    "average(estimated(f1(average=macro))) >= reference - 0.1",
    "share(g IN ('a', 'b') AND x > 0) >= usual * 0.9",
]
PIECES = [
    *"()[]{}<>=,:'\"%*+-.&!|#~ \t\n\0\x1b\u2028≥İſ٣",
    *["1e400", "9" * 400, "nan", "baseline", "gap", "label=", "none", "<<: ", "- ", "? ", "---\n"],
]
VALUES = [
    *[None, True, 0, -1, 10**400, nan, inf, 1j, b"x", "", "\0", "x" * 5000],
    *[[], {}, [[]], [None], {None: None}, {1: 2}, (), {"a"}, object(), len, Path(), range(3)],
    *[date.max, datetime.min, timedelta.max, np.float32(0.5), np.array([]), np.eye(2)],
    *[np.datetime64("NaT"), np.timedelta64(1, "D"), np.str_("a")],
]


def damaged(text, draw):
    for _ in range(draw.randint(1, 3)):
        start = draw.randrange(len(text) + 1)
        text = text[:start] + draw.choice(["", *PIECES]) + text[start + draw.choice([0, 0, 1, 9]) :]
    return text


def is_accepted(load, *arguments):
    try:
        loaded = load(*arguments)
    except ModelcheckError:
        return False
    for check in [rule.check for rule in loaded.rules] if hasattr(loaded, "rules") else [loaded]:
        assert check.limits
        assert all(isfinite(limit.number) and isfinite(limit.factor) for limit in check.limits)
    return True


def test_damaged_checks():
    draw, find = random.Random(1), partial(plugins.find, plugins.catalogue())
    texts = [damaged(draw.choice(CHECKS), draw) for _ in range(4000)]
    assert {is_accepted(parse_check, text, find) for text in texts} == {True, False}


def test_damaged_rule_files(tmp_path):
    draw, file, outcomes = random.Random(2), tmp_path / "r.yaml", set()
    (tmp_path / "policy.yaml").write_text(POLICY)
    for _ in range(800):
        file.write_bytes(damaged(EVERY_KEY.replace("plugins: [math]\n", ""), draw).encode())
        outcomes.add(is_accepted(load_suite, file, {}))
    assert outcomes == {True, False}


def test_any_python_value_in_any_place():
    def variants(value, odd):
        yield odd
        if isinstance(value, dict):
            yield from (value | {key: new} for key in value for new in variants(value[key], odd))
        elif isinstance(value, list):
            yield from ([new] for item in value for new in variants(item, odd))

    document = yaml.safe_load(EVERY_KEY)
    sound = {"columns": Node(document["columns"], "columns"), "rules": Node(["f1 > 0"], "rules")}
    outcomes = {
        is_accepted(load_suite, None, sound | {key: Node(variant, key)})
        for key, value in document.items()
        for odd in VALUES
        for variant in variants(value, odd)
    }
    assert outcomes == {True, False}
