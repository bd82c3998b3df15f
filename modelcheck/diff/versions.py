"""One version of a rule file, read without running any of its plugins."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from math import nan
from pathlib import Path

from modelcheck.errors import ModelcheckError, some
from modelcheck.metrics.declaration import Metric
from modelcheck.metrics.plugins import Plugin, catalogue
from modelcheck.rules.load import build_suite
from modelcheck.rules.merge import Reader, merged
from modelcheck.rules.suite import Opaque, Suite
from modelcheck.tallies import Sums


@dataclass(frozen=True)
class Version:
    """A suite, with the code that its plugins had at the time."""

    suite: Suite
    plugins: dict[str, str]  # each plugin's file with its SHA-256, or a module that is elsewhere


def read_version(file: Path, read: Reader) -> Version:
    """`read` gives the bytes of a file, from the disk or from git."""
    suite = build_suite(file, merged(file, {}, read), _finder())
    return Version(suite, dict(_code(plugin, read) for plugin in suite.plugins))


def _finder() -> Callable[[str], Metric]:
    known = catalogue()
    return lambda name: known.get(name.casefold()) or _opaque(name.casefold())


@cache
def _opaque(name: str) -> Opaque:
    if not name.isidentifier():
        raise ModelcheckError(f"{some([name])} is not the name of a metric.")
    return Opaque(name, "", "", Sums(), lambda: nan, better=None, unit="any", estimable=True)


def _code(plugin: Plugin, read: Reader) -> tuple[str, str]:
    stem = plugin.name.replace(".", "/")
    is_file = plugin.name.endswith(".py") or "/" in plugin.name
    for name in [plugin.name] if is_file else [f"{stem}/__init__.py", f"{stem}.py"]:
        path = plugin.base / os.path.expanduser(name)  # noqa: PTH111, never raises
        with suppress(*([] if is_file else [ModelcheckError])):
            return os.path.relpath(path), f"SHA-256 {sha256(read(path)).hexdigest()}"
    return plugin.name, "an installed module"
