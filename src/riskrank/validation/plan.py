"""Work out what to run and where to write it, from a caller's options and a settings file."""

import os
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

from riskrank.errors import InputError
from riskrank.options import refuse_unknown
from riskrank.settings import OPTIONS, Settings

LARGEST_FILE = 1 << 20


class Plan(NamedTuple):
    runs: list[tuple[object, Settings]]
    """The table and the settings of each validation."""
    out: list[Path]
    inputs: list[Path]
    """Files that no output may replace."""


def plan(source: object, settings_file: "str | os.PathLike[str] | None", out: Any, given: dict[str, Any]) -> Plan:
    """The caller's options override each ``[[validation]]`` table, which overrides the top of the file."""
    shared, tables = _read(Path(settings_file).expanduser()) if settings_file is not None else ({}, [{}])
    outputs = shared.pop("out", [])
    given = {name: value for name, value in given.items() if value is not None}
    runs = []
    for table in tables:
        merged = shared | table | given
        named = merged.pop("file", None)
        if source is None and named is None:
            raise InputError("Name the file to validate, as the first argument or as file in the settings.")
        runs.append((named if source is None else source, Settings.from_options(merged)))
    paths = [Path(table) for table, _ in runs if isinstance(table, str | os.PathLike)]
    if paths.count(Path("-")) > 1:
        raise InputError("Standard input can be read only once. Save it to a file to run several validations.")
    paths += [Path(settings_file)] if settings_file else []
    return Plan(runs, _paths(out, "out") if out else outputs, [path.expanduser().absolute() for path in paths])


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
        raise InputError(f"The settings file {str(path)!r} is not TOML in UTF-8: {error}.") from None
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
    if "file" in named:
        named["file"] = str(path.parent / _paths([named["file"]], "file")[0])
    if "out" in named:
        named["out"] = [path.parent / out for out in _paths(named["out"], "out")]
    return named


def _paths(value: Any, name: str) -> list[Path]:
    values = value if isinstance(value, list | tuple) else [value]
    if not all(isinstance(each, str | os.PathLike) for each in values):
        raise InputError(f"{name} is {value!r:.60}. Give a file's path.")
    return [Path(each).expanduser() for each in values]
