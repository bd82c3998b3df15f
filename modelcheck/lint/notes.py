"""Rules that load, but check less than they seem to."""

from collections.abc import Iterator
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from modelcheck.rules.limits import in_words, scale
from modelcheck.rules.suite import Check, Limit, Rule, SliceKey, Suite

_LONGEST_WAIVER = timedelta(days=366)
# The shortest and the longest that each window can be, in hours.
_HOURS = {
    "hour": (1, 1),
    "day": (24, 24),
    "week": (168, 168),
    "month": (28 * 24, 31 * 24),
    "quarter": (90 * 24, 92 * 24),
    "year": (365 * 24, 366 * 24),
}


def notes(suite: Suite, now: datetime) -> Iterator[str]:
    """Each note starts with its rule's place. Waivers go by the date of `now`."""
    today = now.astimezone(ZoneInfo(suite.timezone)).date()
    for rule in suite.rules:
        for note in (*_cannot_fail(rule), *_waivers(rule, today), *_windows(rule)):
            yield f"{rule.place}: `{rule.check.text}` {note}"


def _cannot_fail(rule: Rule) -> Iterator[str]:
    check = rule.check
    name, _, low, high = scale(check)
    if rule.clause:
        # `missing: 100%` is how a contract says that a column is optional.
        if check.limits[0].share_of_rows == 1 and rule.clause.key != "missing":
            yield "cannot fail, since `tolerate` is 100%. Lower that, or remove the key."
        return
    always = f"{name} is always {in_words(low, high)}. Give a limit that a bad model would miss."
    if all(_is_always_met(limit, check) for limit in check.limits):
        yield f"cannot fail{' where `limits` gives no other' * bool(rule.slice_limits)}: {always}"
    for entry in rule.slice_limits:
        if _is_always_met(Limit(check.limits[0].operator, entry.limit), check):
            yield f"cannot fail for {_named(entry.slice)}: {always}"
    if rule.allow_failing == 1:
        yield "cannot fail, since `allow_failing` is 100%. Lower it, or write `severity: warn`."
    if rule.skip_below and check.metric.watches_slices:
        yield f"takes no `skip_below`, since {name} judges every slice. Remove that."


def _is_always_met(limit: Limit, check: Check) -> bool:
    _, _, low, high = scale(check)
    end = {">=": low, "<=": high}.get(limit.operator)
    return not limit.anchor and limit.number == end


def _waivers(rule: Rule, today: date) -> Iterator[str]:
    for waiver in rule.waive:
        which = f"has a waiver{f' for {_named(waiver.slice)}' if waiver.slice else ''}"
        if waiver.until < today:
            yield f"{which} that ran out on {waiver.until}. Remove it."
        elif waiver.until - (waiver.start or today) > _LONGEST_WAIVER:
            yield f"{which} that lasts over a year, until {waiver.until}. Give it a nearer date."


def _windows(rule: Rule) -> Iterator[str]:
    """Only complete windows count, and a span must be twice as long to hold one at any time."""
    if not (rule.every and rule.last):
        return
    shortest, longest = _HOURS[rule.every]
    hours = rule.last / timedelta(hours=1)
    if hours >= 2 * longest:
        return
    when = "may hold no complete {0}, depending on when it is run"
    if hours < shortest:
        when = "never holds a complete {0}"
    elif hours == longest:
        when = "holds no complete {0} unless it ends just as one does"
        when += ", at midnight" if rule.every == "day" else ""
    enough = "2h" if rule.every == "hour" else f"{2 * longest // 24}d"
    yield (
        f"has a `last` that {when.format(rule.every)}, so it would be inconclusive. "
        f"Write `last: {enough}`, or remove `every`."
    )


def _named(key: SliceKey) -> str:
    return ", ".join(
        f"{column}={'null' if value is None else value}" for column, value in key.items()
    )
