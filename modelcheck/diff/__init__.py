"""What a change to rule files does to the gate.

`changes_between` compares two files, `changes_since` compares files with their state at a git ref,
and `render` words the result. If no change is `looser` or `changed`, every table that closed the
old gate closes the new one. No table is read, and no plugin's code is run.
"""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from modelcheck.diff.changes import Change
from modelcheck.diff.git import Revision
from modelcheck.diff.render import render
from modelcheck.diff.suites import compare_suites
from modelcheck.diff.versions import read_version
from modelcheck.errors import ModelcheckError, at, counted
from modelcheck.rules import ENDINGS
from modelcheck.rules.document import read_bytes
from modelcheck.tables.sources.folders import files_in

__all__ = ["Change", "changes_between", "changes_since", "render"]


def changes_between(old: Path, new: Path) -> list[Change]:
    """The changes that lead from one rule file to another."""
    for path in (old, new):
        if path.is_dir():
            raise ModelcheckError(f"{path} is a folder. Give two files, or use --since GIT_REF.")
    return compare_suites(read_version(old, read_bytes), read_version(new, read_bytes))


def changes_since(ref: str, paths: Sequence[Path]) -> list[Change]:
    """The changes to rule files, or to folders of them, since a git commit, branch or tag."""
    changes = (change for path in paths for change in _since(Revision.holding(path, ref), path))
    return list(dict.fromkeys(changes))


def _since(revision: Revision, path: Path) -> Iterator[Change]:
    def rule_files(found: list[Path]) -> set[Path]:
        return {file for file in found if file == path or file.name.endswith(ENDINGS)}

    try:
        new_files = rule_files(files_in(path) if os.path.lexists(path) else [])
    except OSError as error:
        raise ModelcheckError(f"{error.filename}: cannot be searched: {error.strerror}.") from None
    old_files = rule_files(revision.files_in(path))
    if not old_files and not new_files:
        raise ModelcheckError(
            f"{path}: there is no rule file here, now or at {revision.ref}. "
            f"A folder is searched for *{' and *'.join(ENDINGS)}."
        )
    for file in sorted(old_files | new_files):
        if file not in new_files:
            yield Change("looser", "file", None, "removed", place=str(file))
            continue
        new = read_version(file, read_bytes)
        if file not in old_files:
            added = f"added, with {counted(len(new.suite.rules), 'rule')}"
            yield Change("tighter", "file", None, added, place=str(file))
            continue
        with at(f"at {revision.ref}"):
            old = read_version(file, revision.read)
        yield from compare_suites(old, new)
