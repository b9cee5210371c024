"""From a name in rules, or a file on the command line, to a spider's class; and from the class to its rules."""

import inspect
import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

from webcrawl.rules import plugins
from webcrawl.rules.errors import SettingError
from webcrawl.rules.python.public import Spider
from webcrawl.rules.values import dump_json, load_json
from webcrawl.rules.yaml_text import dump_yaml

_from_files: dict[str, type[Spider]] = {}
"""Filled by the command line alone, so that no rules on a server can name a file."""


def spider_class(name: str) -> type[Spider]:
    """Raises SettingError."""
    found = _from_files.get(name) or plugins.load("spiders", name)
    if not (inspect.isclass(found) and issubclass(found, Spider)):
        raise SettingError(f"The plug-in {name!r} is not a subclass of webcrawl.Spider.")
    return found


def code_of(name: str) -> str:
    """The text of the spider's module, or nothing if that cannot be had."""
    try:
        return Path(inspect.getfile(spider_class(name))).read_text("latin-1")
    except (SettingError, OSError, TypeError):
        return ""


def settings_of(found: type[Spider]) -> dict[str, Any]:
    """What the class says in the rules' own terms."""
    try:
        given: dict[str, Any] = {"params": dict(found.params), "key": found.key, "runtime": dict(found.runtime)}
        given["auth"] = getattr(found, "auth", None)
        return {name: value for name, value in load_json(dump_json(given)).items() if value}
    except (TypeError, ValueError) as error:
        raise SettingError(f"The params, key and runtime of {found.__name__} must be JSON: {error}") from error


def rules_for_installed(name: str) -> str:
    """Without the class's settings, so that an upgrade of its package changes them."""
    summary = (spider_class(name).__doc__ or "").strip().partition("\n")[0]
    return dump_yaml({"name": name, **({"description": summary} if summary else {}), "python": name})


def rules_for_file(file: Path) -> str:
    """Runs the file. The rules do not change with its code, so a mended spider resumes its run."""
    spec = spec_from_file_location(f"webcrawl_spider_{file.stem}", file)
    assert spec is not None and spec.loader is not None
    module = sys.modules[spec.name] = module_from_spec(spec)
    sys.path.append(str(file.resolve().parent))
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        raise SettingError(f"{file.name} failed to load: {plugins.blame(error)}") from error
    own = [one for one in vars(module).values() if inspect.isclass(one) and one.__module__ == spec.name]
    spiders = [one for one in own if issubclass(one, Spider) and not any(one in other.__bases__ for other in own)]
    if len(spiders) != 1:
        names = f": {', '.join(one.__name__ for one in spiders)}" if spiders else ""
        raise SettingError(f"{file.name} must define one subclass of webcrawl.Spider, and has {len(spiders)}{names}.")
    _from_files[label := f"{file.name}:{spiders[0].__name__}"] = spiders[0]
    return dump_yaml({"name": spiders[0].name or file.stem, "python": label})
