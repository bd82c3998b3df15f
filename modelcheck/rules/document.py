"""YAML to nodes. Built from the parser's events, so scalars stay as typed and limits bite early."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import yaml

from modelcheck.errors import ModelcheckError
from modelcheck.rules.nodes import Node

MAX_BYTES = 2_000_000  # also once aliases are expanded
MAX_DEPTH = 20
_LEAST_BYTES_PER_VALUE = 10  # so that a million tiny values are too many as well
_TOO_DEEP = f"a rule file may be nested at most {MAX_DEPTH} deep."

_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        why = getattr(error, "strerror", error)
        raise ModelcheckError(f"{path}: cannot read the rule file: {why}.") from None
    if len(content) > MAX_BYTES:
        raise ModelcheckError(
            f"{path}: a rule file may hold at most {MAX_BYTES:,} bytes. "
            "Split it, or if this is a table, give it as `data`."
        )
    return content


def parse_yaml(content: bytes, path: Path) -> Node:
    try:
        return _Builder(path, content.splitlines(), yaml.parse(content, _Loader)).document()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        if "nesting depth" in str(error.problem):  # the scanner reads ahead, to a limit of its own
            raise ModelcheckError(f"{path}:{line}: {_TOO_DEEP}") from None
        opened = error.context_mark.line + 1 if error.context_mark else line
        context = f" ({error.context} from line {opened})" if opened != line else ""
        raise ModelcheckError(
            f"{path}:{line}: this is not valid YAML: {error.problem}{context}. "
            + _remedy(content.decode(errors="replace").splitlines()[:line])
        ) from None
    except yaml.reader.ReaderError as error:
        line = content.count(b"\n", 0, error.position) + 1
        raise ModelcheckError(
            f"{path}:{line}: this is not UTF-8 text ({error.reason}). Save the rule file as UTF-8."
        ) from None


def _remedy(lines: list[str]) -> str:
    """For a fault in the last of these lines."""
    above, last = ["", "", *filter(None, (line.partition("#")[0].rstrip() for line in lines))][-2:]
    check = re.fullmatch(r" *- ([^:]*)", above)
    if check and re.search("[<>=≤≥]", check[1]) and re.match(r" +\w+:", last):
        return f"A check with options starts with `check:`, as in `- check: {check[1][:80]}`."
    return (
        "Indent with spaces, and put single quotes around a value that holds ': ' or starts "
        "with a symbol."
    )


@dataclass
class _Builder:
    path: Path
    lines: list[bytes]
    events: Iterator[Any]
    size: int = 0
    anchors: dict[str, tuple[object, int]] = field(default_factory=dict)  # a value and its size

    def document(self) -> Node:
        documents = (event for event in self.events if isinstance(event, yaml.DocumentStartEvent))
        if next(documents, None) is None:
            raise ModelcheckError(f"{self.path}:1: the rule file is empty. It needs `rules`.")
        root = self.node(next(self.events), depth=0)
        if second := next(documents, None):
            raise self.at(second).error("a rule file holds one YAML document. Remove this `---`.")
        return root

    def at(self, event: Any, value: object = None) -> Node:
        quoted = bool(getattr(event, "style", None))
        line = event.start_mark.line + 1
        return Node(value, str(self.path), line, base=self.path.parent, quoted=quoted)

    def node(self, event: Any, depth: int) -> Node:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise self.at(event).error(
                    f"the alias *{event.anchor!s:.60} names no value above. Quote it if it is text."
                )
            value, size = self.anchors[event.anchor]
            self.grow(size, event)
            return self.at(event, value)
        if event.tag is not None:
            raise self.at(event).error(
                "YAML tags are not read. Quote a value that starts with '!'."
            )
        if depth > MAX_DEPTH:
            raise self.at(event).error(_TOO_DEEP)
        before = self.size
        self.grow(max(len(getattr(event, "value", "")), _LEAST_BYTES_PER_VALUE), event)
        if isinstance(event, yaml.ScalarEvent):
            value = self.scalar(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = list(self.children(depth))
        else:
            value = _mapping(list(self.children(depth)))
        if event.anchor is not None:
            self.anchors[event.anchor] = value, self.size - before
        return self.at(event, value)

    def children(self, depth: int) -> Iterator[Node]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield self.node(event, depth + 1)

    def scalar(self, event: Any) -> object:
        # YAML joins an over-indented list item to the text above it, and a rule would vanish.
        if event.value and not event.style:
            first = event.start_mark.line + 1
            for number, line in enumerate(self.lines[first : event.end_mark.line + 1], first + 1):
                if line.lstrip().startswith(b"- "):
                    raise ModelcheckError(
                        f"{self.path}:{number}: this item is indented so far that it continues "
                        "the text above it. Line its '-' up with the others."
                    )
        return event.value

    def grow(self, size: int, event: Any) -> None:
        self.size += size
        if self.size > MAX_BYTES:
            raise self.at(event).error(
                f"the rule file is too large: with its aliases expanded, it may hold {MAX_BYTES:,} "
                f"bytes and {MAX_BYTES // _LEAST_BYTES_PER_VALUE:,} values. Split it."
            )


def _mapping(children: list[Node]) -> dict[str, Node]:
    entries: dict[str, Node] = {}
    for key, value in zip(children[::2], children[1::2], strict=True):
        if not isinstance(key.value, str):
            raise key.error("a key must be text. Quote a value that starts with '{' or '['.")
        if key.value in entries:
            first = entries[key.value].line
            raise key.error(f"the key {key.value[:60]!r} is repeated from line {first}. Keep one.")
        entries[key.value] = replace(value, line=key.line)
    if merged := entries.pop("<<", None):
        for defaults in merged.items or [merged]:
            if defaults.entries is None:
                raise merged.error("'<<' takes the alias of a mapping, such as `<<: *defaults`.")
            entries = defaults.entries | entries
    return entries
