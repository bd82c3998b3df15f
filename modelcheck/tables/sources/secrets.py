"""`${NAME}` in a source, and keeping its value and any password out of what is shown."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import unquote

from modelcheck.errors import ModelcheckError, passwords

_VARIABLE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")


def filled_in(text: str) -> str:
    """The text with each `${NAME}` replaced from the environment. Never show the result."""

    def value(variable: re.Match[str]) -> str:
        if not os.environ.get(variable[1]):
            raise ModelcheckError(
                f"The environment variable {variable[1]} is not set, and a source needs it. "
                "Set it before the run."
            )
        return os.environ[variable[1]]

    return _VARIABLE.sub(value, text)


def hide(message: str, *typed: str | None, pieces: bool = False) -> str:
    """The message without the secrets of these fields of a source, which are given as typed.

    `pieces` is for another library's message, which may quote a bucket, a host or a folder alone,
    cut a value short, or change its case.
    """
    masks: dict[str, str] = {}
    for text in filter(None, typed):
        for variable in _VARIABLE.finditer(text):
            value = os.environ.get(variable[1], "")
            masks |= dict.fromkeys([value, value.rstrip("/"), repr(value)[1:-1]], variable[0])
            if pieces:
                address = re.sub(r"^\w+://", "", value)  # the scheme is no secret
                masks |= dict.fromkeys(re.findall(r"\w[^/\\:@?&=\s]{2,}", address), variable[0])
                words = re.findall(r"\w{5,}", message)
                cut = (word for word in words if word.casefold() in address.casefold())
                masks |= dict.fromkeys(cut, variable[0])
        whole = _VARIABLE.sub(lambda variable: os.environ.get(variable[1], ""), text)
        for password in passwords(whole):
            masks |= dict.fromkeys([password, unquote(password)], "***")
    masks.pop("", None)
    if not masks:
        return message
    # A value such as `1` or `eu` is hidden only as a word, or no message could be read.
    shapes = [
        re.escape(secret) if len(secret) > 3 else rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])"
        for secret in sorted(masks, key=len, reverse=True)
    ]
    either = "|".join([r"\$\{\w+\}", *shapes])
    return re.sub(either, lambda found: masks.get(found[0], found[0]), message)


@contextmanager
def guarded(name: str, *typed: str | None) -> Iterator[None]:
    """Whatever goes wrong in reading `name` becomes a ModelcheckError that holds no secret.

    `typed` are the source's fields, as for `hide`.
    """
    from polars.exceptions import PanicException

    try:
        yield
    except (Exception, PanicException) as error:
        message = str(error)
        if not isinstance(error, ModelcheckError):
            cause = (message.strip() or type(error).__name__).split("\n\n")[0]
            message = f"{name}: cannot be read: {hide(cause, *typed, pieces=True)[:500]}"
        safe = ModelcheckError(hide(message, *typed))
        try:
            raise safe from None
        finally:
            safe.__context__ = None  # `from None` only hides it, and some tools print it anyway
