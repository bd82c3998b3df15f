"""A property that is computed once. Python 3.11's own makes all threads wait for each other."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class lazy(Generic[T]):
    def __init__(self, compute: Callable[[Any], T]) -> None:
        self.compute = compute

    def __get__(self, instance: Any, owner: object = None) -> T:
        value = instance.__dict__[self.compute.__name__] = self.compute(instance)
        return value
