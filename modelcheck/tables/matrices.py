"""A frame that is given as a matrix is read by position, so its names must not say otherwise."""

import re
from collections.abc import Iterator, Mapping, Sequence

from modelcheck.errors import some
from modelcheck.tables.header import folded
from modelcheck.tables.raw import Raw
from modelcheck.tables.table import Need, Side


def misnamed_matrices(
    raws: Mapping[Side, Raw],
    columns: Mapping[Side, Mapping[Need, str]],
    labels: Sequence[str] | None,
) -> Iterator[tuple[Need, str]]:
    """Each need whose frame has its columns in another order than `labels`, or another frame."""
    frames = [(repr(key), names) for raw in raws.values() for key, names in raw.matrices.items()]
    for side, raw in raws.items():
        for need, column in columns[side].items():
            if (names := raw.matrices.get(column)) is None:
                continue
            positions = ("the labels", tuple(map(str, range(len(names)))))
            for owner, order in [("`labels`", labels)] if labels else [positions, *frames]:
                if _disagree(_stems(names), _stems(order)):
                    fault = (
                        f"{raw.name}: the columns of {column!r} are {some(names)}, but the order "
                        f"of {owner} is {some(order)}. Put them in one order, or give "
                        "`.to_numpy()` to pair them by position."
                    )
                    yield need, fault
                    break


def _stems(names: Sequence[str]) -> list[str]:
    """What tells the names apart: `p_cat` and `p_dog` stand for cat and dog."""
    words = [re.findall(r"-?\d+(?:\.\d+)?|[^\W\d_]+", folded(name)) for name in names]
    shared = set(words[0]).intersection(*words) if len(words) > 1 else set()
    return [
        " ".join(word.removesuffix(".0") for word in own if word not in shared) for own in words
    ]


def _disagree(names: list[str], order: list[str]) -> bool:
    """Whether one of the names stands at another place in the order."""
    if len(names) != len(order):
        return False
    numberings = [list(map(str, range(first, first + len(names)))) for first in (0, 1)]
    if (names in numberings or order in numberings) and set(names) != set(order):
        return False  # Columns that are merely numbered, from 0 or from 1, name no label.
    known = set(order)
    return any(name != own and name in known for name, own in zip(names, order, strict=True))
