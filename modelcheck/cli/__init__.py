"""The door from the command line."""

import sys
from collections.abc import Sequence

import click

from modelcheck import gate
from modelcheck.cli.check import check, explain
from modelcheck.cli.terminal import complain
from modelcheck.cli.tools import history, init, lint, metrics, schema
from modelcheck.version import __version__


@click.group(
    commands=[check, explain, init, lint, history, metrics, schema],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, message="%(prog)s %(version)s")
def modelcheck() -> None:
    """A quality gate for machine-learning predictions: nothing passes that was not checked."""


def main(arguments: Sequence[str] | None = None) -> None:
    """Whatever goes wrong is exit 2, since 1 says that the model missed a rule."""
    try:
        sys.exit(modelcheck.main(arguments, "modelcheck", standalone_mode=False) or 0)
    except SystemExit:
        raise
    except click.ClickException as error:
        error.show()
    except click.Abort:
        complain("interrupted.")
    except BaseException as error:
        complain(gate.message(error))
    sys.exit(2)
