"""Whether a rule's new limits ask at least as much as its old ones."""

from collections.abc import Iterator
from dataclasses import replace

from modelcheck.diff.changes import Change, Kind, change, percent, shown
from modelcheck.rules.limits import scale
from modelcheck.rules.suite import Limit, Rule, SliceLimit


def limit_changes(old: Rule, new: Rule) -> Iterator[Change]:
    """The change to the limits of the check itself."""
    before, after = _one_sided(old.check.limits), _one_sided(new.check.limits)
    if before == after:
        return
    kind: Kind = "changed"
    if old.check.anchor == new.check.anchor:
        # An interval of the difference does not move with the factor as the difference does.
        scales = scale(new.check)[2] >= 0 and not (new.confidence or new.sequential)
        if _implies(after, before, scales):
            kind = "tighter"
        elif _gives_way(before, after, scales):
            kind = "looser"
    if old.clause:
        key = "missing" if old.clause.key == "missing" else "tolerate"
        yield Change(kind, key, *(percent(r.check.limits[0].share_of_rows) for r in (old, new)))
    else:
        yield Change(kind, "limit", *(_in_words(rule.check.limits) for rule in (old, new)))


def _one_sided(limits: tuple[Limit, ...]) -> set[Limit]:
    """The limits, with `==` as a lower and an upper one."""
    sides = {replace(limit, operator=">=") for limit in limits if limit.operator == "=="}
    sides |= {replace(limit, operator="<=") for limit in sides}
    return sides | {limit for limit in limits if limit.operator != "=="}


def _implies(strict: set[Limit], lax: set[Limit], scales: bool) -> bool:
    return all(any(_at_least(mine, other, scales) for mine in strict) for other in lax)


def _gives_way(old: set[Limit], new: set[Limit], scales: bool) -> bool:
    """Whether some old limit was stricter than all the new ones on its side, or has none."""
    return any(
        all(
            _at_least(before, after, scales) and before != after
            for after in new
            if after.operator[0] == before.operator[0]
        )
        for before in old
    )


def _at_least(strict: Limit, lax: Limit, scales: bool = False) -> bool:
    """Whether a value that meets `strict` meets `lax`. With `scales`, factors are ordered."""
    if (strict.operator[0], strict.anchor) != (lax.operator[0], lax.anchor):
        return False
    if strict.factor != lax.factor and not scales:
        return False
    sign = 1 if strict.operator[0] == ">" else -1
    terms = ("number", "factor", "share_of_rows")
    gains = [sign * (getattr(strict, term) - getattr(lax, term)) for term in terms]
    # A larger factor gains nothing where the other value is 0.
    is_clear = gains[0] > 0 or "=" in lax.operator or "=" not in strict.operator
    return min(gains) >= 0 and is_clear


def may_meet_zero(rule: Rule) -> bool:
    """Whether a count of 0 could pass in some slice. A duration is never 0 for lack of rows."""
    if rule.check.metric.unit == "seconds":
        return False
    own = [(_limit(rule, entry),) for entry in rule.slice_limits]
    above_zero = {Limit(">", 0)}
    return not all(
        _implies(_one_sided(each), above_zero, False) for each in [rule.check.limits, *own]
    )


def _in_words(limits: tuple[Limit, ...]) -> str:
    def side(limit: Limit) -> str:
        if not limit.anchor:
            return f"{limit.operator} {shown(limit.number)}"
        factor = f" * {shown(limit.factor)}" if limit.factor != 1 else ""
        margin = f" {'-' if limit.number < 0 else '+'} {shown(abs(limit.number))}"
        return f"{limit.operator} {limit.anchor}{factor}{margin if limit.number else ''}"

    return " and ".join(map(side, limits))


def slice_limit_changes(old: Rule, new: Rule) -> Iterator[Change]:
    """The changes to the key `limits`. Of those that match a slice, the strictest holds."""
    before, after = ({frozenset(e.slice.items()): e for e in r.slice_limits} for r in (old, new))
    for key, entry in (before | after).items():
        was, is_now = _limit(old, before.get(key)), _limit(new, after.get(key))
        if key in before and key in after and was == is_now:
            continue
        kind: Kind = "changed"
        note = None
        if _implies(_one_sided((is_now,)), _one_sided((was,)), False):
            kind = "tighter"
            if key not in after and not _is_only_exception(old, new, entry):
                kind = "changed"
                note = "The slice no longer has to be there; `slices` can ask for it"
        elif _gives_way(_one_sided((was,)), _one_sided((is_now,)), False):
            kind = "looser"
        words = (_in_words((limit,)) for limit in (was, is_now))
        yield change(kind, f"limits for {shown(entry.slice)}", next(words), next(words), note)


def _limit(rule: Rule, entry: SliceLimit | None) -> Limit:
    own = rule.check.limits[0]
    return replace(own, number=entry.limit) if entry else own


def _is_only_exception(old: Rule, new: Rule, lost: SliceLimit) -> bool:
    """Whether all that a lost entry asked for is still asked: its number, and its slice."""
    is_excused = new.waive or new.allow_failing or new.check.metric.watches_slices
    is_required = any(lost.slice.items() <= key.items() for key in new.slices)
    others_hold = all(
        _at_least(_limit(new, entry), _limit(old, lost))
        for entry in new.slice_limits
        if all(entry.slice.get(name, value) == value for name, value in lost.slice.items())
    )
    return is_required and others_hold and not is_excused
