"""`--notify`: a short message, sent through Apprise. Its addresses are secrets, and never shown."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from modelcheck.errors import ModelcheckError, counted
from modelcheck.history.alerts import Alert, of_run, untold
from modelcheck.reports.run import WHOLE_RUN, RunReport
from modelcheck.reports.wording import one_line

if TYPE_CHECKING:
    from apprise import Apprise

MOST_ALERTS = 10
# What a chat service reads as a mention or a link: @name, <!channel>, <@id> and [text](address).
_ACTIVE = re.compile(r"@|<(?![ =])|(?<=\])\(")
_MAIL_ADDRESS = re.compile(r"[\w.+-]+@(?!(everyone|here|channel|all)\b)[\w-]+(\.[\w-]+)+")
_FULL_WIDTH = 0xFEE0  # from an ASCII sign to its full-width twin, which looks alike and is inert


def send(
    addresses: Sequence[str], report: RunReport, history: str | None, keys: Sequence[str] | None
) -> None:
    """`keys` are those of the report's suites in the history, if the run was added to one."""
    services = _services(addresses)  # even with no news, so that a bad address is found early
    if history is None or keys is None:
        _send(services, of_run(report), "")
        return
    # A fault of the run as a whole belongs to no suite that could recover, so each one is told.
    faults = tuple(suite for suite in report.suites if suite.name == WHOLE_RUN and not suite.suite)
    own = [key for key, suite in zip(keys, report.suites, strict=False) if suite not in faults]
    with untold(history, own) as news:
        news = of_run(RunReport(faults, report.time)) + news
        _send(services, news, " The next run will send it.")


def _services(addresses: Sequence[str]) -> "Apprise":
    try:
        from apprise import Apprise
    except ModuleNotFoundError:
        raise ModelcheckError(
            "--notify needs Apprise, which is not installed. "
            'In modelcheck\'s folder, run: pip install ".[notify]"'
        ) from None
    services = Apprise()
    for number, address in enumerate(addresses, 1):
        if not services.add(address):
            raise ModelcheckError(
                f"--notify: Apprise does not know address {number}, which is not shown because it "
                "may hold a token. Write it as in Apprise's manual, such as slack://TOKEN/CHANNEL."
            )
    return services


def _send(services: "Apprise", alerts: Sequence[Alert], sequel: str) -> None:
    if not alerts:
        return
    title, body = message(alerts)
    kind = "success" if all(alert.recovered for alert in alerts) else "failure"
    if not services.notify(body, title, notify_type=kind, body_format="text"):
        raise ModelcheckError(
            f"--notify: the message could not be sent.{sequel} "
            "To see why, try the address with `apprise -vv -b test ADDRESS`."
        )


def message(alerts: Sequence[Alert]) -> tuple[str, str]:
    """The title and the body. Failures come first."""
    recovered = sum(alert.recovered for alert in alerts)
    counts = {"failing": len(alerts) - recovered, "recovered": recovered}
    suites = list(dict.fromkeys(alert.suite for alert in alerts))
    subject = one_line(suites[0], 80) if len(suites) == 1 else counted(len(suites), "suite")
    tally = ", ".join(f"{count:,} {word}" for word, count in counts.items() if count)
    ordered = sorted(alerts, key=lambda alert: alert.recovered)
    blocks = [_block(alert) for alert in ordered[:MOST_ALERTS]]
    if len(alerts) > MOST_ALERTS:
        blocks.append(f"... and {len(alerts) - MOST_ALERTS:,} more")
    return _inert(f"modelcheck: {subject}: {tally}"), "\n\n".join(blocks)


def _block(alert: Alert) -> str:
    what = ": ".join(filter(None, [alert.suite, alert.facts.title or "could not be checked"]))
    lines = [f"{'RECOVERED' if alert.recovered else 'FAILING'} {what}", alert.finding, alert.state]
    lines = [_inert(one_line(line, 300)) for line in lines]
    if owner := alert.facts.owner:
        lines.append(f"owner: {owner if _MAIL_ADDRESS.fullmatch(owner) else _inert(owner)}")
    return "\n".join(lines)


def _inert(text: str) -> str:
    return _ACTIVE.sub(lambda sign: chr(ord(sign[0]) + _FULL_WIDTH), text)
