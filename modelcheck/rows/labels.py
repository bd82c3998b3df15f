"""The labels of a rule, and which spellings are one label."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, lru_cache

import numpy as np
import polars as pl

from modelcheck.arrays import Array
from modelcheck.errors import ModelcheckError, did_you_mean, some
from modelcheck.rows.part import Part
from modelcheck.tables.cells.text import TRUTH_WORDS, as_text
from modelcheck.tables.table import Need

MISSING = -1  # the code of a row that has no label
# Digits beyond any number's make a text, so a long cell costs nothing to look at.
NUMBER = re.compile(r"[+-]?(\d{1,100}(\.\d{0,100})?|\.\d{1,100})(e[+-]?\d{1,3})?", re.I | re.ASCII)


@dataclass(frozen=True, eq=False)
class Labels:
    """Each label has a code, which is its place in natural order: numbers first, then text."""

    names: tuple[str, ...]
    codes: Mapping[str, int]  # for each spelling that the table has
    positive: int | None
    listed: tuple[int, ...] | None  # the codes in the order of `labels`, if the rule file has that
    known: int  # how many of them the targets hold or `labels` lists

    def of(self, part: Part, need: Need) -> Array:
        """The code of each row, or of each item of a column of lists."""

        def coded() -> Array:
            factor = part.factor(need)
            known = [self.codes.get(text, MISSING) for text in factor.texts.to_list()]
            table = np.array(known, np.min_scalar_type(-len(self.names) - 1))
            as_they_are = known == list(range(len(known)))
            return factor.codes.astype(table.dtype) if as_they_are else table.take(factor.codes)

        return part.once((self, need), coded)

    @property
    def positive_name(self) -> str | None:
        """None if there is no positive label, or more than two labels."""
        return None if self.positive is None or len(self.names) > 2 else self.names[self.positive]

    @cached_property
    def are_numbers(self) -> bool:
        return all(map(NUMBER.fullmatch, self.names))

    def find(self, typed: str) -> int | None:
        """The code of a label as a rule file spells it, if there is such a label."""
        return self._by_key.get(label_key(spelt(typed), exactly=self.listed is not None))

    def code(self, typed: str) -> int:
        """As `find`, but a label that occurs nowhere is an error."""
        if (code := self.find(typed)) is None:
            raise ModelcheckError(
                f"the label {typed!r} occurs nowhere. The labels are {some(self.names)}."
                + did_you_mean(typed, self.names)
            )
        return code

    def the_positive(self, remedy: str = "") -> int:
        """The positive label's code, for what needs two classes."""
        if len(self.names) > 2:
            raise ModelcheckError(
                f"there are {len(self.names)} labels, not two: {some(self.names)}. {remedy}".strip()
            )
        if self.positive is None:
            raise ModelcheckError(
                f"the positive label is never guessed. Say which of {some(self.names)} it is, "
                "with `positive: LABEL` or --positive."
            )
        return self.positive

    @cached_property
    def _by_key(self) -> dict[str, int]:
        exactly = self.listed is not None
        return {label_key(name, exactly): code for code, name in enumerate(self.names)}


@lru_cache(20_000)
def spelt(typed: str) -> str:
    """A value from a rule file, as a table would spell it."""
    return as_text(pl.Series([typed]))[0] or ""


def spelt_slice(typed: Iterable[str | None]) -> tuple[str | None, ...]:
    """A slice's values from a rule file, as a table would spell them."""
    return tuple(value and spelt(value) for value in typed)


def label_key(text: str, exactly: bool) -> str:
    """What is equal for the spellings of one label.

    `yes`, `true` and `1` are always one. Unless `exactly`, so are `Cat` and `cat`, or `01` and `1`.
    """
    if (truth := TRUTH_WORDS.get(text.casefold())) is not None:
        return f"{truth:.0f}"
    if exactly:
        return text
    if not NUMBER.fullmatch(text):
        return text.casefold()
    number = Decimal(text)
    return str(int(number)) if number == int(number) else str(number.normalize())


def natural_order(text: str) -> tuple[bool, float, str]:
    """A key that sorts numbers by size, and then text."""
    is_number = NUMBER.fullmatch(text) is not None
    return not is_number, float(text) if is_number else 0.0, text
