"""A rule file, the files that it extends, and what a run lays over it become one set of keys."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from hashlib import sha256
from pathlib import Path

from modelcheck.errors import at
from modelcheck.rules.document import parse_yaml, read_bytes
from modelcheck.rules.keys import KEYS, long_baseline
from modelcheck.rules.nodes import Node
from modelcheck.rules.shapes import Shape, list_of, mapping_of, one_or_more

MAX_DEPTH = 10  # of a chain of `extends`
MAX_FILES = 100

Reader = Callable[[Path], bytes]
Keys = Mapping[str, Node]

# How many levels of a mapping are merged. Anything else, a table's long form too, is one value.
_LEVELS = {"columns": 1, "derive": 1, "contract": 2}
_NODE = Shape(lambda node: node, {})
_LISTS = {"rules": list_of(_NODE), "plugins": one_or_more(_NODE), "extends": one_or_more(_NODE)}


@dataclass(frozen=True)
class Merged:
    """The top-level keys, each with the place where it was written."""

    root: Node
    sha256: str | None  # of the rule file itself
    extended: tuple[tuple[Path, str], ...]  # each file that it extends, with its SHA-256


def merged(file: Path | None, overrides: Keys, read: Reader = read_bytes) -> Merged:
    """Read a rule file and those that it extends. `read` gives the bytes of a file."""
    root, digest, own = Node({}, "modelcheck"), None, {}
    if file is not None:
        content = read(file)
        root, digest = parse_yaml(content, file), sha256(content).hexdigest()
        own = _top_level(root)
    if overrides:
        own = _overlaid(own, _top_level(Node(overrides, "modelcheck")))
    parents = _Parents(read)
    parents.follow(own, [file] if file else [])
    keys = reduce(_extended, [*parents.layers, own])
    return Merged(replace(root, value=keys), digest, tuple(parents.digests.values()))


@dataclass
class _Parents:
    """The files that are extended, each once, and each after those that it extends itself."""

    read: Reader
    layers: list[dict[str, Node]] = field(default_factory=list)
    digests: dict[str, tuple[Path, str]] = field(default_factory=dict)  # by real path

    def follow(self, keys: dict[str, Node], chain: list[Path]) -> None:
        for name, node in KEYS["extends"].read(keys.pop("extends")) if "extends" in keys else ():
            if "://" in name:
                raise node.error("`extends` takes a file, not an address. Copy the file here.")
            file = _tidy(node.base / os.path.expanduser(name))  # noqa: PTH111, never raises
            real = os.path.realpath(file)
            if real in map(os.path.realpath, chain):
                circle = " extends ".join(map(str, [*chain, file]))
                raise node.error(f"the files extend each other in a circle: {circle}. Break it.")
            if real in self.digests:
                continue
            if len(chain) > MAX_DEPTH or len(self.digests) >= MAX_FILES:
                raise node.error(
                    f"`extends` may reach {MAX_DEPTH} files deep, and {MAX_FILES} files in all. "
                    "Join some of them."
                )
            with at(node.place):
                content = self.read(file)
            layer = _top_level(parse_yaml(content, file))
            self.follow(layer, [*chain, file])
            self.layers.append(layer)
            self.digests[real] = file, sha256(content).hexdigest()


def _tidy(path: Path) -> Path:
    """The path without `folder/..`, unless a link makes that another file."""
    short = os.path.normpath(path)
    return Path(short) if os.path.realpath(short) == os.path.realpath(path) else path


def _top_level(root: Node) -> dict[str, Node]:
    return _entries(root, "a mapping with keys such as 'data', 'columns', 'rules'")


def _entries(node: Node, wanted: str = "a mapping") -> dict[str, Node]:
    entries: dict[str, Node] = mapping_of(_NODE, wanted).read(node)
    return entries


def _extended(earlier: dict[str, Node], later: dict[str, Node]) -> dict[str, Node]:
    """As `_overlaid`, but a rule takes the place of earlier ones that have its name."""
    keys = _overlaid(earlier, later)
    if "rules" in earlier and "rules" in later:
        old, new = (_LISTS["rules"].read(layer["rules"]) for layer in (earlier, later))
        keys["rules"] = replace(later["rules"], value=_replacing(old, new))
    return keys


def _replacing(earlier: Iterable[Node], later: Iterable[Node]) -> list[Node]:
    by_name: dict[str, list[Node]] = {}
    for rule in later:
        by_name.setdefault(_name(rule), []).append(rule)
    replaced = by_name.keys() & set(map(_name, earlier)) - {""}
    rules = []
    for rule in earlier:
        rules += by_name.pop(_name(rule), []) if _name(rule) in replaced else [rule]
    return rules + [rule for rule in later if _name(rule) not in replaced]


def _name(rule: Node) -> str:
    name = (rule.entries or {}).get("name")
    return (name.text or "").strip() if name else ""


def _overlaid(earlier: dict[str, Node], later: dict[str, Node]) -> dict[str, Node]:
    """Lists of rules and of files add up, mappings merge, and otherwise the later value wins."""
    keys = earlier | later
    for key in (key for key in later if key in earlier):
        old, new = earlier[key], later[key]
        if key in _LISTS:
            keys[key] = replace(new, value=[*_LISTS[key].read(old), *_LISTS[key].read(new)])
        elif key in _LEVELS:
            keys[key] = _mapping(old, new, _LEVELS[key])
        elif key == "baseline":
            both = _overlaid(_entries(long_baseline(old)), _entries(long_baseline(new)))
            keys[key] = replace(new, value=both)
    return keys


def _mapping(earlier: Node, later: Node, levels: int) -> Node:
    if levels == 0:
        return later
    old, new = ({} if node.entries == {} else _entries(node) for node in (earlier, later))
    shared = {key: _mapping(old[key], new[key], levels - 1) for key in new if key in old}
    return replace(later, value=old | new | shared)
