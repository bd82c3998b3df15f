"""`${NAME}` in a source, and keeping secret values and passwords out of what is shown."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import unquote

from modelcheck.errors import ModelcheckError, passwords

_VARIABLE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")
_SECRET_NAME = re.compile(r"key|token|secret|pass|pwd|cred|auth|sig|sas|private|dsn", re.I)
_URL_OPTION = re.compile(r"[?&;]([\w.-]+)=([^&;\s]+)")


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


def public(path: str) -> str:
    """A path with the variables filled in that are no secret, such as `${DAY}`.

    A variable stays as it is typed if its name suggests a secret, if its value looks like a login,
    or if it gives the folder or the address that the path starts from.
    """

    def value(variable: re.Match[str]) -> str:
        text = os.environ.get(variable[1], "")
        is_start = not variable.start() and re.search(r"[/\\]", text)
        is_secret = _SECRET_NAME.search(variable[1]) or re.search(r"[?&@$]", text)
        return variable[0] if not text or is_start or is_secret else text

    return _VARIABLE.sub(value, path)


def name_of(path: str) -> str:
    """What to call the table at a path. A file's own name is shown, whatever hides its folder."""
    shown = public(path)
    variable = _VARIABLE.fullmatch(shown)
    if variable and not _SECRET_NAME.search(variable[1]):
        own = re.fullmatch(r"[^?&@]*[/\\]([^/\\?&@]+\.\w+)", os.environ.get(variable[1], ""))
        return f"{printable(own[1])} in {shown}" if own else shown
    return hide(shown, shown)


def printable(text: str) -> str:
    """A file's name that is not UTF-8 gets an escape for each such byte, as in `caf\\xe9.csv`."""
    return re.sub("[\udc80-\udcff]", lambda byte: f"\\x{ord(byte[0]) & 0xFF:x}", text)


def hide(message: str, *typed: str | None, pieces: bool = False) -> str:
    """The message without the secrets of these fields of a source, which are given as typed.

    `pieces` is for another library's message, which may quote a bucket, a host or a folder alone,
    cut a value short, or change its case.
    """
    message = printable(message)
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
        options = _URL_OPTION.findall(whole) if "://" in whole else []
        keys = [value for key, value in options if _SECRET_NAME.search(key) or "connect" in key]
        for password in (*passwords(whole), *(key for key in keys if not key.isdigit())):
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
def guarded(name: str, *typed: str | None, action: str = "read") -> Iterator[None]:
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
            message = f"{name}: cannot be {action}: {hide(cause, *typed, pieces=True)[:500]}"
        safe = ModelcheckError(hide(message, *typed))
        try:
            raise safe from None
        finally:
            safe.__context__ = None  # `from None` only hides it, and some tools print it anyway
