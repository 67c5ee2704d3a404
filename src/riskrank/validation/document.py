"""A result as it is stored. Its layout follows from the fields of the exhibits."""

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple, get_args, get_origin

import msgspec
from msgspec.structs import FieldInfo

from riskrank.exhibits import EXHIBITS
from riskrank.exhibits.common.exhibit import PER_MODEL, Exhibit
from riskrank.exhibits.common.findings import Finding
from riskrank.exhibits.common.result import Result
from riskrank.exhibits.common.scope import Scope
from riskrank.records import Record


class _Judgement(Record):
    findings: list[Finding]
    checks_passed: list[Finding] = []
    exhibits: list[str] = []
    """Those that apply. Format 1 does not list them."""
    skipped: dict[str, str] = {}


class _Key(NamedTuple):
    """A field of an exhibit, as JSON holds it."""

    name: str
    type: Any
    is_per_model: bool
    is_always_stored: bool

    def blank(self) -> Any:
        container = get_origin(self.type)
        return container() if container in (list, dict) else None

    def declared(self) -> tuple[Any, ...]:
        if self.blank() is None:
            return (self.name, self.type | None) if self.is_always_stored else (self.name, self.type | None, None)
        return (self.name, self.type) if self.is_always_stored else (self.name, self.type, self.blank())


def _key(field: FieldInfo) -> _Key:
    if PER_MODEL in getattr(field.type, "__metadata__", ()):
        by_name = get_args(field.type)[0]
        return _Key(field.name, get_args(by_name)[1], True, field.required)
    return _Key(field.name, field.type, False, field.required)


@cache
def _keys(kind: type[Record]) -> list[_Key]:
    return list(map(_key, msgspec.structs.fields(kind)))


def _all_keys(*, per_model: bool) -> Iterator[_Key]:
    return (key for kind in EXHIBITS for key in _keys(kind) if key.is_per_model == per_model)


def _record(name: str, fields: list[Any]) -> Any:
    return msgspec.defstruct(name, fields, bases=(Record,), kw_only=True, module=__name__)


def _as_declared(kind: type[Record]) -> list[tuple[Any, ...]]:
    return [(key.name, key.type) if key.is_always_stored else key.declared() for key in _keys(kind)]


ModelDocument = _record("ModelDocument", [key.declared() for key in _all_keys(per_model=True)])
Document = _record(
    "Document",
    [
        *_as_declared(Scope),
        ("models", dict[str, ModelDocument]),  # type: ignore[valid-type]
        *(key.declared() for key in _all_keys(per_model=False)),
        *_as_declared(_Judgement),
    ],
)
PackDocument = _record("PackDocument", [("schema", int), ("validations", list[Document]), ("title", str | None, None)])  # type: ignore[valid-type]


def blank(kind: type[Exhibit]) -> Exhibit:
    """What stands for an exhibit that does not apply."""
    return kind(**{key.name: {} if key.is_per_model else key.blank() for key in _keys(kind) if key.is_always_stored})


def document_of(result: Result) -> Any:
    judgement = _Judgement(result.findings, result.checks_passed, [kind.key() for kind in result.kinds], result.skipped)
    top = result.scope.fields() | judgement.fields()
    models: dict[str, dict[str, Any]] = {model: {} for model in result.models}
    for kind in EXHIBITS:
        for key in _keys(kind):
            value = getattr(result[kind], key.name)
            if key.is_per_model:
                for model, own in models.items():
                    own[key.name] = value.get(model, key.blank())
            else:
                top[key.name] = value
    return Document(**top, models={model: ModelDocument(**own) for model, own in models.items()})


def result_in(document: Any) -> Result:
    def by_model(key: _Key) -> dict[str, Any]:
        values = {model: getattr(own, key.name) for model, own in document.models.items()}
        return {model: value for model, value in values.items() if value != key.blank()}

    def read(kind: type[Exhibit]) -> Exhibit:
        values = {key.name: by_model(key) if key.is_per_model else getattr(document, key.name) for key in _keys(kind)}
        return kind(**{name: value for name, value in values.items() if value is not None or name in required(kind)})

    def required(kind: type[Exhibit]) -> set[str]:
        return {key.name for key in _keys(kind) if key.is_always_stored}

    kinds = [kind for kind in EXHIBITS if kind.key() in document.exhibits or read(kind) != blank(kind)]
    scope = Scope(**{name: getattr(document, name) for name in Scope.__struct_fields__})
    return Result(
        scope, tuple(document.models), kinds, read, document.skipped, document.findings, document.checks_passed
    )


def json_schema() -> dict[str, Any]:
    (one, pack), definitions = msgspec.json.schema_components([Document, PackDocument])
    draft = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": draft, "title": "A riskrank result", "anyOf": [one, pack], "$defs": definitions}
