"""The changes between two rules that measure the same thing.

An option that has no comparison of its own here counts as `changed` whenever it differs.
"""

from collections.abc import Callable, Hashable, Iterator
from datetime import date

from modelcheck.diff.changes import Change, Kind, change, percent, shown
from modelcheck.diff.contracts import clause_changes
from modelcheck.diff.limits import limit_changes, may_meet_zero, slice_limit_changes
from modelcheck.diff.meaning import differing, sql_meaning
from modelcheck.diff.usage import Usage
from modelcheck.rules.suite import Opaque, Rule, Suite, Waiver

Changes = Iterator[Change]

_NO_MEANING = ("place", "line", "description", "own_options")
_COMPARED_TOGETHER = ("check", "slice_limits", "confidence", "benefit_of_doubt", "skip_below")


def rule_changes(old: Rule, new: Rule, usage: Usage, new_suite: Suite) -> list[Change]:
    """Each difference in what two rules mean. `usage` is that of the old rule's suite."""
    old_suite = usage.suite
    together = (limit_changes, slice_limit_changes, _doubt, _skipping)
    changes = [found for compare in together for found in compare(old, new)]
    for name, before, after in differing(old, new):
        if name in _COMPARISONS:
            changes += _COMPARISONS[name](old, new)
        elif name == "reads_all_rows":
            said = ("none" if is_off else "the top level's" for is_off in (before, after))
            changes.append(change("changed", "where", *said))
        elif name == "clause":
            changes += clause_changes(before, after, usage)
        elif name == "columns":
            roles = _own_columns(old, old_suite), _own_columns(new, new_suite)
            changes += [change("changed", name, *roles)] if roles[0] != roles[1] else []
        elif name in ("name", "owner"):
            is_files = name == "owner" and (before, after) == (old_suite.owner, new_suite.owner)
            changes += [] if is_files else [change("neutral", name, before, after)]
        elif name not in (*_NO_MEANING, *_COMPARED_TOGETHER):
            changes.append(change("changed", name, before, after))
    return changes


def rows_of(rule: Rule) -> Hashable:
    """The options that choose a rule's rows and slices."""
    where = sql_meaning(rule.where), rule.reads_all_rows
    return where, frozenset(rule.by), rule.every, rule.last, rule.delay or None


def _own_columns(rule: Rule, suite: Suite) -> dict[str, object]:
    return {role: own for role, _, own in differing(suite.columns, rule.columns or suite.columns)}


def _unless_same(option: str, meaning: Callable[..., object]) -> Callable[[Rule, Rule], Changes]:
    def compare(old: Rule, new: Rule) -> Changes:
        before, after = getattr(old, option), getattr(new, option)
        if meaning(before) != meaning(after):
            yield change("changed", option, before, after)

    return compare


def _allowance(option: str) -> Callable[[Rule, Rule], Changes]:
    def compare(old: Rule, new: Rule) -> Changes:
        before, after = getattr(old, option), getattr(new, option)
        kind: Kind = "looser" if after > before else "tighter"
        yield Change(kind, option, percent(before), percent(after))

    return compare


def _severity(old: Rule, new: Rule) -> Changes:
    kind: Kind = "tighter" if new.severity == "error" else "looser"
    yield change(kind, "severity", old.severity, new.severity)


def _skipping(old: Rule, new: Rule) -> Changes:
    before, after = old.skip_below or 0, new.skip_below or 0
    if new.check.metric.watches_slices:
        return
    if after > before:
        yield change("looser", "skip_below", old.skip_below, new.skip_below)
    elif after < before:
        note = "A table whose slices were all skipped closed the gate, and may now pass"
        yield change("changed", "skip_below", old.skip_below, new.skip_below, note)
    elif after and isinstance(new.check.metric, Opaque):
        # If the plugin's metric describes the data, it takes only a `skip_below` of its own.
        was, now = (
            "its own" if "skip_below" in r.own_options else "the default" for r in (old, new)
        )
        yield from [change("changed", "skip_below", was, now)] if was != now else []


def _doubt(old: Rule, new: Rule) -> Changes:
    """`confidence` and `benefit_of_doubt`: a wider interval is stricter only if doubt fails."""
    if not new.check.metric.interval:
        return
    if old.benefit_of_doubt != new.benefit_of_doubt:
        kind: Kind = "looser" if new.benefit_of_doubt else "tighter"
        if new.confidence:
            yield change(kind, "benefit_of_doubt", old.benefit_of_doubt, new.benefit_of_doubt)
    default = 0.95 if new.sequential else 0
    before, after = old.confidence or default, new.confidence or default
    if before == after:
        return
    note = None
    if new.sequential or new.benefit_of_doubt:
        kind = "looser" if after > before else "tighter"
    elif old.benefit_of_doubt and not after:
        kind, note = (
            "changed",
            "A slice too small for an interval closed the gate, and may now pass",
        )
    else:
        kind = "tighter" if after > before or old.benefit_of_doubt else "looser"
    yield change(kind, "confidence", old.confidence, new.confidence, note)


def _more_slices(rule: Rule) -> tuple[Kind, str | None]:
    """What comes of judging more slices than before."""
    diluted = {
        "allow_failing": rule.allow_failing,
        "benefit_of_doubt": rule.benefit_of_doubt,
        "waive": rule.waive,
        f"{rule.check.aggregate}(...)": rule.check.aggregate,
        "except": rule.for_each and rule.for_each.excluded,
        "a limit that 0 rows may meet": rule.check.metric.watches_slices and may_meet_zero(rule),
    }
    for option in (option for option, is_on in diluted.items() if is_on):
        return "changed", f"With {option}, more slices can let a table pass"
    return "tighter", None


def _slices(old: Rule, new: Rule) -> Changes:
    before, after = ({frozenset(key.items()) for key in rule.slices} for rule in (old, new))
    if before != after:
        kind, note = _more_slices(new) if after > before else ("looser", None)
        yield change(kind, "slices", old.slices, new.slices, note)


def _for_each(old: Rule, new: Rule) -> Changes:
    if old.for_each is None or new.for_each is None:
        yield change("changed", "for_each", old.for_each, new.for_each)
        return
    for name, before, after in differing(old.for_each, new.for_each):
        kind: Kind = "changed"
        note = None
        if set(before) == set(after):
            continue
        if name == "patterns" and set(after) > set(before):
            kind, note = _more_slices(new)
        elif set(after) < set(before) if name == "patterns" else set(after) > set(before):
            kind = "looser"
        elif name == "excluded" and set(after) < set(before):
            note = "A table with only the excepted columns closed the gate, and may now pass"
        yield change(kind, "except" if name == "excluded" else "for_each", before, after, note)


def _waivers(old: Rule, new: Rule) -> Changes:
    before, after = ({frozenset(w.slice.items()): w for w in rule.waive} for rule in (old, new))
    for waiver in _uncovered(new.waive, old.waive):
        yield _waiver_change("looser", before.get(frozenset(waiver.slice.items())), waiver)
    for waiver in _uncovered(old.waive, new.waive):
        yield _waiver_change("tighter", waiver, after.get(frozenset(waiver.slice.items())))


def _waiver_change(kind: Kind, old: Waiver | None, new: Waiver | None) -> Change:
    key = next(waiver.slice for waiver in (old, new) if waiver)
    return Change(kind, f"waive for {shown(key)}" if key else "waive", _span(old), _span(new))


def _uncovered(waivers: tuple[Waiver, ...], others: tuple[Waiver, ...]) -> list[Waiver]:
    """The waivers that excuse a day or a slice that no single one of the others does."""
    by_slice: dict[frozenset[tuple[str, str | None]], list[Waiver]] = {}
    for other in others:
        by_slice.setdefault(frozenset(other.slice.items()), []).append(other)
    columns = {frozenset(other.slice) for other in others}

    def is_covered(waiver: Waiver) -> bool:
        wider = (frozenset(i for i in waiver.slice.items() if i[0] in names) for names in columns)
        return any(
            (other.start or date.min) <= (waiver.start or date.min) and waiver.until <= other.until
            for key in wider
            for other in by_slice.get(key, ())
        )

    return [waiver for waiver in waivers if not is_covered(waiver)]


def _span(waiver: Waiver | None) -> str:
    if waiver is None:
        return "none"
    return (
        f"{f'from {waiver.start} ' if waiver.start else ''}until {waiver.until} ({waiver.reason})"
    )


_COMPARISONS: dict[str, Callable[[Rule, Rule], Changes]] = {
    "where": _unless_same("where", sql_meaning),
    "by": _unless_same("by", frozenset),
    "delay": _unless_same("delay", lambda delay: delay or None),
    "severity": _severity,
    "allow_failing": _allowance("allow_failing"),
    "allow_missing": _allowance("allow_missing"),
    "slices": _slices,
    "for_each": _for_each,
    "waive": _waivers,
}
