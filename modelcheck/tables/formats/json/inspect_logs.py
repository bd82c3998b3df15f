"""The logs of Inspect, the framework for evaluating language models. Each sample is a row."""

from typing import Any
from zipfile import ZipFile

from modelcheck.errors import ModelcheckError
from modelcheck.tables.formats.file import File
from modelcheck.tables.formats.json.parsers import parse


def read_eval(name: str, file: File) -> dict[str, Any]:
    """An `.eval` archive as the document that Inspect would write as JSON."""
    from modelcheck.tables.formats.archives import read_member, refuse_large_members

    with file.open() as stream, ZipFile(stream) as archive:
        # A sample that was run again is appended under its old name, and the last one counts.
        members = {member.filename: member for member in archive.infolist()}
        refuse_large_members(name, file.size, members.values())

        def document(member: str) -> Any:
            return parse(read_member(archive, members[member]).decode())

        if "header.json" not in members:
            if "_journal/start.json" not in members:
                raise ModelcheckError(f"{name}: this archive is not an Inspect log.")
            raise _unfinished(name, "started")
        samples = [key for key in members if key.startswith("samples/") and key.endswith(".json")]
        return {**document("header.json"), "samples": list(map(document, samples))}


def is_log(document: Any) -> bool:
    """Whether a JSON document is one of Inspect's logs."""
    if not isinstance(document, dict) or not isinstance(document.get("eval"), dict):
        return False
    return "status" in document and "task" in document["eval"]


def refuse_incomplete(name: str, log: dict[str, Any]) -> None:
    """A run that stopped early leaves a log of the samples that it got through."""
    if log["status"] != "success":
        raise _unfinished(name, log["status"])
    if log.get("invalidated"):
        raise ModelcheckError(f"{name}: the log has invalidated samples. Run them again.")
    logged = len(log.get("samples") or ())
    completed = (log.get("results") or {}).get("completed_samples") or 0
    if logged < completed:
        raise ModelcheckError(
            f"{name}: the log holds {logged:,} of the {completed:,} samples that were run. "
            "Run Inspect without --no-log-samples."
        )


def without_errored_output(log: dict[str, Any]) -> dict[str, Any]:
    """Inspect gives a sample that errored an empty completion, which would pass for an answer."""
    samples = [
        sample | {"output": None} if sample.get("error") else sample
        for sample in log.get("samples") or ()
    ]
    return log | {"samples": samples}


def _unfinished(name: str, status: object) -> ModelcheckError:
    return ModelcheckError(
        f"{name}: the Inspect run did not finish: its status is {str(status)[:60]!r}. "
        "Finish it with `inspect eval-retry`."
    )
