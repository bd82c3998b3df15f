"""A history, and the ways to show or save it."""

import json
from os import PathLike
from pathlib import Path

from modelcheck.errors import ModelcheckError
from modelcheck.history import views
from modelcheck.history.runs import Runs
from modelcheck.reports import files

FORMAT_BY_ENDING = {".html": "html", ".json": "json"}


class History(Runs):
    def render(self, format: str = "text") -> str:
        if format == "json":
            return json.dumps(self.to_dict()) + "\n"
        if format not in ("text", "html"):
            raise ModelcheckError(f"A history has no format {format!r}. Use text, json or html.")
        return views.text(self) if format == "text" else views.page(self)

    def write(self, path: str | PathLike[str]) -> None:
        """Replace the file in one step. Its ending gives the format."""
        path = Path(path)
        if (format := FORMAT_BY_ENDING.get(path.suffix.lower())) is None:
            raise ModelcheckError(f"{path}: a history's report ends in .html or .json.")
        files.check_writable(path, [self.path])
        files.replace(path, self.render(format))
