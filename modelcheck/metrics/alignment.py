"""Comparing many pairs of texts at once, by their words or by their characters."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from modelcheck.arrays import Array
from modelcheck.errors import ModelcheckError

LONGEST = 100_000  # words or characters; aligning two texts takes the product of their lengths
BLOCK_BYTES = 1_000_000  # of text split into words at once

Distance = Literal["Levenshtein", "Indel"]


class Words(NamedTuple):
    """Some texts as one sequence of words, in which equal words have the same code."""

    codes: Array
    sizes: Array  # the number of words in each text

    def spelled(self) -> list[str]:
        """Each text with one character for each word, which rapidfuzz reads fastest."""
        characters = self.codes.astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")
        return [characters[a:b] for a, b in pairwise([0, *self.sizes.cumsum().tolist()])]

    def counted(self) -> tuple[Array, Array]:
        """A key for each distinct word of each text, with the text's number in its upper half, and
        how often the word occurs there.
        """
        texts = np.arange(len(self.sizes), dtype=np.int64).repeat(self.sizes)
        return np.unique(texts << 32 | self.codes, return_counts=True)


def by_words(
    compare: Callable[[Words, Words], Array], target: pl.Series, prediction: pl.Series
) -> Array:
    """What `compare` finds for each pair of texts, whose words are divided by plain spaces."""
    return np.concatenate([compare(*pair) for pair in _blocks_of_words(target, prediction)])


def _blocks_of_words(target: pl.Series, prediction: pl.Series) -> Iterator[tuple[Words, Words]]:
    """A block has fewer distinct words than Unicode has characters."""
    size = sum(text.str.len_bytes().to_numpy().astype(np.int64) for text in (target, prediction))
    starts = np.flatnonzero(np.diff((np.cumsum(size) - size) // BLOCK_BYTES)) + 1
    for start, end in pairwise([0, *starts.tolist(), len(target)]):
        texts = pl.concat([target[start:end], prediction[start:end]])
        words = texts.str.split(" ").list.filter(pl.element() != "")
        vocabulary = pl.Categorical(pl.Categories.random())  # the default one is the process's
        codes = words.explode(empty_as_null=False).cast(vocabulary).to_physical().to_numpy()
        sizes = np.split(words.list.len().to_numpy().astype(np.intp), 2)
        middle = sizes[0].sum()
        yield Words(codes[:middle], sizes[0]), Words(codes[middle:], sizes[1])


def character_distances(target: pl.Series, prediction: pl.Series) -> Array:
    """For each pair of texts, the fewest edits of characters that make one into the other."""
    _refuse_long("characters", *(t.str.len_chars().to_numpy() for t in (target, prediction)))
    return _distances("Levenshtein", target.to_list(), prediction.to_list())


def word_distances(distance: Distance, target: Words, prediction: Words) -> Array:
    """For each pair of texts, the fewest edits of words. Indel allows no substitutions."""
    _refuse_long("words", target.sizes, prediction.sizes)
    return _distances(distance, target.spelled(), prediction.spelled())


def _refuse_long(units: str, target: Array, prediction: Array) -> None:
    for role, lengths in (("target", target), ("prediction", prediction)):
        if (longest := lengths.max(initial=0)) > LONGEST:
            raise ModelcheckError(
                f"a {role} has {longest:,} {units}, and the limit for aligning two texts is "
                f"{LONGEST:,}. Split long texts into several rows."
            )


def _distances(distance: Distance, targets: list[str], predictions: list[str]) -> Array:
    try:
        import rapidfuzz
    except ModuleNotFoundError:
        raise ModelcheckError(
            "wer, cer and rouge_l need rapidfuzz, which is not installed. "
            'In modelcheck\'s folder, run: pip install ".[text]"'
        ) from None
    scorer = getattr(rapidfuzz.distance, distance).distance
    return rapidfuzz.process.cpdist(targets, predictions, scorer=scorer, dtype=np.int64)
