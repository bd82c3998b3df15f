"""Options that several commands share, and how they become keys of a rule file."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from modelcheck.errors import ModelcheckError, some
from modelcheck.rules.load import Overrides
from modelcheck.rules.nodes import Node

Command = TypeVar("Command", bound=Callable[..., Any])

PATH = click.Path(path_type=Path, readable=False)  # a fault in the file is reported by its reader

columns = click.option(
    "--column",
    "columns",
    metavar="ROLE=NAME",
    multiple=True,
    help="The column for a role, such as target=is_fraud.",
)
positive = click.option("--positive", metavar="LABEL", help="The positive label.")
plugins = click.option(
    "--plugin", "plugins", metavar="FILE", multiple=True, help="A file or module of evaluators."
)


def formats(*names: str) -> Callable[[Command], Command]:
    return click.option(
        "--format", type=click.Choice(names), default=names[0], help="What is printed."
    )


def overrides(rules: Sequence[str], columns: Sequence[str], **keys: str | None) -> Overrides:
    nodes = {key: Node(text, f"--{key}") for key, text in keys.items() if text is not None}
    if rules:
        nodes["rules"] = Node([Node(rule, "--rule") for rule in rules], "--rule")
    if columns:
        nodes["columns"] = Node(_roles(columns), "--column")
    return nodes


def _roles(pairs: Sequence[str]) -> dict[str, Node]:
    roles = {}
    for pair in pairs:
        role, equals, name = (part.strip() for part in pair.partition("="))
        if not equals:
            raise ModelcheckError(
                f"--column: write {some([pair])} as ROLE=NAME, like target=label."
            )
        if role in roles:
            raise ModelcheckError(f"--column: the role {some([role])} is given twice. Keep one.")
        roles[role] = Node(name, "--column")
    return roles
