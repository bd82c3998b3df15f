"""Who hears of each call of `assert_passes`. pytest loads this always, so it imports nothing."""

from collections.abc import Callable
from typing import Any

listeners: list[Callable[[Any], None]] = []
"""The last one is given each call's Report. An earlier one belongs to an outer pytest session."""
