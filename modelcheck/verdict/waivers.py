"""Waivers: a known miss is a warning, between two dates."""

from datetime import datetime
from zoneinfo import ZoneInfo

from modelcheck.errors import counted
from modelcheck.results import Result
from modelcheck.rules.suite import Rule
from modelcheck.values import named
from modelcheck.verdict.limits import matching


def waived(
    rule: Rule, results: list[Result], timezone: str, now: datetime
) -> tuple[list[Result], list[str]]:
    """The results with the waivers applied, and a note on each waiver that does nothing."""
    if not rule.waive:
        return results, []
    today, notes = now.astimezone(ZoneInfo(timezone)).date(), []
    slices = matching([waiver.slice for waiver in rule.waive], [result.slice for result in results])
    for waiver, covered in zip(rule.waive, slices, strict=True):
        days_left = (waiver.until - today).days
        which = f"the waiver for {named(dict(waiver.slice))}" if waiver.slice else "the waiver"
        if days_left < 0:
            notes.append(f"{which} ran out on {waiver.until}: {waiver.reason}")
        elif waiver.start and today < waiver.start:
            notes.append(f"{which} starts on {waiver.start}: {waiver.reason}")
        elif not covered:
            notes.append(f"{which} matches no slice: {waiver.reason}")
        else:
            left = f"{counted(days_left, 'day')} left" if days_left else "the last day"
            note = f"waived through {waiver.until} ({left}): {waiver.reason}"
            for n in covered:
                results[n] = with_note(results[n], note)._replace(severity="warn")
    return results, notes


def with_note(result: Result, note: str) -> Result:
    """The result, with one more note."""
    return result._replace(note="; ".join(filter(None, [result.note, note])))
