"""Metrics of text: answers, transcripts and summaries. A cell is text, and never a label."""

from collections.abc import Callable
from functools import partial
from math import inf

import numpy as np
import polars as pl

from modelcheck.arrays import Array
from modelcheck.metrics.alignment import Words, by_words, character_distances, word_distances
from modelcheck.metrics.declaration import Param, Values
from modelcheck.metrics.registry import mean, metric
from modelcheck.tallies import Sums

_of_answers = partial(Sums, kinds={"target": "texts", "prediction": "text"}, costly=True)
_of_texts = partial(Sums, kinds={"target": "text", "prediction": "text"}, costly=True)
score = partial(mean, family="Text", better="higher", bounds=(0, 1))
error_rate = partial(
    metric,
    family="Text",
    better="lower",
    bounds=(0, inf),
    unit="relative",
    undefined="every target is empty",
)


@score(
    tally=_of_answers,
    trials="rows",
    params=[Param("normalize", "flag", required=False, default=False)],
)
def exact_match(target: pl.Series, prediction: pl.Series, normalize: bool) -> Values:
    """The share of answers that are the target, or one of a list of targets.

    the texts are equal but for surrounding spaces; `normalize=true` also ignores case, ASCII
    punctuation, repeated spaces and a, an and the, as SQuAD does, unless that leaves nothing
    """
    clean = _normalized if normalize else _stripped
    return _best(
        lambda targets, answers: (targets == answers).to_numpy(), clean, target, prediction
    )


@score(tally=_of_answers)
def token_f1(target: pl.Series, prediction: pl.Series) -> Values:
    """How many words an answer shares with the target, or with the best of a list of targets.

    the mean of 2 × shared words / the words of both, normalized as in exact_match
    """
    return _best(partial(by_words, _shared_f1), _normalized, target, prediction)


def _word_edits(target: pl.Series, prediction: pl.Series) -> Values:
    return by_words(partial(word_distances, "Levenshtein"), _spaced(target), _spaced(prediction))


def _word_count(target: pl.Series) -> Values:
    return target.str.count_matches(r"\S+").to_numpy()


@error_rate(_of_texts({"edits": _word_edits, "length": _word_count}))
def wer(edits: Values, length: Values) -> Values:
    """The word error rate. Case and punctuation count.

    all the words substituted, deleted or inserted / all the words of the targets; white space
    divides words, and a text may have 100,000
    """
    return edits / length


def _character_edits(target: pl.Series, prediction: pl.Series) -> Values:
    return character_distances(_stripped(target), _stripped(prediction))


def _character_count(target: pl.Series) -> Values:
    return _stripped(target).str.len_chars().to_numpy()


@error_rate(_of_texts({"edits": _character_edits, "length": _character_count}))
def cer(edits: Values, length: Values) -> Values:
    """The character error rate. Spaces count, but for those around a text.

    all the characters substituted, deleted or inserted / all the characters of the targets; a text
    may have 100,000
    """
    return edits / length


@score(tally=_of_texts)
def rouge_l(target: pl.Series, prediction: pl.Series) -> Values:
    """How much of the target's wording a summary has, in the same order: ROUGE-L's F score.

    the mean of 2 × the longest common subsequence / the words of both; a word is a lower-cased run
    of letters and digits in any script, and a text may have 100,000
    """
    target, prediction = (
        text.str.to_lowercase().str.replace_all(r"[^\p{L}\p{M}\p{N} ]", " ")
        for text in (target, prediction)
    )
    return by_words(_subsequence_f1, target, prediction)


def _stripped(text: pl.Series) -> pl.Series:
    return text.str.strip_chars()


def _spaced(text: pl.Series) -> pl.Series:
    """With a plain space for each tab, line break or other white space."""
    return text.str.replace_all(r"[^\S ]", " ")


def _normalized(text: pl.Series) -> pl.Series:
    """SQuAD's form of an answer. A step that would erase the whole answer is left out, or else an
    empty answer would match the choice `A`.
    """
    text = _stripped(text.str.to_lowercase())
    for pattern, replacement in ((r"[[:punct:]]", ""), (r"\b(?:a|an|the)\b", " ")):
        shorter = _stripped(text.str.replace_all(pattern, replacement))
        text = shorter.zip_with(shorter != "", text)
    return text.str.replace_all(r"\s\s+|[^\S ]", " ")


def _best(
    compare: Callable[[pl.Series, pl.Series], Array],
    clean: Callable[[pl.Series], pl.Series],
    targets: pl.Series,
    prediction: pl.Series,
) -> Array:
    """For each row, the highest score that any of its targets gives."""
    sizes = targets.list.len().to_numpy().astype(np.intp)
    answers = clean(prediction).gather(np.arange(len(sizes)).repeat(sizes))
    scores = compare(clean(targets.explode(empty_as_null=False)), answers)
    return np.maximum.reduceat(scores, sizes.cumsum() - sizes)


def _shared_f1(target: Words, prediction: Words) -> Array:
    """Two empty texts agree, as in SQuAD 2.0."""
    (keys, counts), (other_keys, other_counts) = target.counted(), prediction.counted()
    both, here, there = np.intersect1d(keys, other_keys, assume_unique=True, return_indices=True)
    sizes = target.sizes + prediction.sizes
    shared = np.bincount(both >> 32, np.minimum(counts[here], other_counts[there]), len(sizes))
    return np.where(sizes, 2 * shared / sizes.clip(1), 1)


def _subsequence_f1(target: Words, prediction: Words) -> Array:
    """Every word outside the longest common subsequence takes one insertion or deletion."""
    sizes = target.sizes + prediction.sizes
    return np.asarray((sizes - word_distances("Indel", target, prediction)) / sizes.clip(1))
