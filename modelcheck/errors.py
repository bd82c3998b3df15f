"""The one exception that modelcheck raises on purpose, and the wording that its messages share."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from itertools import islice
from typing import Any

_PASSWORD = re.compile(
    r"://[^/:\s]*:(.+)@|[?&]\w*password=([^&]+)|\b(?:password|pwd|token|secret)=([^&;\s]+)", re.I
)


class ModelcheckError(Exception):
    """Something could not be checked. The message gives the place, the fact and the remedy.

    >>> import modelcheck
    >>> try:
    ...     modelcheck.evaluate("mae <= 1", {"y_true": [1.0]})
    ... except modelcheck.ModelcheckError as error:
    ...     error.report.passed
    False
    """

    report: Any = None  # from `evaluate`, the Report, with the verdicts of the other rules


class Inconclusive(ModelcheckError):
    """A rule cannot be judged, though nothing is wrong with how it was asked. It is no error."""


@contextmanager
def at(place: str) -> Iterator[None]:
    """Put the place in front of any message from inside the block."""
    try:
        yield
    except ModelcheckError as error:
        raise ModelcheckError(f"{place}: {error}") from error.__cause__


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, with a leading space, or nothing."""
    by_folded = {choice.casefold(): choice for choice in choices}
    nearest = get_close_matches(word.casefold()[:100], by_folded, n=1)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""


def some(values: Iterable[object], most: int = 8) -> str:
    """The first few values, quoted and cut to a length that a message can carry."""
    texts = (_PASSWORD.sub(_starred, str(value)[:1000]) for value in islice(values, most + 1))
    first = [repr(text[:60]) for text in texts]
    return ", ".join(first[:most]) + (", ..." if len(first) > most else "")


def passwords(text: str) -> list[str]:
    return [_password(found) for found in _PASSWORD.finditer(text)]


def _password(found: re.Match[str]) -> str:
    return next(filter(None, found.groups()))


def _starred(found: re.Match[str]) -> str:
    return found[0].replace(_password(found), "***")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
