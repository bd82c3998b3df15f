"""The metrics that one rule file can name: built in, from its `plugins:`, or from entry points."""

import runpy
import sys
import traceback
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib import import_module, invalidate_caches
from pathlib import Path

from modelcheck.errors import ModelcheckError, did_you_mean, some
from modelcheck.metrics.declaration import Metric
from modelcheck.metrics.registry import CATALOGUE

ENTRY_POINTS = "modelcheck.evaluators"
# Other tools give these names to a curve's area that is interpolated, and so is too high.
NEAREST = dict.fromkeys(["pr_auc", "prauc", "auc_pr", "aucpr", "auprc"], "average_precision")

Catalogue = Mapping[str, Metric]  # by casefolded name and alias


@dataclass(frozen=True)
class Plugin:
    name: str  # a Python file or module
    base: Path  # the folder that it is looked for in first
    place: str


def catalogue(plugins: Iterable[Plugin] = ()) -> Catalogue:
    """The global metrics and those of `plugins`, which no other catalogue gets to see."""
    found = dict(CATALOGUE)
    definers: dict[str, Plugin] = {}
    for plugin in plugins:
        for name, metric in _load(plugin).items():
            # One plugin may import another, and so define its evaluators a second time.
            if name in definers and found[name].plugin != metric.plugin:
                raise ModelcheckError(
                    f"{plugin.place}: the plugins {definers[name].name} and {plugin.name} "
                    f"both define {name!r}. Rename one."
                )
            found[name], definers[name] = metric, plugin
    return found


def with_installed(known: Catalogue) -> Catalogue:
    return {**_installed(), **known}


def find(known: Catalogue, name: str) -> Metric:
    if name.casefold() not in known:
        known = with_installed(known)  # only now, since looking for entry points is slow
    if name.casefold() not in known:
        remedy = (
            did_you_mean(NEAREST.get(name.casefold(), name), known)
            or " `modelcheck metrics` lists them all."
        )
        raise ModelcheckError(
            f"unknown metric {some([name])}.{remedy} One of your own needs its file in `plugins`."
        )
    return known[name.casefold()]


def _load(plugin: Plugin) -> Catalogue:
    path = plugin.base / Path(plugin.name).expanduser()
    is_file = plugin.name.endswith(".py") or "/" in plugin.name
    folder = (path.parent if is_file else plugin.base).absolute()
    modules = set(sys.modules)
    sys.path.insert(0, str(folder))
    try:
        with _set_aside(f"{plugin.place}: the plugin {plugin.name}") as defined:
            invalidate_caches()
            if is_file:
                runpy.run_path(str(path), run_name=f"modelcheck_plugin_{path.stem}")
            else:
                import_module(plugin.name)
    finally:
        sys.path.remove(str(folder))
        _forget(set(sys.modules) - modules, defined, plugin, folder)
    return defined


def _forget(imported: set[str], defined: Catalogue, plugin: Plugin, folder: Path) -> None:
    """Python runs a module once. The next rule file must run these again, or find its own."""
    sources = {metric.plugin for metric in defined.values()}
    for name in imported:
        file = getattr(sys.modules[name], "__file__", None)
        if name == plugin.name or (file and (Path(file) in sources or Path(file).parent == folder)):
            module = sys.modules.pop(name)
            parent, _, child = name.rpartition(".")
            if getattr(sys.modules.get(parent), child, None) is module:
                delattr(sys.modules[parent], child)


@cache
def _installed() -> Catalogue:
    from importlib.metadata import entry_points

    found: dict[str, Metric] = {}
    for entry in entry_points(group=ENTRY_POINTS):
        with _set_aside(f"the installed plugin {entry.value}") as defined:
            entry.load()
        found |= defined
    return found


@contextmanager
def _set_aside(what: str) -> Iterator[dict[str, Metric]]:
    """Collect what the block registers, and leave the global catalogue as it was."""
    registered = CATALOGUE
    before = dict(registered)
    defined: dict[str, Metric] = {}
    try:
        yield defined
    except (Exception, SystemExit) as error:
        raise ModelcheckError(f"{what} could not be loaded: {_in_brief(error)}") from error
    finally:
        defined |= {name: new for name, new in registered.items() if before.get(name) is not new}
        for name in defined.keys() - before.keys():
            del registered[name]
        registered |= before


def _in_brief(error: BaseException) -> str:
    """The error, and the last line of the user's own code that it passed through."""
    what = str(error) if isinstance(error, ModelcheckError) else f"{type(error).__name__}: {error}"
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if frame.name == "<module>" and frame.filename.endswith(".py")]
    return what + (f" ({own[-1].filename}:{own[-1].lineno})" if own else "")
