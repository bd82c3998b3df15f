"""From rule files to a Report. The command line, Python and pytest are all doors onto this."""

import sys
import traceback
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path

from modelcheck.cache import Cache
from modelcheck.errors import ModelcheckError
from modelcheck.report import Report
from modelcheck.reports.run import WHOLE_RUN
from modelcheck.results import SuiteReport
from modelcheck.rules import ENDINGS
from modelcheck.rules.consistency import require_tables
from modelcheck.rules.load import Overrides, default_name, load_suite
from modelcheck.rules.suite import Suite
from modelcheck.tables.sources.folders import files_in

Loaded = Suite | SuiteReport  # a file that cannot be loaded has its report already


def load(paths: Sequence[Path], overrides: Overrides) -> list[Loaded]:
    """A suite for each rule file, or with no path, one for the overrides alone."""
    files: list[Path | None] = [*rule_files(paths)] if paths else [None]
    loaded: list[Loaded] = []
    for file in files:
        try:
            if file and file.is_dir():
                _rule_files_in(file)  # it is still here because this fails
            loaded.append(load_suite(file, overrides))
        except BaseException as error:
            loaded.append(SuiteReport(default_name(file), error=_unloaded(file, message(error))))
    return loaded


def _unloaded(file: Path | None, why: str) -> str:
    """A table in a rule file's place fails in ways that say nothing of the mistake."""
    from modelcheck.tables.formats.choice import FORMATS
    from modelcheck.tables.formats.file import ending_of

    if file is None or (ending := ending_of(file).removesuffix(".gz")) not in FORMATS:
        return why
    remedy = "give it with --data, or as `data`."
    if ending in (".json", ".txt"):  # a rule file may end so too
        return f"{why}\nIf {file} is a table, {remedy}"
    return f"{file}: this is a table, not a rule file: {remedy}"


def run(
    loaded: Sequence[Loaded], now: datetime | None = None, cache: Cache | None = None
) -> Report:
    """Check every suite. One that is broken does not stop the others.

    Calls that are given the same `cache` read and measure a table once between them.
    """
    now = now or datetime.now(UTC)
    shared = cache or Cache()
    suites = [_check(item, now, shared) if isinstance(item, Suite) else item for item in loaded]
    return Report(tuple(suites), _aware(now, next((s.suite for s in suites if s.suite), None)))


def _check(suite: Suite, now: datetime, shared: Cache) -> SuiteReport:
    try:
        require_tables(suite)
        from modelcheck.checker import check

        return check(suite, _aware(now, suite), shared)
    except BaseException as error:
        return SuiteReport(suite.name, suite, error=message(error))


def broken(*errors: str) -> Report:
    """The report of a run that could not start, or did not finish."""
    suites = (SuiteReport(WHOLE_RUN, error=error) for error in errors)
    return Report(tuple(suites), datetime.now(UTC))


def rule_files(paths: Iterable[Path]) -> list[Path]:
    """Each file once, with folders searched. A folder that gives none stays, to be refused."""
    files: dict[Path, Path] = {}
    for path in paths:
        try:
            found = _rule_files_in(path)
        except ModelcheckError:
            found = [path]
        for file in found:
            files.setdefault(file.absolute(), file)
    return list(files.values())


def _rule_files_in(path: Path) -> list[Path]:
    try:
        files = sorted(file for file in files_in(path) if file.name.endswith(ENDINGS))
    except OSError as error:
        raise ModelcheckError(f"{error.filename}: cannot be searched: {error.strerror}.") from None
    if not files:
        raise ModelcheckError(f"{path}: this folder holds no *{' or *'.join(ENDINGS)} file.")
    return files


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
