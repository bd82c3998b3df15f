"""One table from the files that a path names."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from urllib.parse import unquote

import polars as pl

from modelcheck.errors import ModelcheckError, counted
from modelcheck.tables.formats.choice import scan_file
from modelcheck.tables.formats.file import File
from modelcheck.tables.formats.options import ReadOptions
from modelcheck.tables.formats.scans import Scan, gather
from modelcheck.tables.header import folded
from modelcheck.tables.raw import Raw, Selection
from modelcheck.tables.sources.jobs import Job
from modelcheck.tables.sources.lakes import refuse_inside_lake
from modelcheck.tables.sources.secrets import guarded, hide, printable
from modelcheck.tables.sources.store import Store


@dataclass(frozen=True)
class Reader:
    """Reads one source's files. Whenever a fault shows, its message names the file at fault."""

    name: str
    options: ReadOptions
    wanted: frozenset[str]
    secrets: Sequence[str]

    def read_pipe(self, file: File) -> Raw:
        """The table in bytes that are held already."""
        return gather(self.name, [self._scan(file, lambda: True)], self.options.decimal)

    def read_store(self, store: Store) -> Raw:
        """The table in the files that the store's path names."""
        listing = store.find()
        refuse_inside_lake(store, listing.paths, self.name)
        job = Job(store, listing)
        job.refuse_unfinished(self.name)
        depth = len(listing.root.parts)

        def opened(path: PurePath) -> tuple[str, Scan] | None:
            state = store.state(path)
            file = store.file(path, None if listing.is_one_file else PurePath(*path.parts[depth:]))
            if job.is_empty_part(path, file.size):
                return None
            return self._scan(file, lambda: store.state(path, again=True) == state)

        scans = [scan for scan in store.map(opened, listing.paths) if scan]
        if not scans:
            raise ModelcheckError(f"{self.name}: every part is empty, so there are no rows.")
        raw = gather(self.name, scans, self.options.decimal)
        if empty := len(listing.paths) - len(scans):
            return replace(raw, notes=(*raw.notes, f"{counted(empty, 'empty part')} passed over"))
        return raw

    def _scan(self, file: File, is_unchanged: Callable[[], bool]) -> tuple[str, Scan]:
        name = (
            f"{hide(str(file.inside), *self.secrets)} in {self.name}" if file.inside else self.name
        )

        def refuse_change() -> None:
            if not is_unchanged():
                raise ModelcheckError(
                    f"{name}: the file changed while it was being checked. Run the check again "
                    "when it is complete, or check a copy."
                )

        with guarded(name, *self.secrets):
            scan = scan_file(name, file, self.options, self.wanted)

        def frames(selection: Selection) -> Iterator[pl.DataFrame]:
            is_read = not (selection.spans and scan.counted)  # Else its footer may have sufficed.
            with guarded(name, *self.secrets):
                try:
                    for number, frame in enumerate(scan.frames(selection)):
                        if selection.streamed and not number:  # It may differ from the last pass.
                            refuse_change()
                        is_read = True
                        yield frame
                except Exception:
                    refuse_change()  # A change explains a fault better than the fault's own words.
                    raise
                if is_read:
                    refuse_change()

        stored = set(map(folded, scan.header))
        partitions = _partitions(file.inside) if file.inside else {}
        constants = {key: value for key, value in partitions.items() if folded(key) not in stored}
        return name, replace(scan, frames=frames, constants=constants)


def _partitions(inside: PurePath) -> dict[str, str | None]:
    """Hive's folders, such as `country=DE`, as text: `007` stays what it is."""
    pairs = (folder.partition("=") for folder in inside.parts[:-1])
    return {
        _decoded(key): None if value == "__HIVE_DEFAULT_PARTITION__" else _decoded(value)
        for key, equals, value in pairs
        if equals
    }


def _decoded(text: str) -> str:
    return printable(unquote(text, errors="surrogateescape"))
