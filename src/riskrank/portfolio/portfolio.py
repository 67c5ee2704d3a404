"""What is being validated, and the two ways to ask it for figures: ``sums`` and ``estimate``."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from riskrank.inference.estimates import Estimates
from riskrank.inference.measure import Jobs, Measure
from riskrank.inference.study import OUTCOME, UNIT_COLUMNS, Conventions, Study
from riskrank.inputs.book import Book, Factor
from riskrank.measures.catalogue import catalogue, reported_for
from riskrank.measures.lorenz import EXPECTED_GINI
from riskrank.portfolio.by_level import estimate_by_level, levels_in
from riskrank.progress import announce
from riskrank.ranking.bundles import totals_by
from riskrank.ranking.levels import WHOLE, Levels, unique
from riskrank.ranking.rows import Batch, Floats, Rows
from riskrank.records import Difference, Estimate
from riskrank.settings import Settings
from riskrank.targets import Target

_GROUPED = {
    "groups": "The rows are groups of policies, and this needs single policies.",
    "unclear": "The rows look like groups of policies. Pass --rows policies if they are not.",
}


class Model(NamedTuple):
    name: str
    key: str
    """The column of its predictions, negated when higher is safer."""
    safer: bool = False
    no_rates: str | None = None
    """Why the level of its predictions cannot be judged, if it cannot."""
    cutoffs: tuple[float, ...] = ()


@dataclass
class Portfolio:
    """Its rows have the columns of a study, ``cases`` (each row's weight), and all the others of the book.

    A function that is handed to the rows may be sent to another machine, so it must not refer to the portfolio.
    """

    settings: Settings
    book: Book
    rows: Rows
    """With a split, the holdout. ``actual`` is capped if there is a cap."""
    training: Rows | None
    models: tuple[Model, ...]
    """The champion first."""
    factors: tuple[Factor, ...]
    """Those of ``--by``, with numbers in bands."""
    conventions: Conventions
    baseline: Any = None
    """The ``Result`` that was signed off, if there is one to compare with."""
    whole: Estimates = field(init=False)
    """Every reported measure of every model, once ``rank`` has run."""
    _by_level: dict[tuple[Measure, ...], dict[Levels, Estimates]] = field(default_factory=dict, init=False)

    @property
    def target(self) -> Target:
        return self.settings.predicts

    @property
    def rated_models(self) -> list[Model]:
        """Those that state a rate or a probability."""
        return [model for model in self.models if not model.no_rates]

    @property
    def grouped(self) -> str | None:
        """Why figures that need single policies are withheld, if they are."""
        return _GROUPED.get(self.book.grain)

    @property
    def unit_columns(self) -> tuple[str, ...]:
        """Those that any study of these rows needs."""
        return *UNIT_COLUMNS, *(["cluster"] if self.settings.cluster else [])

    @property
    def level_measures(self) -> list[Measure]:
        """Those that each segment, period and sample is given."""
        return [
            measure
            for measure in reported_for(self.target)
            if self.target.kind in measure.by_level and (self.settings.all_by_level or not measure.is_slow_by_level)
        ]

    def sums(
        self, reads: Sequence[str], terms: Callable[[Batch], Sequence[Floats]], by: Factor | None = None
    ) -> Floats:
        """The total of each of the terms, which are computed from the columns ``reads``: terms by levels."""
        return (levels_in(by) if by else WHOLE).totals(self.rows, reads, terms)

    def sums_by(
        self, reads: Sequence[str], terms: Callable[[Batch], Sequence[Floats]], by: Sequence[Factor]
    ) -> list[Floats]:
        """As ``sums`` for each of the factors, of which many share one pass."""
        return totals_by(self.rows, list(map(levels_in, by)), reads, terms)

    def estimate(self, measures: Sequence[Measure], by: Sequence[Factor]) -> list[Estimates]:
        """For each factor, the measures of every model at each level, which are kept for the next caller.

        Read them with ``figure``, and the target's ranking measure with ``gain`` too.
        """
        known = self._by_level.setdefault(tuple(measures), {})
        if new := [levels for levels in dict.fromkeys(map(levels_in, by)) if levels not in known]:
            rows = self._studied(self.rows, measures, unique(*(levels.reads for levels in new)))
            ranking = catalogue()[self.target.ranking].estimated
            known |= estimate_by_level(rows, self._possible(measures), ranking, new, self.whole)
        return [known[levels_in(factor)] for factor in by]

    def estimate_on(self, rows: Rows, measures: Sequence[Measure]) -> Estimates:
        """The measures of every model on another sample with the same columns."""
        study = Study(self._studied(rows, measures), self.conventions)
        return Estimates(study.run(self._possible(measures), names=self._names), no_intervals=self.grouped)

    def rank(self, more_measures: Iterable[Measure], jobs: Mapping[str, Jobs]) -> None:
        """Order the rows once by each model and once by outcome, for the measures and for the jobs under each key."""
        measures = [*reported_for(self.target), *more_measures] if self.book.has_outcome else [EXPECTED_GINI]
        study = Study(self._studied(self.rows, measures, self.conventions.carried), self.conventions)
        study.run(self._possible(measures), jobs, self._names)
        announce("Working out intervals")
        champion, *challengers = self.models
        pairs = [
            (model.key, champion.key, measure)
            for model in challengers
            for measure in measures
            if measure.better and not (self.withheld(model, measure) or self.withheld(champion, measure))
        ]
        self.whole = Estimates(study, pairs, self.grouped)
        attached = [name for name in study.rows.columns if name.startswith(("term:", "rank:"))]
        kept = unique(self._studied(self.rows, (), self.conventions.carried).columns, attached)
        study.rows = study.rows.select(kept)

    def taken(self, model: Model | None) -> dict[str, Any]:
        """What the jobs gave in a model's order, or for None in the order by outcome."""
        return self.whole.study.taken.get(model.key if model else OUTCOME, {})

    def withheld(self, model: Model, measure: Measure) -> str | None:
        if measure.needs_rates:
            return model.no_rates
        return self.grouped if measure.estimated.by_outcome else None

    def figure(self, model: Model, measure: Measure, among: Estimates | None = None, at: int = 0) -> Estimate:
        """Of the whole portfolio, or of the level ``at`` among other estimates."""
        reason = self.withheld(model, measure)
        return Estimate.undefined(reason) if reason else (among or self.whole).estimate(model.key, measure, at)

    def gain(self, model: Model, measure: Measure, among: Estimates | None = None, at: int = 0) -> Difference:
        """A challenger's figure minus the champion's."""
        champion = self.models[0]
        if reason := self.withheld(model, measure) or self.withheld(champion, measure):
            return Difference.undefined(reason)
        return (among or self.whole).difference(model.key, champion.key, measure, at)

    @property
    def _names(self) -> dict[str, str]:
        return {model.key: model.name for model in self.models}

    def _possible(self, measures: Sequence[Measure]) -> dict[str, list[Measure]]:
        return {model.key: [each for each in measures if not self.withheld(model, each)] for model in self.models}

    def _studied(self, rows: Rows, measures: Sequence[Measure], more: Sequence[str] = ()) -> Rows:
        """Only the columns that a study needs, so that no ordering moves the others."""
        outcome = [OUTCOME] if any(measure.estimated.by_outcome for measure in measures) else []
        rated = [name for name in self.conventions.rated if name in rows.columns]
        return rows.select(unique(self.unit_columns, self.conventions.ledger, list(self._names), outcome, rated, more))
