"""Every measure of every model, and the curves behind them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, Self

from riskrank.errors import UndefinedError
from riskrank.exhibits.common.exhibit import Exhibit, PerModel
from riskrank.exhibits.common.findings import Finding, in_words, passed, problem, warning
from riskrank.exhibits.common.result import Result
from riskrank.exhibits.common.tables import ResultTable, points_of, row_of
from riskrank.exhibits.common.view import View, cell, labels, measure_style
from riskrank.inference.measure import Jobs
from riskrank.measures.catalogue import catalogue, reported_for
from riskrank.measures.line import coarse_ranking
from riskrank.measures.lorenz import shares_of
from riskrank.measures.pooled import POOLED_GINI
from riskrank.measures.roc import selections_of
from riskrank.portfolio import thresholds
from riskrank.portfolio.portfolio import Model, Portfolio
from riskrank.ranking.bands import coarsened, own_bands
from riskrank.ranking.groups import Groups
from riskrank.ranking.ratios import over
from riskrank.records import Estimate, Record, Value
from riskrank.report import charts
from riskrank.report.blocks import Block, Column, Figure, ReportTable, Section
from riskrank.report.formats import GENERAL, PERCENT


class DefinedEstimate(Estimate, kw_only=True):
    formula: str


class LorenzPoints(Record):
    exposure_share: list[Value]
    actual_share: list[Value]


class RocPoints(Record):
    """Riskiest first, from (0, 0)."""

    threshold: list[Value]
    false_positive_rate: list[Value]
    true_positive_rate: list[Value]
    selection_rate: list[Value]
    precision: list[Value]


class Ranking(Exhibit):
    higher_is: PerModel[Literal["riskier", "safer"]]
    measures: PerModel[dict[str, DefinedEstimate]]
    lorenz_curve: PerModel[LorenzPoints]
    roc_curve: PerModel[RocPoints]
    best_curve: LorenzPoints | None
    distinct_values: PerModel[int] = {}
    """Of the models that have no more than two."""

    @classmethod
    def takes(cls, portfolio: Portfolio, model: Model | None) -> Jobs:
        sums = "actual", "exposure"
        if model is None:
            return {"curve": coarsened(sums)}
        # Rare events crowd the top, so their curves need points along both axes.
        curve = {"curve": coarsened(sums, sums)} if portfolio.target.is_events else {}
        return {**coarse_ranking(portfolio.conventions), **curve, "two values": own_bands(2, ["exposure"])}

    @classmethod
    def compute(cls, portfolio: Portfolio, result: Result) -> Self:
        models, best, definitions = portfolio.models, portfolio.taken(None).get("curve"), result.scope.definitions
        curves = {model: portfolio.taken(model).get("curve") or portfolio.taken(model)["coarse"] for model in models}
        few = {model.name: portfolio.taken(model)["two values"] for model in models}
        return cls(
            higher_is={model.name: "safer" if model.safer else "riskier" for model in models},
            measures={
                model.name: {
                    measure.name: DefinedEstimate(
                        **portfolio.figure(model, measure).fields(), formula=definitions[measure.name].formula
                    )
                    for measure in reported_for(portfolio.target)
                }
                for model in models
            },
            lorenz_curve={model.name: points for model in models if (points := lorenz_points(curves[model]))},
            roc_curve={
                model.name: roc
                for model in models
                if portfolio.target.is_events and (roc := _roc_points(curves[model], model.safer))
            },
            best_curve=best and lorenz_points(best),
            distinct_values={name: len(bands["exposure"]) for name, bands in few.items() if bands},
        )

    def deciding(self, result: Result, model: str) -> tuple[Estimate, str]:
        """The figure that says whether a model ranks, with its name: the pooled Gini where only that can tell."""
        observed, pooled = self.measures[model][result.ranking], self.measures[model].get(POOLED_GINI.name)
        if pooled and _is_clear(pooled) and not _is_clear(observed):
            return pooled, "pooled Gini"
        return observed, result.ranking_words

    def ranks(self, result: Result, model: str) -> bool:
        return (self.deciding(result, model)[0].low or 0) > 0

    def findings(self, result: Result) -> Iterator[Finding]:
        for name in self.measures:
            (gini, words), distinct = self.deciding(result, name), self.distinct_values.get(name)
            if gini.value is None:
                continue
            if distinct == 1:
                message = f"{name} is the same on every row, so it ranks nothing."
                yield problem("constant_prediction", name, message, "Check the column.")
                continue
            if distinct == 2:
                message = f"{name} has only two values. If they are class labels, its ranking is understated."
                yield warning("two_values", name, message, "Pass the probabilities or rates behind them.")
            evidence = f"its {words} is {in_words(gini)}"
            is_backward = gini.value < -thresholds.BACKWARD.least if gini.high is None else gini.high < 0
            if is_backward:
                is_safer = self.higher_is[name] == "safer"
                advice = (
                    "If higher is riskier, take it out of --safer." if is_safer else "If higher is safer, add --safer."
                )
                yield problem("backward", name, f"{name} runs backward: {evidence}.", advice)
            elif gini.low is not None and gini.low <= 0:
                message = f"{name} cannot be told from a random order: {evidence}."
                yield warning("no_clear_ranking", name, message, "Validate on more data, or do not rely on its order.")
            elif gini.low is not None:
                yield passed("no_clear_ranking", name, "It ranks risk clearly better than a random order.")

    def sections(self, view: View) -> Iterator[Section]:
        names, target = list(self.measures[view.result.champion]), view.target
        main = [name for name in names if not target.is_credit or name in (*target.leading, "ks", *target.scores)]
        blocks: list[Block] = [self._measures_table(view, "Measures by model", main)]
        if further := [name for name in names if name not in main]:
            blocks.append(replace(self._measures_table(view, "Further measures", further), is_detail=True))
        if self.roc_curve:
            drawn, tables = view.all_drawn(self.roc_curve), self.roc_tables(view)
            blocks.append(Figure(charts.cap(drawn, view.result.scope.totals.rate), tables))
            blocks += [figure._replace(is_detail=True) for figure in self._lorenz(view)]
            blocks += [
                Figure(charts.ks(model), [table], is_detail=True) for model, table in zip(drawn, tables, strict=True)
            ]
        lead = (
            "Ranking measures say whether a model puts risks in the right order. Only A/E and the scores see its level."
        )
        yield Section("Measures", lead, blocks)

    def front(self, view: View) -> list[Figure]:
        """The ROC curve for events, and the Lorenz curve for the rest."""
        if self.roc_curve:
            return [Figure(charts.roc(view.all_drawn(self.roc_curve)), self.roc_tables(view))]
        return self._lorenz(view)

    def tables(self, view: View) -> dict[str, ResultTable]:
        measures = [
            row_of(figure, model=model, measure=name)
            for model, own in self.measures.items()
            for name, figure in own.items()
        ]
        return {
            "measures": ResultTable(measures),
            "lorenz_curve": ResultTable(
                (point for model, curve in self.lorenz_curve.items() for point in points_of(curve, model=model)),
                lambda: [figure.chart for figure in self._lorenz(view)],
            ),
            "roc_curve": ResultTable(
                (point for model, curve in self.roc_curve.items() for point in points_of(curve, model=model)),
                lambda: [figure.chart for figure in self.front(view)],
            ),
        }

    def roc_tables(self, view: View) -> list[ReportTable]:
        return [
            view.curve_table(
                f"ROC, CAP, KS and precision: {model}",
                [
                    ("Share selected", curve.selection_rate, PERCENT),
                    ("Cut-off", curve.threshold, GENERAL),
                    ("True positive rate", curve.true_positive_rate, PERCENT),
                    ("False positive rate", curve.false_positive_rate, PERCENT),
                    ("Precision", curve.precision, PERCENT),
                ],
            )
            for model, curve in self.roc_curve.items()
        ]

    def _lorenz(self, view: View) -> list[Figure]:
        if not self.lorenz_curve:
            return []
        best, words = self.best_curve, view.words
        listed = self.lorenz_curve | ({"(best possible)": best} if best and view.medium == "workbook" else {})
        tables = [
            view.curve_table(
                f"Lorenz curve: {model}",
                [
                    (f"Share of {words.exposure.lower()}", curve.exposure_share, PERCENT),
                    (f"Share of {words.actual.lower()}", curve.actual_share, PERCENT),
                ],
            )
            for model, curve in listed.items()
        ]
        chart = charts.lorenz(view.all_drawn(self.lorenz_curve), words, best.fields() if best else None)
        return [Figure(replace(chart, reading=f"{chart.reading} {view.if_capped('.')}".strip()), tables)]

    def _measures_table(self, view: View, title: str, names: list[str]) -> ReportTable:
        styles = {name: measure_style(name, [own[name] for own in self.measures.values()]) for name in names}
        columns = [
            Column(model, [cell(own[name], styles[name]) for name in names]) for model, own in self.measures.items()
        ]
        safer = [model for model, direction in self.higher_is.items() if direction == "safer"]
        return ReportTable(
            title,
            [labels("Measure", map(view.label, names)), *columns],
            [
                f"Higher is safer for {', '.join(safer)}." if safer else "",
                view.if_capped("." if view.result.settings.predicted_capped else ", except in A/E."),
            ],
            details=[
                view.formula(name) if catalogue()[name].is_gini or view.medium != "terminal" else "" for name in names
            ],
        )


def _is_clear(gini: Estimate) -> bool:
    return gini.low is not None and gini.high is not None and not gini.low <= 0 <= gini.high


def lorenz_points(groups: Groups) -> LorenzPoints | None:
    try:
        return LorenzPoints(*(shares.tolist() for shares in shares_of(groups)))
    except UndefinedError:
        return None


def _roc_points(groups: Groups, safer: bool) -> RocPoints | None:
    try:
        threshold, events, others = selections_of(groups, safer)
    except UndefinedError:
        return None
    selected = events + others
    columns = threshold, others / others[-1], events / events[-1], selected / selected[-1], over(events, selected)
    return RocPoints(*(column.tolist() for column in columns))
