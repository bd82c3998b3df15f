"""A suite's report as bytes, which xdist can send from a worker, and which hold on to no table."""

import io
import pickle
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from types import NoneType
from typing import Any, NoReturn

from modelcheck import gate
from modelcheck.errors import ModelcheckError
from modelcheck.metrics.declaration import Metric
from modelcheck.pictures import Picture
from modelcheck.results import SuiteReport
from modelcheck.tables.sources import Source

_PLAIN = (str, int, float, tuple, list, NoneType)


class _MetricFacts:
    """A metric's name and traits, without its functions, which may be a user's."""


class _Pickler(pickle.Pickler):
    """No report calls a metric's functions, or reads a source's frame."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Metric):
            public = {name: getattr(value, name) for name in dir(value) if name[0] != "_"}
            return _MetricFacts, (), {k: v for k, v in public.items() if isinstance(v, _PLAIN)}
        return (NoneType, ()) if isinstance(value, Source) else NotImplemented


def packed(suite: SuiteReport, with_pictures: bool) -> bytes:
    """Pictures are drawn now, since they need the table."""
    pictures: Callable[[], Sequence[Picture]]
    try:
        pictures = partial(tuple, tuple(suite.pictures()) if with_pictures else ())
    except Exception as error:
        pictures = partial(_no_pictures, gate.message(error))
    content = io.BytesIO()
    _Pickler(content).dump(replace(suite, pictures=pictures, failing_rows=tuple))
    return content.getvalue()


def unpacked(content: bytes) -> SuiteReport:
    suite: SuiteReport = pickle.loads(content)
    return suite


def _no_pictures(why: str) -> NoReturn:
    raise ModelcheckError(why)
