"""Short ways to run checks through the public API."""

import re

import pytest

import modelcheck
from modelcheck.metrics.plugins import catalogue
from modelcheck.metrics.registry import CATALOGUE

NOW = "2027-03-10T12:00:00Z"


def results(check, data, *, keys=None, **options):
    """Those of one rule. `keys` are top-level keys, and the rest are the rule's options."""
    return modelcheck.evaluate(
        [{"check": check, **options}], data, **{"now": NOW, **(keys or {})}
    ).results


def only(check, data, **options):
    (result,) = results(check, data, **options)
    return result


def value(metric, data, **options):
    return only(f"{metric} >= 0", data, **options).value


def statuses(check, data, **options):
    """By the slice's values, joined with a slash."""
    found = results(check, data, **options)
    by_slice = {"/".join(map(str, result.slice.values())): result.status for result in found}
    assert len(by_slice) == len(found)
    return by_slice


def pairs(targets, predictions, **more):
    """Text is split at spaces, with _ for no value."""
    columns = {"y_true": targets, "y_pred": predictions, **more}
    return {
        name: [None if one == "_" else one for one in cells.split()]
        if isinstance(cells, str)
        else cells
        for name, cells in columns.items()
        if cells is not None
    }


def refused(*words):
    """A ModelcheckError whose message has all the words."""
    pattern = "".join(f"(?=.*{re.escape(word)})" for word in words)
    return pytest.raises(modelcheck.ModelcheckError, match=f"(?s){pattern}")


def cut_small(monkeypatch, rows):
    """Make a small table go the way of a large one: many parts, buckets and ranges of scores."""
    for module in ("tables.formats.scans", "tables.join", "tallies.dataset"):
        monkeypatch.setattr(f"modelcheck.{module}.PART_ROWS", rows)
    monkeypatch.setattr("modelcheck.tallies.distinct.BUCKET_ROWS", rows)
    monkeypatch.setattr("modelcheck.tallies.thresholds.dealing.RANGE_ROWS", rows)
    monkeypatch.setattr("modelcheck.tallies.thresholds.dealing.STRIDE", 3)


@pytest.fixture
def scratch_catalogue():
    """Forget the evaluators that a test declares."""
    before = dict(catalogue())
    yield
    CATALOGUE.clear()
    CATALOGUE.update(before)
