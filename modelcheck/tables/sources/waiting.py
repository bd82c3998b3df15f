"""A time limit for libraries that wait for ever on a silent server, and cannot be interrupted."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any, Self, TypeVar

T = TypeVar("T")


class Worker:
    """Runs calls on one thread of its own, and stops waiting for a call after `seconds`."""

    def __init__(self, seconds: float, who: str, remedy: str = "") -> None:
        self._seconds = seconds
        self._silence = f"{who} sent nothing for {seconds:g} seconds. {remedy}".strip()
        self._calls: SimpleQueue[Callable[[], None] | None] = SimpleQueue()

    def __enter__(self) -> Self:
        Thread(target=self._serve, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._calls.put(None)

    def run(self, call: Callable[[], T]) -> T:
        """The call's result. It raises what the call raises, or TimeoutError."""
        outcome: SimpleQueue[tuple[Any, BaseException | None]] = SimpleQueue()

        def attempt() -> None:
            try:
                outcome.put((call(), None))
            except BaseException as error:  # polars panics with one that is no Exception
                outcome.put((None, error))

        self._calls.put(attempt)
        try:
            result, error = outcome.get(timeout=self._seconds)
        except Empty:
            raise TimeoutError(self._silence) from None
        if error:
            raise error
        return result  # type: ignore[no-any-return]

    def later(self, call: Callable[[], object]) -> None:
        """Run the call when the one under way has ended, if it ever does. No one waits for it."""

        def attempt() -> None:
            with suppress(Exception):
                call()

        self._calls.put(attempt)

    def iterate(self, items: Iterable[T]) -> Iterator[T]:
        """The items, each of which must come in time. None may be None."""
        rest = iter(items)
        while (item := self.run(lambda: next(rest, None))) is not None:
            yield item

    def _serve(self) -> None:
        while call := self._calls.get():
            call()
