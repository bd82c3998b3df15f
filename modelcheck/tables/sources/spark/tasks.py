"""What is sent to Spark's executors, and how its results and its errors come back.

Spark itself sees only records of a key and some bytes. An error travels on as a record too, so that
it arrives in its own words, without retries or a stack trace in Spark's log.
"""

import os
import pickle
import sys
from collections.abc import Callable, Hashable, Iterable, Iterator
from importlib import import_module
from typing import Any

import polars as pl

from modelcheck.errors import ModelcheckError
from modelcheck.tables.sources.spark.errors import INSTALL
from modelcheck.version import __version__

Record = tuple[Hashable, Any]
Task = Callable[[Iterable[Any]], Iterable[Record]]  # the work on one partition
FAILED = "failed"  # the key of a record that holds a message, not bytes


def packed(key: Hashable, value: object) -> Record:
    return (key,), pickle.dumps(value, pickle.HIGHEST_PROTOCOL)


def unpacked(records: Iterable[Record]) -> Iterator[Any]:
    for key, content in records:
        if key == FAILED:
            raise ModelcheckError(content)
        yield pickle.loads(content)


def unpacked_groups(groups: Iterable[Record]) -> Iterator[tuple[Hashable, list[Any]]]:
    for key, contents in groups:
        values = list(unpacked((key, content) for content in contents))
        assert isinstance(key, tuple)
        yield key[0], values


def shipped(work: Task) -> Task:
    """The same work, as a function that an executor can load even if it lacks modelcheck."""
    content = _pickled(work)
    # Rows meet by polars' hash, which may change from one version to the next.
    versions = {"modelcheck": __version__, "polars": pl.__version__}

    def task(inputs: Iterable[Any]) -> Iterator[Record]:
        # Spark gives each core a process, and sets this to a task's share of them.
        os.environ.setdefault("POLARS_MAX_THREADS", os.environ.get("OMP_NUM_THREADS", "1"))
        try:
            for name, version in versions.items():
                if (found := import_module(name).__version__) != version:
                    raise ImportError(f"{name} is {found}")
            yield from pickle.loads(content)(inputs)
        except (GeneratorExit, KeyboardInterrupt, SystemExit, EOFError, ConnectionError):
            raise  # Spark's own business, which it may try again
        except ImportError as error:
            yield FAILED, f"{error} in {sys.executable} on an executor. {INSTALL}"
        except BaseException as error:  # polars panics with one
            kind = type(error).__name__
            yield FAILED, f"{error}" if kind == "ModelcheckError" else f"{kind} on Spark: {error}"

    return task


def _pickled(work: Task) -> bytes:
    """A module that declares evaluators, such as a conftest.py, goes along: executors lack it."""
    cloudpickle: Any = import_module("pyspark.cloudpickle")  # it has no type hints
    declaring = [
        module
        for name, module in list(sys.modules.items())
        if not {"modelcheck", "Sums", "Steps"}.isdisjoint(getattr(module, "__dict__", ()))
        and name.partition(".")[0] != "modelcheck"
        and name == module.__name__
        and name not in cloudpickle.list_registry_pickle_by_value()
    ]
    for module in declaring:
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(work))
    except (pickle.PicklingError, TypeError) as error:
        raise ModelcheckError(
            f"An evaluator cannot be sent to Spark: {error}. Let its terms use only plain values."
        ) from error
    finally:
        for module in declaring:
            cloudpickle.unregister_pickle_by_value(module)
