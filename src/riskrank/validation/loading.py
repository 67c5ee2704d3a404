"""Read a saved result, and refuse one that is damaged."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin

import msgspec

from riskrank.errors import InputError
from riskrank.exhibits.common.scope import SCHEMA
from riskrank.measures.catalogue import catalogue
from riskrank.records import Record
from riskrank.settings import Settings
from riskrank.validation.document import Document, PackDocument
from riskrank.validation.results import Pack, Validation

_ROUNDING = 1e-9


def load(path: "str | os.PathLike[str]") -> Validation | Pack:
    """Read a result that was saved as JSON, by this release or any earlier one.

    Raises ``InputError``, naming the place, if a key is missing or unknown, a value is of the wrong type, or the
    figures contradict each other.
    """
    name = repr(os.fspath(path))
    try:
        data = json.loads(Path(path).expanduser().read_bytes(), parse_constant=str)
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not JSON: {error}.") from None
    schema = data.get("schema") if isinstance(data, dict) else None
    if type(schema) is not int or schema < 1:
        raise InputError(f"{name} is not a riskrank result. Pass a file written by --out or save().")
    if schema > SCHEMA:
        raise InputError(f"{name} was written by a newer riskrank (format {schema}). Upgrade riskrank to read it.")
    is_pack = "validations" in data
    kind = PackDocument if is_pack else Document
    try:
        stored = msgspec.convert(data, kind)
        parts = {f"validations[{at}].": each for at, each in enumerate(stored.validations)} if is_pack else {"": stored}
        faults = (prefix + fault for prefix, each in parts.items() for fault in _contradictions(each))
        fault = next(faults, None) if parts else "validations: There are none"
    except msgspec.ValidationError:
        fault = _mismatch(data, kind, "").removeprefix(".")
    if fault:
        raise InputError(f"{name} is damaged or was edited, at {fault}. Use the file as riskrank wrote it.")
    return Pack(stored) if is_pack else Validation(stored)


def _mismatch(value: Any, kind: Any, place: str) -> str:
    """Where a value departs from its type, and how. msgspec alone would not name the keys of a dictionary."""
    try:
        msgspec.convert(value, kind)
        return ""
    except msgspec.ValidationError as error:
        inner = (_mismatch(item, own, place + step) for step, item, own in _children(value, kind))
        return next(filter(None, inner), f"{place or 'the top level'}: {error}")


def _children(value: Any, kind: Any) -> list[tuple[str, Any, Any]]:
    if get_origin(kind) in (Union, UnionType):
        kind = next(option for option in get_args(kind) if option is not NoneType)
    if isinstance(value, list) and get_origin(kind) is list:
        return [(f"[{at}]", item, get_args(kind)[0]) for at, item in enumerate(value)]
    if isinstance(value, dict) and get_origin(kind) is dict:
        return [(f".{key}", item, get_args(kind)[1]) for key, item in value.items()]
    if isinstance(value, dict) and isinstance(kind, type) and issubclass(kind, Record):
        return [
            (f".{each.name}", value[each.name], each.type)
            for each in msgspec.structs.fields(kind)
            if each.name in value
        ]
    return []


def _contradictions(document: Any) -> Iterator[str]:
    try:
        settings = Settings.from_stored(document.settings)
    except InputError as error:
        yield f"settings: {str(error).removesuffix('.')}"
        return
    if settings.target != document.target:
        yield "target: It is not that of the settings"
    if len(document.models) != len(settings.predicted):
        yield "models: They are not those of the settings"
    if unknown := {document.basis.ranking, *document.definitions} - (catalogue().keys() & document.definitions.keys()):
        yield f"definitions: {min(unknown)} is missing or is no measure"
    for name, model in document.models.items():
        if model.measures.keys() != document.definitions.keys() and "ranking" not in document.skipped:
            yield f"models.{name}.measures: They are not those under definitions"
        for measure, figure in model.measures.items():
            ends = figure.low, figure.value, figure.high
            if None not in ends and not ends[0] - _ROUNDING <= ends[1] <= ends[2] + _ROUNDING:
                yield f"models.{name}.measures.{measure}: The value lies outside its interval"
        for curve in ("lorenz_curve", "roc_curve"):
            if (points := getattr(model, curve)) and len(set(map(len, points.fields().values()))) > 1:
                yield f"models.{name}.{curve}: Its lists differ in length"
    for key in ("comparisons", "verdicts", "double_lift"):
        for at, row in enumerate(getattr(document, key)):
            if not {row.model, row.against} <= document.models.keys():
                yield f"{key}[{at}]: It names a model that is not under models"
