"""Numbers, shares, durations and times, as people type them."""

import re
from datetime import date, datetime, timedelta
from math import isfinite

from modelcheck.errors import ModelcheckError, some

NUMBER = r"([+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+))(?:[eE]([+-]?[0-9]{1,4}))?"
SECONDS = {"s": 1, "min": 60, "h": 3600, "d": 86400, "w": 604800}
DURATION = rf"{NUMBER} *({'|'.join(SECONDS)})"

# Together these keep now - delay - last inside the years that a datetime can hold.
_LONGEST = timedelta(days=400 * 365)
_YEARS = range(1000, 9000)


def number(text: str) -> float:
    """A finite number. `86%` is exactly 0.86, since the point moves before anything is rounded."""
    match = re.fullmatch(rf"{NUMBER} *(%?)", text)
    if match is None:
        remedy = "with a decimal point and no separators, " if re.search(r"\d[,_]\d", text) else ""
        raise ModelcheckError(
            f"{some([text])} is not a finite number. Write it {remedy}like 0.7, 70% or 1e-3."
        )
    digits, exponent, percent = match.groups()
    value = float(f"{digits}e{int(exponent or 0) - (2 if percent else 0)}")
    if not isfinite(value):
        raise ModelcheckError(f"{some([text])} is too large to be a finite number.")
    return value


def whole(text: str) -> int:
    value = number(text)
    if text.endswith("%") or not value.is_integer() or abs(value) > 2**53:
        raise ModelcheckError(f"{some([text])} is not a whole number, such as 10.")
    return int(value)


def count(text: str) -> int:
    if (value := whole(text)) < 0:
        raise ModelcheckError(f"a count cannot be negative, and this is {value}.")
    return value


def share(text: str) -> float:
    if text == "1":
        raise ModelcheckError("1 would mean all of them. Write 1% or 100%.")
    if not 0 <= (value := number(text)) <= 1:
        raise ModelcheckError(f"{value:g} is not a share from 0 to 1.{as_percent(text, 0, 1)}")
    return value


def confidence(text: str) -> float:
    if not 0.5 <= (value := number(text)) < 1:
        remedy = as_percent(text, 0.5, 0.999999) or " The usual one is 0.95."
        raise ModelcheckError(f"it must be at least 0.5 and below 1, and is {value:g}.{remedy}")
    return value


def as_percent(text: str, low: float, high: float) -> str:
    """A sentence that offers `text` with a % sign, if that would bring it within the bounds."""
    fits = not text.endswith("%") and low <= number(text) / 100 <= high
    return f" Did you mean {text[:60]}%?" if fits else ""


def boolean(text: str) -> bool:
    if text.casefold() not in ("true", "yes", "on", "false", "no", "off"):
        raise ModelcheckError(f"{some([text])} is neither true nor false.")
    return text.casefold() in ("true", "yes", "on")


def duration(text: str) -> timedelta:
    match = re.fullmatch(DURATION, text)
    if match is None:
        raise ModelcheckError(
            f"{some([text])} is not a duration. Write it like 30min, 24h, 7d or 2w."
        )
    seconds = number(text.removesuffix(match[3]).strip()) * SECONDS[match[3]]
    if not 0 <= seconds <= _LONGEST.total_seconds():
        raise ModelcheckError(f"{some([text])} is not a duration between 0 and 400 years.")
    return timedelta(seconds=seconds)


def span(text: str) -> timedelta:
    if not (value := duration(text)):
        raise ModelcheckError("a span of no time holds no rows. Write it like 7d.")
    return value


def day(text: str) -> date:
    try:
        return date.fromisoformat(text.removesuffix("T00:00:00"))
    except ValueError:
        raise ModelcheckError(f"{some([text])} is not a date. Write it like 2027-03-01.") from None


def moment(text: str) -> datetime:
    try:
        value = datetime.fromisoformat(text)
    except ValueError:
        raise ModelcheckError(
            f"{some([text])} is not an ISO 8601 time. Write it like 2027-03-01T12:00:00Z."
        ) from None
    if value.year not in _YEARS:
        raise ModelcheckError(f"the year must be from {_YEARS[0]} to {_YEARS[-1]}.")
    return value
