"""Telling an address from a path. Taken for a path, its password would name a folder."""

import re

from modelcheck.errors import ModelcheckError, passwords

_SCHEME = re.compile(r"([A-Za-z][\w+.-]+):/")  # one slash is enough, since Path() drops the other


def is_address(text: str) -> bool:
    return bool("://" in text or _SCHEME.match(text) or passwords(text))


def unsupported(address: str, what: str, remedy: str) -> ModelcheckError:
    """The message shows the scheme alone, since the rest may hold a secret in any form."""
    scheme = _SCHEME.match(address)
    place = f"{scheme[1]}://...: " if scheme else ""
    return ModelcheckError(f"{place}{what} cannot be kept at such an address. {remedy}")
