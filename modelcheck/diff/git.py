"""Files as they were at a commit. git gets its arguments as a list, never through a shell."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from modelcheck.errors import ModelcheckError, some
from modelcheck.rules.document import MAX_BYTES, read_bytes

_LINK, _SUBMODULE = b"120000", b"160000"  # git's modes


@dataclass(frozen=True)
class Revision:
    """One commit of one repository. Paths are given as for the working tree."""

    root: Path
    commit: str
    ref: str  # as it was typed

    @classmethod
    def holding(cls, path: Path, ref: str) -> "Revision":
        """The commit that `ref` names in the repository where `path` is, or was."""
        whole = path.absolute()
        folder = next(folder for folder in [whole, *whole.parents] if folder.is_dir())
        found = _git(folder, "rev-parse", "--show-toplevel")
        if found.returncode:
            raise ModelcheckError(
                f"--since needs {path} to be in a git repository. {_said(found)}\n"
                "Outside one, compare two files: modelcheck diff OLD NEW."
            )
        root = Path(os.fsdecode(found.stdout.removesuffix(b"\n")))
        named = _git(root, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
        if named.returncode or named.stdout.startswith(b"^"):
            raise ModelcheckError(
                f"--since: git knows no commit {some([ref])} in {root}. Check the name; "
                "a shallow clone, as in CI, must fetch it first."
            )
        return cls(root, named.stdout.decode().strip(), ref)

    def read(self, path: Path) -> bytes:
        """A file's content. One outside the repository has no other version than today's."""
        if self._inside(path) is None:
            return read_bytes(path)
        holder, found = self._find(path)
        if found is None or found[1] != "blob":
            raise ModelcheckError(f"{path}: git has no such file. Was it committed?")
        if int(found[2]) > MAX_BYTES:
            raise ModelcheckError(f"{path}: a rule file may hold at most {MAX_BYTES:,} bytes.")
        return holder._output("cat-file", "blob", found[0])

    def files_in(self, path: Path, above: frozenset[str] = frozenset()) -> list[Path]:
        """The files at or under a path, through links and submodules."""
        holder, found = self._find(path)
        if found is None or found[0] in above:
            return []
        if found[1] == "blob":
            return [path]
        files = []
        for entry in holder._output("ls-tree", "-r", "-z", found[0]).split(b"\0")[:-1]:
            file = path / os.fsdecode(entry.partition(b"\t")[2])
            is_plain = not entry.startswith((_LINK, _SUBMODULE))
            files += [file] if is_plain else self.files_in(file, above | {found[0]})
        return files

    def _inside(self, path: Path) -> Path | None:
        """The path from the root. Links count only as far as they lead to the repository."""
        whole = Path(os.path.abspath(path))  # noqa: PTH100, links stay
        for folder in [*reversed(whole.parents), whole]:
            if (real := Path(os.path.realpath(folder))).is_relative_to(self.root):
                return real.relative_to(self.root) / whole.relative_to(folder)
        return None

    def _find(self, path: Path) -> tuple["Revision", list[str] | None]:
        """The repository that held a path, and the id, type and size of what was there."""
        inside = self._inside(path)
        if inside is None or "\n" in str(inside):
            raise ModelcheckError(f"{path}: git cannot say what was here at {self.ref}.")
        for folder in [*reversed(inside.parents), inside][1:]:
            if (self.root / folder / ".git").exists():
                entry = self._output("ls-tree", self.commit, "--", folder.as_posix()).split()
                if entry and entry[0] == _SUBMODULE:
                    submodule = Revision(self.root / folder, entry[2].decode(), self.ref)
                    submodule._output("cat-file", "-e", submodule.commit)
                    return submodule._find(path)
        asked = os.fsencode(f"{self.commit}:{'/'.join(inside.parts)}\n")
        answer = self._output("cat-file", "--batch-check", "--follow-symlinks", given=asked)
        if answer.startswith(b"symlink "):
            raise ModelcheckError(
                f"{path}: at {self.ref} this was a link that led out of the repository, "
                "so git cannot say what it held. Compare two files instead."
            )
        found = re.fullmatch(rb"(\w+) (blob|tree) (\d+)\n", answer)
        return self, [word.decode() for word in found.groups()] if found else None

    def _output(self, *arguments: str, given: bytes = b"") -> bytes:
        run = _git(self.root, *arguments, given=given)
        if run.returncode:
            raise ModelcheckError(f"{self.root}: git cannot read {self.commit}. {_said(run)}")
        return run.stdout


def _git(folder: Path, *arguments: str, given: bytes = b"") -> "subprocess.CompletedProcess[bytes]":
    try:
        return subprocess.run(["git", *arguments], cwd=folder, input=given, capture_output=True)
    except OSError as error:
        raise ModelcheckError(
            f"--since needs git, which cannot be run: {error.strerror}."
        ) from None


def _said(run: "subprocess.CompletedProcess[bytes]") -> str:
    said = run.stderr.decode(errors="replace").partition("\n")[0]
    return said and f"git says: {said}"
