"""Options that several commands share, and how they become keys of a rule file."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from modelcheck.errors import ModelcheckError, some
from modelcheck.rules.load import Overrides
from modelcheck.rules.nodes import Node
from modelcheck.rules.options import as_keys

Command = TypeVar("Command", bound=Callable[..., Any])


class _Path(click.Path):
    """An empty path, as from a variable that is not set, would mean the current folder."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value == "" and not (ctx and ctx.resilient_parsing):
            self.fail("the path is empty.", param, ctx)
        return super().convert(value, param, ctx)


PATH = _Path(path_type=Path, readable=False)  # a fault in the file is reported by its reader
PLACE = _Path(readable=False)  # a path or an address, which stays text


def single(name: str, metavar: str, help: str, **more: Any) -> Callable[[Command], Command]:
    """An option of one value. It keeps all that are typed, so that a second can be refused."""
    return click.option(name, metavar=metavar, help=help, multiple=True, **more)


columns = click.option(
    "--column",
    "columns",
    metavar="ROLE=NAME",
    multiple=True,
    help="The column for a role, such as target=is_fraud.",
)
positive: Callable[[Any], Any] = single("--positive", "LABEL", "The positive label.")
plugins = click.option(
    "--plugin", "plugins", metavar="FILE", multiple=True, help="A file or module of evaluators."
)


def formats(*names: str) -> Callable[[Command], Command]:
    return click.option(
        "--format", type=click.Choice(names), default=names[0], help="What is printed."
    )


def overrides(rules: Sequence[str], columns: Sequence[str], **keys: Sequence[str]) -> Overrides:
    nodes = as_keys(keys)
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
