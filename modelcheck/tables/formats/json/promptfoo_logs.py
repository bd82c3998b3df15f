"""The JSON output of promptfoo, a tool for testing prompts. Each result is a row."""

from typing import Any

from modelcheck.errors import ModelcheckError
from modelcheck.tables.formats.json.paths import follow


def is_log(document: Any) -> bool:
    """Whether a JSON document is promptfoo's output."""
    return isinstance(document, dict) and {"evalId", "results", "config"} <= document.keys()


def refuse_incomplete(name: str, log: dict[str, Any]) -> None:
    """A run that was stopped has no status to say so, but its configuration lists every test."""
    tests, results = follow(log, ("config", "tests")), follow(log, ("results", "results"))
    if not isinstance(tests, list) or not isinstance(results, list):
        return
    repeat = _repeat(log, "runtimeOptions") or 1
    planned = sum(_repeat(test, "options") or repeat for test in tests)
    if (logged := len({follow(result, ("testIdx",)) for result in results})) < planned:
        raise ModelcheckError(
            f"{name}: the promptfoo run did not finish: it has results for {logged:,} of its "
            f"{planned:,} tests. Finish it with `promptfoo eval --resume`, and use no --filter."
        )


def _repeat(record: Any, key: str) -> int | None:
    repeat = follow(record, (key, "repeat"))
    return repeat if isinstance(repeat, int) else None
