"""From rule files to a Report. The command line, Python and pytest are all doors onto this."""

import sys
import traceback
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path

from modelcheck.errors import ModelcheckError
from modelcheck.report import Report
from modelcheck.results import SuiteReport
from modelcheck.rules import ENDINGS
from modelcheck.rules.consistency import require_tables
from modelcheck.rules.load import Overrides, default_name, load_suite
from modelcheck.rules.suite import Suite

Loaded = Suite | SuiteReport  # a file that cannot be loaded has its report already


def load(paths: Sequence[Path], overrides: Overrides) -> list[Loaded]:
    """A suite for each rule file, or with no path, one for the overrides alone."""
    files: list[Path | None] = [*rule_files(paths)] if paths else [None]
    loaded: list[Loaded] = []
    for file in files:
        try:
            if file and file.is_dir():
                raise ModelcheckError(
                    f"{file}: this folder holds no *{' or *'.join(ENDINGS)} file."
                )
            loaded.append(load_suite(file, overrides))
        except BaseException as error:
            loaded.append(SuiteReport(default_name(file), error=message(error)))
    return loaded


def run(loaded: Sequence[Loaded], now: datetime | None = None) -> Report:
    """Check every suite. One that is broken does not stop the others."""
    from modelcheck.tables.load import reading_once

    now = now or datetime.now(UTC)
    with reading_once():
        suites = [_check(one, now) if isinstance(one, Suite) else one for one in loaded]
    return Report(tuple(suites), _aware(now, next((s.suite for s in suites if s.suite), None)))


def _check(suite: Suite, now: datetime) -> SuiteReport:
    try:
        require_tables(suite)
        from modelcheck.checker import check

        return check(suite, _aware(now, suite))
    except BaseException as error:
        return SuiteReport(suite.name, suite, error=message(error))


def broken(*errors: str) -> Report:
    """The report of a run that could not start, or did not finish."""
    suites = (SuiteReport("modelcheck", error=error) for error in errors)
    return Report(tuple(suites), datetime.now(UTC))


def rule_files(paths: Iterable[Path]) -> list[Path]:
    """Each file once, with folders searched. A folder without rule files stays, to be refused."""
    files: dict[Path, Path] = {}
    for path in paths:
        inside = [file for file in path.rglob("*.modelcheck.y*ml") if file.name.endswith(ENDINGS)]
        for file in sorted(inside) or [path]:
            files.setdefault(file.absolute(), file)
    return list(files.values())


def message(error: BaseException) -> str:
    """What to tell the user. It takes any exception, since polars panics with a BaseException."""
    if isinstance(error, KeyboardInterrupt):
        raise error
    if isinstance(error, ModelcheckError):
        return str(error)
    if sys.flags.dev_mode:
        traceback.print_exception(error)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return (
        f"unexpected {type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}: "
        f"{str(error)[:500]}\n`python -X dev -m modelcheck ...` shows where it arose."
    )


def _aware(now: datetime, suite: Suite | None) -> datetime:
    """A time without an offset is in the suite's time zone, as those in its table are."""
    if now.utcoffset() is None:
        from zoneinfo import ZoneInfo

        now = now.replace(tzinfo=ZoneInfo(suite.timezone) if suite else UTC)
    return now.astimezone(UTC)
