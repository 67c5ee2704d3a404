"""What a result is of: the source, the settings, the totals and the words for them."""

from typing import Any, Literal

from riskrank._version import __version__
from riskrank.inference.study import Study
from riskrank.measures.catalogue import reported_for
from riskrank.portfolio.portfolio import Portfolio
from riskrank.records import Record, Value
from riskrank.settings import Settings

SCHEMA = 2


class Basis(Record):
    actual: str
    exposure: str
    rate: str
    statement: str
    rows: Literal["policies", "groups", "unclear", "trials"]
    ranking: str


class File(Record):
    name: str
    sha256: str | None


class Source(Record):
    name: str
    sha256: str | None
    engine: str
    joined: File | None = None
    scale: File | None = None


class Definition(Record):
    label: str
    formula: str
    ties: str


class Totals(Record):
    rows: int
    actual: Value
    exposure: float
    rate: Value
    events: int
    """Rows or obligors with an actual above zero."""


class Factors(Record):
    period: str | None
    grade: str | None


class Scope(Record):
    schema: int
    version: str
    target: str
    basis: Basis
    source: Source
    settings: dict[str, Any]
    command: str | None
    definitions: dict[str, Definition]
    totals: Totals
    factors: Factors


def totals_at(study: Study, at: int = 0) -> Totals:
    actual, exposure = study.ledger[0][at], study.totals.exposure[at]
    rate = actual / exposure if exposure else None
    return Totals(int(study.totals.units[at]), actual, exposure, rate, int(study.totals.events[at]))


def scope_of(portfolio: Portfolio, command: str | None) -> Scope:
    book, settings, target = portfolio.book, portfolio.settings, portfolio.target
    power = settings.deviance_power
    family = {0.0: "normal", 1.0: "Poisson", 2.0: "gamma"}.get(power, f"Tweedie (power {power:g})")
    words = target.actual_word, target.exposure_word, target.rate_word
    joined, scale = (File(other.name, other.sha256) if other else None for other in (book.joined, book.scale))
    return Scope(
        schema=SCHEMA,
        version=__version__,
        target=target.name,
        basis=Basis(*words, _statement(settings), book.grain, target.ranking),
        source=Source(book.source, book.sha256, book.engine, joined, scale),
        settings=settings.given(),
        command=command,
        definitions={
            measure.name: Definition(measure.label, measure.formula.replace("{family}", family), measure.ties)
            for measure in reported_for(target)
        },
        totals=totals_at(portfolio.whole.study).replace(rows=book.row_count),
        factors=Factors(book.period.name if book.period else None, book.grade.name if book.grade else None),
    ).stored()


def _statement(settings: Settings) -> str:
    """The numerator and the denominator, by column."""
    target = settings.predicts
    column = getattr(settings, target.numerator)
    if target.is_events:
        column = column or (str(settings.claims) if settings.trials else f"{settings.claims} above 0")
        column += f" is {' or '.join(settings.event)}" if settings.event else ""
    denominators = {
        "exposure": _named("exposure", settings.exposure or "1 for each row"),
        "claims": _named("claim", settings.claims or "1 for each row"),
        "trials": _named("case", settings.trials) if settings.trials else "row",
        None: "row",
    }
    weighted = f", weighted by {settings.weight}" if settings.weight else ""
    holdout = f", on the rows where {settings.split} is {settings.holdout}" if settings.split else ""
    numerator = _named(target.actual_word.lower(), column)
    return f"{target.rate_word}: {numerator} per {denominators[target.denominator]}{weighted}{holdout}"


def _named(word: str, column: str | None) -> str:
    return word if column is None or column.casefold() == word else f"{word} ({column})"
