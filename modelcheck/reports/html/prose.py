"""Descriptions and messages, whose backticks mark code."""

import re

from markupsafe import Markup

CODE_SPAN = re.compile(r"(?<!`)`([^`\s](?:[^`\n]*[^`\s])?)`(?!`)")


def with_code(text: str) -> Markup:
    """The text, escaped, with what stands between backticks set as code."""
    return Markup().join(
        Markup("<code>{}</code>").format(piece) if index % 2 else piece
        for index, piece in enumerate(CODE_SPAN.split(text))
    )
