"""The forms that a value can take. Each has its reader and its JSON Schema side by side."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from modelcheck.errors import ModelcheckError, did_you_mean, some
from modelcheck.rules import scalars
from modelcheck.rules.nodes import Node

Schema = dict[str, Any]

MAX_ITEMS = 50_000  # of a list, such as the rules or the labels

# An editor reads `010` as a number and `true` as a boolean, where the loader sees text.
ANY_SCALAR: Schema = {"type": ["string", "number", "boolean"], "minLength": 1}


@dataclass(frozen=True)
class Shape:
    read: Callable[[Node], Any]
    schema: Schema

    def about(self, description: str) -> "Shape":
        return replace(self, schema={"description": description, **self.schema})

    def then(self, build: Callable[[Any], Any]) -> "Shape":
        """The same form, with its value passed through `build`, which may refuse it."""

        def read(node: Node) -> Any:
            value = self.read(node)
            try:
                return build(value)
            except ModelcheckError as error:
                # Outside a file, the place already names the key.
                raise node.error(f"in {node.key}, {error}" if node.line else str(error)) from None

        return replace(self, read=read)


def _mismatch(node: Node, wanted: str) -> ModelcheckError:
    if node.text is not None and not node.text.strip():
        return node.error(f"{node.key} has no value. Give it {wanted}, or leave it out.")
    return node.error(f"{node.key} must be {wanted}.")


def _read_text(node: Node) -> str:
    text = node.text
    if text is None or not text.strip():
        raise _mismatch(node, "a single value")
    return text.strip()


TEXT = Shape(_read_text, ANY_SCALAR)


def scalar(parse: Callable[[str], Any], schema: Schema) -> Shape:
    return Shape(_read_text, schema).then(parse)


def numeric(**bounds: float) -> Schema:
    """The schema of a number, which an editor sees as text if it is written with %."""
    return {"type": ["number", "string"], "pattern": f"^{scalars.NUMBER} *%?$", **bounds}


SHARE = scalar(scalars.share, numeric(minimum=0, maximum=1))
BOOLEAN = scalar(scalars.boolean, {"type": "boolean"})


def distinct(values: tuple[str, ...]) -> tuple[str, ...]:
    """The values, unless one of them is repeated."""
    if repeated := [value for value, times in Counter(values).items() if times > 1]:
        raise ModelcheckError(f"{some(repeated[:1])} is given twice. Keep one.")
    return values


def choice(words: Sequence[str]) -> Shape:
    def parse(text: str) -> str:
        if text not in words:
            raise ModelcheckError(
                f"{some([text])} is not one of {', '.join(words)}.{did_you_mean(text, words)}"
            )
        return text

    return scalar(parse, {"enum": list(words)})


def or_none(shape: Shape) -> Shape:
    """For an option that a rule can turn off."""

    def read(node: Node) -> Any:
        is_none = node.value is None or node.text in ("none", "None")
        return None if is_none else shape.read(node)

    return Shape(read, {"anyOf": [shape.schema, {"enum": ["none", "None"]}]})


def list_of(item: Shape, may_be_empty: bool = False) -> Shape:
    def read(node: Node) -> tuple[Any, ...]:
        items = node.items
        if items and len(items) > MAX_ITEMS:
            raise node.error(f"{node.key} may hold at most {MAX_ITEMS:,} items.")
        if items is None:
            raise _mismatch(node, "a list")
        if not items and not may_be_empty:
            raise node.error(f"{node.key} is an empty list. It needs at least one item.")
        return tuple(map(item.read, items))

    return Shape(
        read, {"type": "array", "items": item.schema, "minItems": 0 if may_be_empty else 1}
    )


def _entries(node: Node, wanted: str) -> dict[str, Node]:
    entries = node.entries
    if entries is None:
        raise _mismatch(node, wanted)
    if not entries:
        raise node.error(f"{node.key} is empty. Give it {wanted}.")
    return entries


def mapping_of(value: Shape, wanted: str) -> Shape:
    """A mapping whose keys the user chooses."""

    def read(node: Node) -> dict[str, Any]:
        values = {}
        for key, child in _entries(node, wanted).items():
            if not key.strip() or key.strip() in values:
                raise child.error(f"the key {some([key])} is blank or repeated. Name each once.")
            values[key.strip()] = value.read(child)
        return values

    return Shape(read, {"type": "object", "additionalProperties": value.schema, "minProperties": 1})


def record(keys: Mapping[str, Shape], required: Sequence[str] = ()) -> Shape:
    """A mapping with these keys and no others."""
    wanted = f"a mapping with keys such as {some(required or list(keys)[:3])}"

    def read(node: Node) -> dict[str, Any]:
        entries = _entries(node, wanted)
        for key, child in entries.items():
            if key not in keys:
                remedy = did_you_mean(key, keys) or f" The keys here are {', '.join(keys)}."
                raise child.error(f"unknown key {some([key])}.{remedy}")
        for key in required:
            if key not in entries:
                raise node.error(f"{node.key} needs the key {key!r}.")
        return {key: keys[key].read(child) for key, child in entries.items()}

    properties = {key: shape.schema for key, shape in keys.items()}
    schema = {"type": "object", "properties": properties, "additionalProperties": False}
    return Shape(
        read, schema | ({"required": list(required)} if required else {"minProperties": 1})
    )


def short_or_long(short: Shape, long: Shape, form: Literal["entries", "items"]) -> Shape:
    """`long` for a mapping or a list, as `form` says, and `short` for anything else."""

    def read(node: Node) -> Any:
        return (short if getattr(node, form) is None else long).read(node)

    return Shape(read, {"anyOf": [short.schema, long.schema]})


def one_or_more(item: Shape) -> Shape:
    return short_or_long(item.then(lambda value: (value,)), list_of(item), "items")


def located(shape: Shape) -> Shape:
    """The value with its node, for faults that show only once the whole file is known."""
    return replace(shape, read=lambda node: (shape.read(node), node))
