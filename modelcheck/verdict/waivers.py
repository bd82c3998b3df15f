"""Waivers: a known miss is a warning, through a date."""

from datetime import datetime
from zoneinfo import ZoneInfo

from modelcheck.errors import counted
from modelcheck.measure.labels import spelt
from modelcheck.results import Result
from modelcheck.rules.suite import Rule
from modelcheck.verdict.spreads import named


def waived(
    rule: Rule, results: list[Result], timezone: str, now: datetime
) -> tuple[list[Result], list[str]]:
    """The results with the waivers applied, and a note on each waiver that does nothing."""
    notes = []
    for waiver in rule.waive:
        days_left = (waiver.until - now.astimezone(ZoneInfo(timezone)).date()).days
        wanted = {name: value and spelt(value) for name, value in waiver.slice.items()}
        covered = [n for n, result in enumerate(results) if wanted.items() <= result.slice.items()]
        which = f"the waiver for {named(wanted)}" if wanted else "the waiver"
        if days_left < 0:
            notes.append(f"{which} ran out on {waiver.until}: {waiver.reason}")
        elif not covered:
            notes.append(f"{which} matches no slice: {waiver.reason}")
        else:
            left = f"{counted(days_left, 'day')} left" if days_left else "the last day"
            note = f"waived through {waiver.until} ({left}): {waiver.reason}"
            for n in covered:
                both = "; ".join(filter(None, [results[n].note, note]))
                results[n] = results[n]._replace(severity="warn", note=both)
    return results, notes
