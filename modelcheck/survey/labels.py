"""From the spellings that the columns hold to a rule's labels."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import polars as pl

from modelcheck.errors import ModelcheckError, did_you_mean, some
from modelcheck.rows import NUMBER, Labels, label_key, natural_order, spelt
from modelcheck.survey.probes import MOST_LABELS
from modelcheck.tables.table import MISSING_WORDS, Need

INFINITE = re.compile(r"[+-]?inf(inity)?", re.IGNORECASE)
FAILED_CELLS = {"NaT", "#VALUE!", "#REF!", "#DIV/0!"}  # as pandas and spreadsheets write them
BINARY_CODINGS = ({"0", "1"}, {"-1", "1"})  # in these, 1 is the positive label

Seen = Mapping[Need, frozenset[str]]  # the spellings in each column of one table
_exact, _loose = partial(label_key, exactly=True), partial(label_key, exactly=False)


class LabelSettings(NamedTuple):
    """What a rule file says of a rule's labels."""

    target: Need
    baseline: Need | None  # its predictions, if the rule reads those
    listed: tuple[str, ...] | None
    positive: str | None
    missing: frozenset[str] | None  # the words for no value, if the file lists its own
    are_sets: bool


def settle(settings: LabelSettings, tables: Sequence[Seen], more: Sequence[str] = ()) -> Labels:
    """`more` are labels that only a score column has."""
    listed = settings.listed and tuple(map(spelt, settings.listed))
    key, positive = _exact if listed else _loose, settings.positive
    for need, texts in (column for seen in tables for column in seen.items()):
        if need != settings.target and not listed:
            _refuse_fractions(need, texts)
        if len(texts) > MOST_LABELS:
            raise _too_many(need)
    tables = _without_missing_words(settings, tables, listed or ())
    every_text = [text for seen in tables for texts in seen.values() for text in sorted(texts)]
    every_text += more
    keys = set(map(key, listed or every_text))
    coding = next(
        (
            coding
            for coding in BINARY_CODINGS
            if keys <= coding and not (settings.are_sets and keys)
        ),
        None,
    )
    for seen in tables:
        if listed:
            _require_listed(seen, listed)
        else:
            _require_one_spelling(seen)
        keys_by_column = {need: frozenset(map(key, texts)) for need, texts in seen.items()}
        if not coding and not settings.are_sets:
            _require_shared(settings, seen, keys_by_column)
        if not coding and not listed:
            _require_one_coding(settings, seen, keys_by_column)

    # A label goes by the target's spelling, and by the plainest of those.
    spellings = [*(listed or ()), *every_text]
    names = {key(text): text for text in reversed(spellings)}
    wanted = None if positive is None else key(spelt(positive))
    if coding and (wanted is None or wanted in coding):
        names, wanted = {label: label for label in coding} | names, wanted or "1"
    if positive is not None and wanted is not None and wanted not in names:
        if len(names) > 1 or listed or (names and coding):
            raise ModelcheckError(
                f"the positive label {positive!r} occurs nowhere. The labels are "
                f"{some(sorted(names.values()))}.{did_you_mean(positive, names.values())}"
            )
        names[wanted] = positive
    if wanted is not None and len(names) == 1 and not settings.are_sets:
        names[f"not {wanted}"] = f"not {names[wanted]}"  # a cutoff may yet predict the other class
    if len(names) > MOST_LABELS:
        raise _too_many(settings.target)
    code = {name: number for number, name in enumerate(sorted(names, key=natural_order))}
    targets = (text for seen in tables for text in seen.get(settings.target, ()))
    order = dict.fromkeys([*(code[key(text)] for text in listed or ()), *code.values()])
    return Labels(
        names=tuple(names[name] for name in code),
        codes={text: code[key(text)] for text in spellings},
        positive=None if wanted is None else code[wanted],
        listed=tuple(order) if listed else None,
        known=len(set(map(key, listed or targets))),
    )


def _without_missing_words(
    settings: LabelSettings, tables: Sequence[Seen], listed: Sequence[str]
) -> Sequence[Seen]:
    """Among numbers, a word such as NA is missing. Among text, a target's might be a class."""
    every = set(listed).union(*(texts for seen in tables for texts in seen.values()))
    known = MISSING_WORDS | FAILED_CELLS if settings.missing is None else settings.missing
    in_any_case = {word.casefold() for word in known} if settings.missing is None else set()
    words = {text for text in every if text in known or text.casefold() in in_any_case}
    others = {text for text in every - words if not NUMBER.fullmatch(_exact(text))}
    if others and all(INFINITE.fullmatch(text) and text not in listed for text in others):
        raise ModelcheckError(f"{some(sorted(others))} among the labels is infinite, not a class.")
    if others:
        words &= known
        held = sorted(words & {text for seen in tables for text in seen.get(settings.target, ())})
        if held and not listed and settings.missing is None:
            raise ModelcheckError(
                f"the target {settings.target.name!r} holds {some(held)}, which may be a class or "
                "stand for no value. If it is a class, list every label in `labels`; if not, "
                f"write `missing: [{held[0]!r}]`."
            )
    words -= set(listed)
    return [{need: texts - words for need, texts in seen.items()} for seen in tables]


def _refuse_fractions(need: Need, texts: frozenset[str]) -> None:
    if all(text.isalpha() or text.isdigit() for text in texts):
        return
    cells = pl.Series(sorted(texts))
    plain = cells.str.replace(",", ".", literal=True).str.replace(r"\s*%$", "e-2")
    numbers = plain.cast(pl.Float64, strict=False)
    if len(fractions := cells.filter(numbers.is_finite() & (numbers != numbers.floor()))):
        raise ModelcheckError(
            f"the prediction column {need.name!r} holds fractions such as {fractions[0][:60]}, "
            f"not labels. For scores, write `columns: {{score: {need.name}}}` and a "
            "`cutoff`. If they are labels, list them in `labels`."
        )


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
                    f"column {need.name!r} holds both {some([other])} and {some([text])}. If they "
                    "are one label, spell it one way; if they are two, list all labels in `labels`."
                )


def _require_shared(settings: LabelSettings, seen: Seen, keys: Seen) -> None:
    target = settings.target
    for need in seen:
        if keys.get(target) and keys[need] and not keys[target] & keys[need]:
            raise ModelcheckError(
                f"the target {target.name!r} and the prediction {need.name!r} share no "
                f"label: {some(sorted(seen[target]))} against {some(sorted(seen[need]))}. "
                "Write both with the same names or codes."
            )


def _require_one_coding(settings: LabelSettings, seen: Seen, keys: Seen) -> None:
    """A baseline that says -1 for 0 would seem wrong there, and be easy to beat."""
    if (baseline := settings.baseline) is None or baseline not in keys:
        return
    others = frozenset().union(*(held for need, held in keys.items() if need != baseline))
    # With more labels than the others have, it may just predict one that they lack. With as many
    # and yet a different one, it has most likely written one of theirs in another way.
    if settings.target in seen and len(others) == len(keys[baseline]) and keys[baseline] - others:
        raise ModelcheckError(
            f"the baseline {baseline.name!r} holds {some(sorted(seen[baseline]))}, but the target "
            f"holds {some(sorted(seen[settings.target]))}. Write both alike, "
            "or list every label in `labels`."
        )


def _too_many(need: Need) -> ModelcheckError:
    return ModelcheckError(
        f"column {need.name!r} holds more than {MOST_LABELS:,} labels. If it holds amounts, use a "
        "metric for numbers, such as mae; if it holds answers, one for text, such as exact_match."
    )
