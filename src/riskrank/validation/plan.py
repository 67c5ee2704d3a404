"""Work out what to run and where to write it, from a caller's options and a settings file."""

import os
import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from riskrank.errors import InputError
from riskrank.options import BACKSLASHES, refuse_unknown
from riskrank.options import path as checked_path
from riskrank.settings import OPTIONS, Settings

LARGEST_FILE = 1 << 20
_RULES = ("require", "warn")
_FILES = [name for name, option in OPTIONS.items() if option.check is checked_path]


class Plan(NamedTuple):
    runs: list[tuple[object, Settings]]
    """The table and the settings of each validation."""
    out: list[Path]
    inputs: list[Path]
    """Files that no output may replace."""
    title: str | None
    """Of a pack as a whole."""


def as_given(options: dict[str, Any]) -> list[dict[str, Any]]:
    return [options]


def plan(
    source: object,
    settings_file: "str | os.PathLike[str] | None",
    out: Any,
    given: dict[str, Any],
    completed: Callable[[dict[str, Any]], list[dict[str, Any]]] = as_given,
) -> Plan:
    """The caller's options override each ``[[validation]]`` table, which overrides the top of the file.

    A table's rules are added to those at the top. ``completed`` turns each table's options into those of its runs.
    """
    shared, tables = _read(Path(settings_file).expanduser()) if settings_file is not None else ({}, [{}])
    outputs = shared.pop("out", [])
    given = {name: value for name, value in given.items() if value is not None}
    runs = []
    for table in tables:
        rules = {
            name: [*_listed(shared[name]), *_listed(table[name])] for name in _RULES if name in shared and name in table
        }
        merged = shared | table | rules | given
        named = merged.pop("file", None)
        if source is None and named is None:
            raise InputError("Name the file to validate, as the first argument or as file in the settings.")
        runs += [(named if source is None else source, Settings.from_options(each)) for each in completed(merged)]
    paths = [Path(table) for table, _ in runs if isinstance(table, str | os.PathLike)]
    paths += [Path(path) for _, each in runs for name in _FILES if (path := getattr(each, name))]
    if paths.count(Path("-")) > 1:
        raise InputError("Standard input can be read only once. Save it to a file to run several validations.")
    paths += [Path(settings_file)] if settings_file else []
    title = (shared | given).get("title")
    inputs = [path.expanduser().absolute() for path in paths]
    return Plan(
        runs, _paths(out, "out") if out else outputs, inputs, title and OPTIONS["title"].checked(title, "title")
    )


def _read(path: Path) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    try:
        with path.open("rb") as file:
            content = file.read(LARGEST_FILE + 1)
        if len(content) > LARGEST_FILE:
            raise InputError(f"The settings file {str(path)!r} is over 1 MB. Check that it is the right file.")
        shared = tomllib.loads(content.decode("utf-8-sig"))
    except OSError as error:
        raise InputError(f"The settings file {str(path)!r} cannot be read: {error.strerror}.") from None
    except (tomllib.TOMLDecodeError, UnicodeError, RecursionError) as error:
        remedy = f" {BACKSLASHES}" if re.search(rb'"[^"\n]*\\', content) else ""
        raise InputError(f"The settings file {str(path)!r} is not TOML in UTF-8: {error}.{remedy}") from None
    tables = shared.pop("validation", [{}])
    if not (isinstance(tables, list) and tables and all(isinstance(table, dict) for table in tables)):
        raise InputError(f"In {str(path)!r}, start each validation with [[validation]], in double brackets.")
    return _checked(shared, path, ("file", "out")), [_checked(table, path, ("file",)) for table in tables]


def _checked(table: dict[str, Any], path: Path, extra: tuple[str, ...]) -> dict[str, Any]:
    """Accept the command line's spelling of names too, and take paths from the settings file's folder."""
    named = {name.replace("-", "_"): value for name, value in table.items()}
    if len(named) < len(table):
        raise InputError(f"{str(path)!r} sets one option twice, with a dash and with an underscore. Keep one.")
    refuse_unknown(named, [*OPTIONS, *extra], f" in {str(path)!r}")
    for name in named.keys() & {"file", *_FILES}:
        named[name] = str(path.parent / _paths([named[name]], name)[0])
    if "out" in named:
        named["out"] = [path.parent / out for out in _paths(named["out"], "out")]
    return named


def _paths(value: Any, name: str) -> list[Path]:
    return [Path(checked_path(each, name)).expanduser() for each in _listed(value)]


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]
