"""The studies of a bundle of factors, from one ordering for each model and one by outcome.

Running sums give what the Ginis, the AUC and KS take from an ordering, and each measure does the rest as in any study.
The errors are summed during each model's ordering, so a measure that also needs the order by outcome has none.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

import numpy as np

from riskrank.errors import UndefinedError
from riskrank.inference.measure import Measure, Take
from riskrank.inference.study import OUTCOME, UNIT_COLUMNS, Conventions, Study, Sums, basic_terms, name_of
from riskrank.inference.variance import Census, Errors, Influence, Name, columns_read, powers_of, unit_influences
from riskrank.measures.lorenz import term_column
from riskrank.progress import announce
from riskrank.ranking.bundles import Bundle
from riskrank.ranking.levels import Levels, unique
from riskrank.ranking.rows import Batch, Floats, Rows
from riskrank.ranking.running import CellRanking, Piece

ONLY_WHEN_ASKED = "By level, this has an interval only with --all-by-level."
_BALANCE, _EXPECTED, _KS = "balance", "expected", "ks"
"""The names under which measures take these from an ordering."""


def has_running_sums(study: Study, measures: Mapping[str, Sequence[Measure]]) -> bool:
    """Whether running sums give all that these measures take from the orderings."""

    def is_given(take: Take, key: str, jobs: set[str]) -> bool:
        return set(take.jobs) <= jobs and all(each.writes == (term_column(key),) for each in take.attachments)

    return all(
        measure.needs_prediction
        and (not measure.by_prediction or is_given(measure.by_prediction(study, key), key, {_BALANCE, _EXPECTED, _KS}))
        and (not measure.by_outcome or is_given(measure.by_outcome(study, key), OUTCOME, {_BALANCE}))
        for key, own in measures.items()
        for measure in (each.estimated for each in own)
    )


class _KnownErrors(Errors):
    def __missing__(self, _: object) -> NoReturn:
        raise UndefinedError(ONLY_WHEN_ASKED)


class _FactorStudy(Study):
    """A study that is given its sums and errors, and so makes no pass of its own."""

    def __init__(self, rows: Rows, conventions: Conventions, levels: Levels, sums: Floats) -> None:
        super().__init__(rows, conventions, levels)
        self.totals, self.ledger = Sums(*sums[:4]), sums[4:6]
        self.census = Census(self.totals.units, sums[6], self.totals.units, sums[7], sums[8])
        self.known_errors = _KnownErrors()

    def errors(self, influences: Mapping[Name, Influence], pairs: Sequence[tuple[Name, Name]]) -> Errors:
        return self.known_errors


class BundleStudy:
    def __init__(
        self, rows: Rows, kept: Sequence[str], conventions: Conventions, bundle: Bundle, *, with_errors: bool
    ) -> None:
        self._rows, self._bundle, self._with_errors = bundle.packed(rows, kept), bundle, with_errors
        ledger = conventions.ledger

        def terms(batch: Batch) -> list[Floats]:
            count = batch["count"]
            squares = (batch["actual"] / np.maximum(count, 1)) ** 2
            of_units = count * (batch["actual"] != 0), count * squares, count * squares**2
            return [*basic_terms(batch), *(batch[name] for name in ledger), *of_units]

        sums = bundle.totals(self._rows, unique(UNIT_COLUMNS, ledger), terms)
        self._studies = [
            _FactorStudy(rows, conventions, levels, sums[:, span])
            for levels, span in zip(bundle.factors, bundle.spans, strict=True)
        ]

    def run(self, measures: Mapping[str, Sequence[Measure]], compared: Measure | None) -> list[Study]:
        """The study of each factor. Every model is ``compared`` with the first."""
        estimated = {key: list(dict.fromkeys(each.estimated for each in own)) for key, own in measures.items()}
        announce("Ranking within each level")
        if any(measure.by_outcome for own in estimated.values() for measure in own):
            self._share_out(OUTCOME, _BALANCE, CellRanking(self._rows, OUTCOME, self._bundle).balance)
        for key, own in estimated.items():
            self._rank(key, own, next(iter(measures)), compared)
        return [study.conclude(measures) for study in self._studies]

    def _share_out(self, key: str, job: str, by_cell: Floats) -> None:
        for study, span in zip(self._studies, self._bundle.spans, strict=True):
            study.taken.setdefault(key, {})[job] = by_cell[span]

    def _rank(self, key: str, measures: Sequence[Measure], champion: str, compared: Measure | None) -> None:
        ranking = CellRanking(self._rows, key, self._bundle)
        self._share_out(key, _BALANCE, ranking.balance)
        self._share_out(key, _EXPECTED, ranking.expected_balance)
        for study, span in zip(self._studies, self._bundle.spans, strict=True):
            study.once(key, ranking.expected[span].copy)

        influences = [self._influences(study, key, measures) for study in self._studies]
        name = name_of(key, compared) if compared and self._with_errors else None
        visit = _PowerSums(self._bundle, term_column(key), influences, name, is_champion=key == champion)
        takes = [each.by_prediction(self._studies[0], key) for each in measures if each.by_prediction]
        needs_ks = any(_KS in take.jobs for take in takes)
        if not (influences[0] or needs_ks):
            return
        parts, self._rows, gaps = ranking.revisit(visit, visit.reads, visit.writes, with_gaps=needs_ks)
        self._share_out(key, _KS, gaps)
        powers = np.sum(parts, axis=0)
        for study, span, own in zip(self._studies, self._bundle.spans, influences, strict=True):
            reported: dict[Any, Influence] = dict(own)
            if name and key != champion:
                reported[name, (champion, name[1])] = own[name]
            for (each, influence), sums in zip(reported.items(), powers[..., span], strict=True):
                study.known_errors[each] = study.census.error(influence, sums)

    def _influences(self, study: Study, key: str, measures: Sequence[Measure]) -> dict[Name, Influence]:
        """Those whose errors are summed in this model's ordering. The limits of a sum of claims need none."""
        found = {
            name_of(key, measure): measure.influence(study, key)
            for measure in measures
            if self._with_errors and measure.influence and measure.interval == "analytic" and not measure.by_outcome
        }
        return {name: each for name, each in found.items() if each.of_units and each.limits != "claims"}


class _PowerSums:
    """The visit of a slice: the powers of each influence by cell, and then those of the difference from the champion.

    The champion's ordering attaches its influence on the ``compared`` measure, in a column for each factor.
    """

    def __init__(
        self,
        bundle: Bundle,
        term: str,
        influences: Sequence[Mapping[Name, Influence]],
        compared: Name | None,
        *,
        is_champion: bool,
    ) -> None:
        self._bundle, self._term, self._influences, self._compared = bundle, term, influences, compared
        champions = [f"influence:{column}" for column in bundle.codes] if compared else []
        self.writes, self._subtracted = (champions, []) if is_champion else ([], champions)
        self._own_reads = [name for name in columns_read([*influences[0].values()]) if name != term]
        self.reads = [*self._own_reads, *self._subtracted]

    def __call__(self, piece: Piece) -> tuple[Floats, Batch]:
        batch, attached = {name: piece.rows[name] for name in self._own_reads}, {}
        sums = np.zeros((len(self._influences[0]) + bool(self._subtracted), 3, self._bundle.count))
        for at, term in enumerate(piece.terms):
            span, influences, level = self._bundle.spans[at], self._influences[at], self._bundle.levels(piece.rows, at)
            _, found = unit_influences(batch | {self._term: term}, level, [*influences.values()])
            terms: list[tuple[Floats, ...]] = [(each,) for each in found]
            if self._compared:
                own = found[list(influences).index(self._compared)]
                if self.writes:
                    attached[self.writes[at]] = own
                else:
                    terms.append((own, piece.rows[self._subtracted[at]]))
            for row, values in zip(sums, terms, strict=True):
                row[:, span] = powers_of(batch["count"], level, span.stop - span.start, *values)
        return sums, attached
