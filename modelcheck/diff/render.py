"""Changes as text for a terminal, as Markdown for a pull request, and as JSON."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from itertools import accumulate
from typing import get_args

from modelcheck.diff.changes import Change, Kind
from modelcheck.reports.markdown import MOST_BYTES, code
from modelcheck.reports.wording import one_line

_KINDS = get_args(Kind)
_MARKS = {"looser": "❌", "changed": "⚠️", "tighter": "✅", "neutral": "▫️"}


def render(changes: Sequence[Change], format: str) -> str:
    """The changes as text, markdown or json, with those that need a reviewer first."""
    ordered = sorted(changes, key=lambda change: _KINDS.index(change.kind))
    return {"text": _text, "markdown": _markdown, "json": _json}[format](ordered)


def _headline(changes: Sequence[Change]) -> str:
    counts = Counter(change.kind for change in changes)
    tally = ", ".join(f"{count:,} {kind}" for kind, count in counts.items())
    if not changes:
        return "The rules mean what they did"
    if counts["looser"]:
        return f"The gate lets more through: {tally}"
    if counts["changed"]:
        return f"The gate may let more through: {tally}"
    return f"The gate is at least as strict: {tally}"


def _text(changes: Sequence[Change]) -> str:
    lines = []
    for change in changes:
        lines.append(f"{change.kind:8} {'  '.join(filter(None, [change.place, change.rule]))}")
        what = f"{change.key}: {change.old} -> {change.new}"
        lines.append(f"{'':8} {f'{change.key} {change.new}' if change.old is None else what}")
        lines += [f"{'':8} {change.note}."] if change.note else []
    return "\n".join([*(one_line(line, 1000) for line in lines), f"{_headline(changes)}."])


def _markdown(changes: Sequence[Change]) -> str:
    mark = _MARKS[changes[0].kind if changes and not changes[0].is_safe else "tighter"]
    lines = [f"## {mark} {_headline(changes)}", ""]
    if changes:
        lines += ["| Change | Rule | Key | Before | After |", "|---|---|---|---|---|"]
    for change in changes:
        rule = "<br>".join(code(text) for text in (change.rule, change.place) if text)
        after = "<br>".join(filter(None, [code(change.new), change.note]))
        cells = (
            f"{_MARKS[change.kind]} {change.kind}",
            rule,
            code(change.key),
            code(change.old or ""),
        )
        lines.append(f"| {' | '.join([*cells, after])} |")
    sizes = accumulate(len(line.encode()) + 1 for line in lines)
    fitting = [line for line, size in zip(lines, sizes, strict=True) if size <= MOST_BYTES]
    if left_out := len(lines) - len(fitting):
        fitting += ["", f"**{left_out:,} more changes were left out.** `--format text` has all."]
    return "\n".join([*fitting, ""])


def _json(changes: Sequence[Change]) -> str:
    is_strict = all(change.is_safe for change in changes)
    return json.dumps(
        {"at_least_as_strict": is_strict, "changes": [asdict(change) for change in changes]},
        indent=2,
    )
