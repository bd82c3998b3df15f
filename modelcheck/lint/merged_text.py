"""A rule file and those that it extends, as one YAML text that says where each line came from."""

from collections.abc import Iterator
from pathlib import Path

import yaml

from modelcheck.rules.merge import merged
from modelcheck.rules.nodes import Node
from modelcheck.tables.sources.secrets import hide

# The keys whose parts can come from several files.
_MERGING = ("columns", "baseline", "derive", "contract", "plugins", "rules")
_UNLIMITED = 1 << 30


def merged_text(file: Path) -> str:
    """The keys that hold for a rule file, once `extends` has been followed."""
    source = merged(file, {})
    files = [*source.extended, (file, source.sha256)]
    lines = [f"# {path}  SHA-256 {digest}" for path, digest in files]
    if source.extended:
        lines.append("# A path is relative to the file that is named beside it.")
    keys = source.root.entries or {}
    for key in sorted(keys, key=lambda key: key == "rules"):
        node = keys[key]
        if key in _MERGING and node.entries:
            lines += [f"{key}:", *(_line("  ", part, name) for name, part in node.entries.items())]
        elif key in _MERGING and node.items:
            lines += [f"{key}:", *(_line("  - ", part) for part in node.items)]
        else:
            lines.append(_line("", node, key))
    return "\n".join(lines)


def _line(indent: str, node: Node, key: str | None = None) -> str:
    name = "" if key is None else f"{_flow(Node(key, node.origin))}: "
    return f"{indent}{name}{_flow(node)}  # {node.place}"


def _flow(node: Node) -> str:
    """A value on one line. It is written as the one item of a list, which ends no document."""
    events = [
        yaml.StreamStartEvent(),
        yaml.DocumentStartEvent(),
        *_events(Node([node], node.origin)),
        yaml.DocumentEndEvent(),
        yaml.StreamEndEvent(),
    ]
    return str(yaml.emit(events, width=_UNLIMITED, allow_unicode=True)).strip()[1:-1]


def _events(node: Node) -> Iterator[yaml.Event]:
    if (entries := node.entries) is not None:
        yield yaml.MappingStartEvent(None, None, True, flow_style=True)
        for key, child in entries.items():
            yield from (*_events(Node(key, node.origin)), *_events(child))
        yield yaml.MappingEndEvent()
    elif (items := node.items) is not None:
        yield yaml.SequenceStartEvent(None, None, True, flow_style=True)
        yield from (event for item in items for event in _events(item))
        yield yaml.SequenceEndEvent()
    else:
        text = str(node.text)
        style = '"' if node.quoted or "\n" in text else None
        yield yaml.ScalarEvent(None, None, (True, True), hide(text, text), style=style)
