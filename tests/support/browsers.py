"""Debian's Chromium and Firefox behind one interface: open a file, run a script, print it."""

import json
import shutil
import subprocess
from base64 import b64decode
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from playwright.sync_api import sync_playwright
from websockets.sync.client import connect

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
OFFLINE = {
    "app.shield.optoutstudies.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "network.dns.disabled": True,
    "nimbus.rollouts.enabled": False,
}
LISTENING = "WebDriver BiDi listening on "


def program(*names):
    path = next(filter(None, map(shutil.which, names)), None)
    return path or pytest.skip(f"there is no {names[0]} on PATH to open the pages in")


@contextmanager
def chromium():
    """Playwright's browser."""
    path = program("chromium", "chromium-browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report. Afterwards it must have logged nothing and asked for nothing."""
    noise, path = [], tmp_path / "report.html"

    def opened(shown, **options):
        shown.write(path)
        page = browser.new_page(**options)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: noise.append(what))
        page.on("request", lambda asked: asked.url == path.as_uri() or noise.append(asked))
        page.goto(path.as_uri())
        return page

    yield opened
    for context in browser.contexts:
        context.close()
    assert noise == []


class ChromiumTab:
    def __init__(self, page):
        self.page = page

    def open(self, path):
        self.page.goto(path.as_uri())

    def resize(self, width):
        self.page.set_viewport_size({"width": width, "height": 800})

    def evaluate(self, expression):
        return self.page.evaluate(expression)

    def pdf(self):
        return self.page.pdf(format="A4")


class FirefoxTab:
    """Playwright drives only its own build of Firefox, so this speaks WebDriver BiDi."""

    def __init__(self, socket):
        self.socket = socket
        self.call("session.new", capabilities={})
        self.context = self.call("browsingContext.create", type="tab")["context"]

    def call(self, method, **params):
        self.socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        answer = json.loads(self.socket.recv(timeout=300))
        assert answer["type"] == "success", answer
        return answer["result"]

    def open(self, path):
        url = path.as_uri()
        self.call("browsingContext.navigate", context=self.context, url=url, wait="complete")

    def resize(self, width):
        viewport = {"width": width, "height": 800}
        self.call("browsingContext.setViewport", context=self.context, viewport=viewport)

    def evaluate(self, expression):
        answer = self.call(
            "script.evaluate",
            expression=f"JSON.stringify(({expression}) ?? null)",
            target={"context": self.context},
            awaitPromise=False,
        )
        assert answer["type"] == "success", answer
        return json.loads(answer["result"]["value"])

    def pdf(self):
        a4 = {"width": 21, "height": 29.7}
        printed = self.call(
            "browsingContext.print", context=self.context, page=a4, shrinkToFit=False
        )
        return b64decode(printed["data"])


@contextmanager
def chromium_tab():
    with chromium() as browser:
        yield ChromiumTab(browser.new_page())


@contextmanager
def firefox_tab():
    path = program("firefox-esr", "firefox")
    with TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        prefs = (f'user_pref("{name}", {json.dumps(on)});' for name, on in OFFLINE.items())
        Path(profile, "user.js").write_text("\n".join(prefs), encoding="utf-8")
        command = [path, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
        streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        with subprocess.Popen(command, text=True, **streams) as firefox:
            try:
                line = next(line for line in firefox.stderr if line.startswith(LISTENING))
                address = line.removeprefix(LISTENING).strip()
                with connect(f"{address}/session", max_size=None, proxy=None) as socket:
                    yield FirefoxTab(socket)
            finally:
                firefox.terminate()
