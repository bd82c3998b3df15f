"""Which labels there are, which spellings are one label, and which one is positive."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, lru_cache

import numpy as np
import polars as pl

from modelcheck.arrays import Array
from modelcheck.errors import ModelcheckError, did_you_mean, some
from modelcheck.measure.part import Part
from modelcheck.tables.cells.text import MISSING_WORDS, TRUTH_WORDS, as_text
from modelcheck.tables.table import Need

MISSING = -1
MOST_LABELS = 20_000
NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,3})?", re.IGNORECASE | re.ASCII)
INFINITE = re.compile(r"[+-]?inf(inity)?", re.IGNORECASE)
NO_ANSWERS = {"<na>", "nat", "#value!", "#ref!", "#div/0!"}  # as pandas and spreadsheets write
SIGNS = ({"0", "1"}, {"-1", "1"})  # the pairs whose positive label goes without saying

Seen = Mapping[Need, set[str]]


@dataclass(frozen=True)
class LabelColumns:
    target: Need
    predictions: tuple[Need, ...]
    listed: tuple[str, ...] | None
    baseline: Need | None = None  # which of the predictions is its

    def spellings(self, part: Part, kept: Array | None) -> Iterator[tuple[Need, set[str]]]:
        """Each column's distinct texts in the kept rows."""
        for need in (self.target, *self.predictions):
            if need.column not in part.frame:
                continue
            blank = self.blank(part, need)
            rows = kept if blank is None else ~blank if kept is None else kept & ~blank
            texts = part.factor(need).among(rows)
            if not part[need].dtype.is_integer():
                self._refuse_fractions(need, texts)
            if len(texts) > MOST_LABELS:
                raise _too_many(need)
            yield need, set(filter(None, texts.to_list()))

    def blank(self, part: Part, need: Need) -> Array | None:
        """The rows with a word such as NA for both target and prediction, which is no hit."""
        if part[need].dtype.is_integer():
            return None
        words = (MISSING_WORDS | NO_ANSWERS) - {label.casefold() for label in self.listed or ()}

        def empty(column: Need) -> Array:
            codes, texts = part.factor(column)
            return np.array([not text or text.casefold() in words for text in texts]).take(codes)

        others = self.predictions if need == self.target else (self.target,)
        others = tuple(other for other in others if other.column in part.frame)
        texts = part.factor(need).texts.head(MOST_LABELS).to_list()
        if not others or words.isdisjoint(text.casefold() for text in texts if text):
            return None
        return np.asarray(empty(need) & np.logical_and.reduce([empty(other) for other in others]))

    def _refuse_fractions(self, need: Need, texts: pl.Series) -> None:
        if need != self.target and self.listed is None:
            plain = texts.str.replace(",", ".", literal=True).str.replace(r"\s*%$", "e-2")
            numbers = plain.cast(pl.Float64, strict=False)
            fractions = texts.filter(numbers.is_finite() & (numbers != numbers.floor()))
            if len(fractions):
                raise ModelcheckError(
                    f"the prediction column {need.name!r} holds fractions such as {fractions[0]}, "
                    f"not labels. For scores, write `columns: {{score: {need.name}}}` and a "
                    "`cutoff`. If they are labels, list them in `labels`."
                )


@dataclass(frozen=True)
class Labels:
    columns: LabelColumns
    names: tuple[str, ...]  # by code
    codes: Mapping[str, int]  # for each spelling that the table has
    positive: int | None

    def of(self, part: Part, need: Need) -> Array:
        """Each row's code, or MISSING."""

        def coded() -> Array:
            factor = part.factor(need)
            known = [self.codes.get(text, MISSING) for text in factor.texts.to_list()]
            table = np.array(known, np.min_scalar_type(-len(self.names) - 1))
            as_they_are = known == list(range(len(known)))
            codes = factor.codes.astype(table.dtype) if as_they_are else table.take(factor.codes)
            blank = None if need == self.columns.target else self.columns.blank(part, need)
            if blank is not None:
                codes[blank] = MISSING
            return codes

        return part.once(("labels", need), coded)

    @property
    def positive_name(self) -> str | None:
        return None if self.positive is None or len(self.names) > 2 else self.names[self.positive]

    def find(self, typed: str) -> int | None:
        return self._by_key.get(self._key(spelt(typed)))

    def code(self, typed: str) -> int:
        if (code := self.find(typed)) is None:
            raise ModelcheckError(
                f"the label {typed!r} occurs nowhere. The labels are {some(self.names)}."
                + did_you_mean(typed, self.names)
            )
        return code

    def the_positive(self, remedy: str = "") -> int:
        """For what needs two classes."""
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

    def _key(self, text: str) -> str:
        return _exact(text) if self.columns.listed else _loose(text)

    @cached_property
    def _by_key(self) -> dict[str, int]:
        return {self._key(name): code for code, name in enumerate(self.names)}


@lru_cache(MOST_LABELS)
def spelt(typed: str) -> str:
    """A value from a rule file, as a table would spell it."""
    return as_text(pl.Series([typed]))[0] or ""


def settle(columns: LabelColumns, tables: Sequence[Seen], positive: str | None) -> Labels:
    listed = columns.listed and tuple(map(spelt, columns.listed))
    key = _exact if listed else _loose
    tables = _without_missing_words(tables, listed)
    every_text = [text for seen in tables for texts in seen.values() for text in sorted(texts)]
    pair = next((pair for pair in SIGNS if set(map(key, listed or every_text)) <= pair), None)
    for seen in tables:
        if listed:
            _require_listed(seen, listed)
        else:
            _require_one_spelling(seen)
        keys = {need: set(map(key, texts)) for need, texts in seen.items()}
        if not pair:
            _require_shared(columns, seen, keys)
        if not pair and not listed:
            _require_one_coding(columns, seen, keys)

    # A label goes by the target's spelling, and by the plainest of those.
    spellings = [*(listed or ()), *every_text]
    names = {key(text): text for text in reversed(spellings)}
    wanted = None if positive is None else key(spelt(positive))
    if pair and (wanted is None or wanted in pair):
        names, wanted = {one: one for one in pair} | names, wanted or "1"
    if positive is not None and wanted is not None and wanted not in names:
        if len(names) > 1 or listed or (names and pair):
            raise ModelcheckError(
                f"the positive label {positive!r} occurs nowhere. The labels are "
                f"{some(sorted(names.values()))}.{did_you_mean(positive, names.values())}"
            )
        names[wanted] = positive
    if wanted is not None and len(names) == 1:  # a cutoff may yet predict the other class
        names[f"not {wanted}"] = f"not {names[wanted]}"
    if len(names) > MOST_LABELS:
        raise _too_many(columns.target)
    code = {one: number for number, one in enumerate(sorted(names, key=natural_order))}
    return Labels(
        columns,
        names=tuple(names[one] for one in code),
        codes={text: code[key(text)] for text in spellings},
        positive=None if wanted is None else code[wanted],
    )


def natural_order(text: str) -> tuple[bool, float, str]:
    is_number = NUMBER.fullmatch(text) is not None
    return not is_number, float(text) if is_number else 0.0, text


def _exact(text: str) -> str:
    truth = TRUTH_WORDS.get(text.casefold())
    return text if truth is None else f"{truth:.0f}"


def _loose(text: str) -> str:
    text = _exact(text)
    if not NUMBER.fullmatch(text):
        return text.casefold()
    number = Decimal(text)
    return str(int(number)) if number == int(number) else str(number.normalize())


def _without_missing_words(tables: Sequence[Seen], listed: Iterable[str] | None) -> Sequence[Seen]:
    """NA and its like are missing among numbers and 0/1 labels, but are text among text."""
    every = set(listed or ()).union(*(texts for seen in tables for texts in seen.values()))
    words = {text for text in every if text.casefold() in MISSING_WORDS}
    others = {text for text in every - words if not NUMBER.fullmatch(_exact(text))}
    if not others:
        words -= set(listed or ())
        return [{need: texts - words for need, texts in seen.items()} for seen in tables]
    if all(INFINITE.fullmatch(text) and text not in (listed or ()) for text in others):
        raise ModelcheckError(f"{some(sorted(others))} among the labels is infinite, not a class.")
    return tables


def _require_listed(seen: Seen, listed: Sequence[str]) -> None:
    known = set(map(_exact, listed))
    for need, texts in seen.items():
        if strays := sorted(text for text in texts if _exact(text) not in known):
            raise ModelcheckError(
                f"column {need.name!r} holds {some(strays)}, which `labels` does not list: "
                f"{some(listed)}.{did_you_mean(strays[0], listed)}"
            )


def _require_one_spelling(seen: Seen) -> None:
    for need, texts in seen.items():
        first: dict[str, str] = {}
        for text in sorted(texts):
            if _exact(other := first.setdefault(_loose(text), text)) != _exact(text):
                raise ModelcheckError(
                    f"column {need.name!r} holds both {other!r} and {text!r}. If they are one "
                    "label, spell it one way; if they are two, list every label in `labels`."
                )


def _require_shared(columns: LabelColumns, seen: Seen, keys: Seen) -> None:
    targets = keys.get(columns.target)
    for need in columns.predictions:
        if targets and keys.get(need) and not targets & keys[need]:
            raise ModelcheckError(
                f"the target {columns.target.name!r} and the prediction {need.name!r} share no "
                f"label: {some(sorted(seen[columns.target]))} against {some(sorted(seen[need]))}. "
                "Write both with the same names or codes."
            )


def _require_one_coding(columns: LabelColumns, seen: Seen, keys: Seen) -> None:
    """A baseline that says -1 for 0 would seem wrong there, and be easy to beat."""
    if (baseline := columns.baseline) is None or baseline not in keys:
        return
    others = set().union(*(own for need, own in keys.items() if need != baseline))
    if len(others) == len(keys[baseline]) and keys[baseline] - others:
        raise ModelcheckError(
            f"the baseline {baseline.name!r} holds {some(sorted(seen[baseline]))}, but the target "
            f"holds {some(sorted(seen.get(columns.target, ())))}. Write both alike, "
            "or list every label in `labels`."
        )


def _too_many(need: Need) -> ModelcheckError:
    return ModelcheckError(
        f"column {need.name!r} holds more than {MOST_LABELS:,} labels. If it holds amounts, use a "
        "metric for numbers, such as mae."
    )
