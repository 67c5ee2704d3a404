"""What is seen in the order of the ratio of two rates: double lift, loss ratio lift and the ordered Ginis."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Self

from riskrank.exhibits.common.exhibit import OUTCOME, Exhibit, Need, PerModel
from riskrank.exhibits.common.result import Result
from riskrank.exhibits.common.tables import ResultTable, points_of, row_of, rows_by_model
from riskrank.exhibits.common.view import View, estimates, intervals, labels, numbers
from riskrank.exhibits.comparisons import comparison_section
from riskrank.exhibits.lift import as_capped, banded_columns, under_cap
from riskrank.exhibits.ranking import lorenz_points
from riskrank.inference.estimates import Estimates
from riskrank.inference.measure import Jobs
from riskrank.inference.study import Study
from riskrank.measures.lift import banding, double_lift_table, loss_ratio_table
from riskrank.measures.lorenz import ORDERED_GINI, ordered_gini_against
from riskrank.measures.outcomes import times_exposure
from riskrank.portfolio.judged import claims_around, residuals_from, scale_shown, spread_column
from riskrank.portfolio.portfolio import Model, Portfolio
from riskrank.ranking.bands import coarsened
from riskrank.ranking.groups import Groups
from riskrank.ranking.ratios import ratio
from riskrank.ranking.rows import Derived
from riskrank.records import Estimate, Record, Value, records_of
from riskrank.report import charts
from riskrank.report.blocks import Block, Figure, ReportTable, Section
from riskrank.report.drawing import Chart
from riskrank.report.formats import FINE, PERCENT, RATIO

_AGAINST_BASE, _AGAINST_MODEL = ordered_gini_against("base"), ordered_gini_against("model")


class DoubleLiftBand(Record):
    band: int
    exposure: Value
    ratio: Value
    actual_index: Value
    model_index: Value
    against_index: Value
    actual_index_low: Value = None
    actual_index_high: Value = None


class DoubleLift(Record):
    model: str
    against: str
    bands: list[DoubleLiftBand]


class LossRatioBand(Record):
    band: int
    exposure: Value
    premium: Value
    actual: Value
    loss_ratio: Value
    predicted_loss_ratio: Value
    loss_ratio_low: Value = None
    loss_ratio_high: Value = None


class OrderedPoints(Record):
    premium_share: list[Value]
    actual_share: list[Value]


class OrderedGini(Estimate, kw_only=True):
    base: str
    model: str
    curve: OrderedPoints | None


class OrderedGinis(Record):
    minimax: str | None
    """The base whose largest Gini is smallest."""
    cells: list[OrderedGini]


class Relativities(Exhibit):
    needs = (
        OUTCOME,
        Need(
            lambda portfolio: len(portfolio.rated_models) + bool(portfolio.settings.premium) > 1,
            "There is no second rate to compare with.",
        ),
    )

    double_lift: list[DoubleLift]
    loss_ratio_lift: PerModel[list[LossRatioBand]]
    ordered_gini: OrderedGinis | None

    @classmethod
    def compute(cls, portfolio: Portfolio, result: Result) -> Self:
        """Each pair is ordered once, for the Gini against either of them."""
        models, premium = _with_positive_rates(portfolio), portfolio.settings.premium
        if premium:
            is_also_a_model = premium in [model.name for model in models]
            models.insert(0, Model(f"{premium} (premium)" if is_also_a_model else premium, "premium"))
        double_lift, loss_ratio_lift, cells = [], {}, []
        for base, model in combinations(models, 2):
            found = _in_order_of_ratio(portfolio, base, model)
            bands, coarse = found.study.taken["ratio"]["bands"], found.study.taken["ratio"]["coarse"]
            bands |= {"spread": bands[spread_column(model.key)]}
            claims = claims_around(portfolio, residuals_from(portfolio, model.key))
            if base.key == "premium":
                ratios = loss_ratio_table(bands | {"model": bands["model"] * scale_shown(portfolio, model)}, claims)
                loss_ratio_lift[model.name] = records_of(LossRatioBand, banded_columns(portfolio, ratios))
            elif base == portfolio.models[0]:
                table = records_of(DoubleLiftBand, banded_columns(portfolio, double_lift_table(bands, claims)))
                double_lift.append(DoubleLift(model.name, base.name, table))
            forward, backward = (found.estimate("ratio", measure) for measure in (_AGAINST_BASE, _AGAINST_MODEL))
            cells += [
                OrderedGini(**forward.fields(), base=base.name, model=model.name, curve=_curve(coarse, "base", 1)),
                # With the model as the base, the order is the reverse of the one that was ranked.
                OrderedGini(
                    **_negated(backward).fields(), base=model.name, model=base.name, curve=_curve(coarse, "model", -1)
                ),
            ]
        return cls(double_lift, loss_ratio_lift, OrderedGinis(_minimax(cells), cells) if cells else None)

    def sections(self, view: View) -> Iterator[Section]:
        for chart, lift in zip(self._double_lifts(view), self.double_lift, strict=True):
            yield comparison_section(Figure(chart), _double_lift_table(view, lift))
        if view.target.is_credit:  # Nobody is charged a premium there.
            return
        blocks: list[Block] = [*map(Figure, self._loss_ratio_lifts(view))]
        blocks += [_loss_ratio_table(view, model, bands) for model, bands in self.loss_ratio_lift.items()]
        if self.ordered_gini:
            is_detail = not view.result.settings.premium
            blocks += [
                *(figure._replace(is_detail=is_detail) for figure in self._ordered_curves(view)),
                _ordered_ginis_table(view, self.ordered_gini),
            ]
        lead = "Whether a rival pricing with one model could pick off business priced with another."
        yield Section("Adverse selection", lead, blocks)

    def tables(self, view: View) -> dict[str, ResultTable]:
        cells = self.ordered_gini.cells if self.ordered_gini else []
        double_lift = (
            row_of(band, model=lift.model, against=lift.against) for lift in self.double_lift for band in lift.bands
        )
        points = (
            point for cell in cells if cell.curve for point in points_of(cell.curve, base=cell.base, model=cell.model)
        )
        return {
            "double_lift": ResultTable(double_lift, lambda: self._double_lifts(view)),
            "loss_ratio_lift": ResultTable(rows_by_model(self.loss_ratio_lift), lambda: self._loss_ratio_lifts(view)),
            "ordered_gini": ResultTable(
                {"base": cell.base, "model": cell.model}
                | {name: getattr(cell, name) for name in Estimate.__struct_fields__}
                for cell in cells
            ),
            "ordered_lorenz_curve": ResultTable(points, lambda: [each.chart for each in self._ordered_curves(view)]),
        }

    def _double_lifts(self, view: View) -> list[Chart]:
        drawn = [charts.double_lift(view.banded(lift.model, lift.bands), lift.against) for lift in self.double_lift]
        return [as_capped(view, chart) for chart in drawn]

    def _loss_ratio_lifts(self, view: View) -> Sequence[Chart]:
        lifts = [charts.loss_ratio_lift(view.banded(model, bands)) for model, bands in self.loss_ratio_lift.items()]
        return charts.on_one_scale([as_capped(view, chart) for chart in lifts])

    def _ordered_curves(self, view: View) -> Iterator[Figure]:
        """Against the premium or, without one, the champion. A workbook takes every base."""
        cells = self.ordered_gini.cells if self.ordered_gini else []
        bases = list(dict.fromkeys(cell.base for cell in cells))
        if view.medium != "workbook":
            bases = [base for base in bases if base not in view.result.models] or bases[:1]
        for base in bases:
            if curves := {cell.model: cell.curve for cell in cells if cell.base == base and cell.curve}:
                chart = charts.ordered_lorenz(view.all_drawn(curves), view.words, base)
                tables = [
                    view.curve_table(
                        f"{chart.title}: {model}",
                        [
                            ("Share of base premium", curve.premium_share, PERCENT),
                            (f"Share of {view.words.actual.lower()}", curve.actual_share, PERCENT),
                        ],
                    )
                    for model, curve in curves.items()
                ]
                yield Figure(chart, tables)


def _with_positive_rates(portfolio: Portfolio) -> list[Model]:
    """Only positive rates have ratios."""
    keys = [model.key for model in portfolio.rated_models]
    unpriced = portfolio.sums(
        ["exposure", *keys], lambda batch: [batch["exposure"] * (batch[key] <= 0) for key in keys]
    )
    return [model for model, exposure in zip(portfolio.rated_models, unpriced, strict=True) if not exposure.any()]


def _in_order_of_ratio(portfolio: Portfolio, base: Model, model: Model) -> Estimates:
    own, other = model.key, base.key
    added = {
        "ratio": Derived((own, other), lambda batch: ratio(batch[own], batch[other]) + 0.0),
        "model": Derived((own, "exposure"), times_exposure(own)),
        "base": Derived((other, "exposure"), times_exposure(other)),
    }
    rows, sums = portfolio.rows.derive(added), ("actual", "exposure", "model", "base")
    study = Study(rows.select([*portfolio.unit_columns, *added, spread_column(model.key)]), portfolio.conventions)
    bands = banding((*sums, spread_column(model.key)), portfolio.settings.bands, is_table=False)
    jobs: Jobs = {"bands": bands, "coarse": coarsened(sums)}
    study.run({"ratio": [_AGAINST_BASE, _AGAINST_MODEL]}, {"ratio": jobs}, {"ratio": f"{model.name} / {base.name}"})
    return Estimates(study, no_intervals=portfolio.grouped)


def _negated(figure: Estimate) -> Estimate:
    value, low, high = (None if each is None else 0.0 - each for each in (figure.value, figure.high, figure.low))
    return figure.replace(value=value, low=low, high=high)


def _curve(coarse: Groups, axis: str, step: int) -> OrderedPoints | None:
    sums = {"actual": coarse.sums["actual"][::step], "exposure": coarse.sums[axis][::step]}
    points = lorenz_points(Groups.whole(coarse.key[::step], sums))
    return OrderedPoints(points.exposure_share, points.actual_share) if points else None


def _minimax(cells: Sequence[OrderedGini]) -> str | None:
    if any(cell.value is None for cell in cells):
        return None
    bases = dict.fromkeys(cell.base for cell in cells)
    return min(bases, key=lambda base: max(cell.value or 0.0 for cell in cells if cell.base == base))


def _double_lift_table(view: View, lift: DoubleLift) -> ReportTable:
    rows, note = view.some(lift.bands, "bands")
    columns = [
        labels("Band", [row.band for row in rows]),
        numbers(view.words.exposure, [row.exposure for row in rows]),
        numbers("Ratio", [row.ratio for row in rows], RATIO),
        intervals("Actual", [(row.actual_index, row.actual_index_low, row.actual_index_high) for row in rows], RATIO),
        numbers(lift.against, [row.against_index for row in rows], RATIO),
        numbers(lift.model, [row.model_index for row in rows], RATIO),
    ]
    meaning = "Ratio is challenger over champion. The last three columns are rates, each over its own mean."
    return ReportTable(
        f"Double lift: {lift.model} against {lift.against}",
        columns,
        [meaning, view.if_capped("."), note],
        is_detail=True,
    )


def _loss_ratio_table(view: View, model: str, bands: Sequence[LossRatioBand]) -> ReportTable:
    rows, note = view.some(bands, "bands")
    columns = [
        labels("Band", [row.band for row in rows]),
        numbers(view.words.exposure, [row.exposure for row in rows]),
        numbers("Premium", [row.premium for row in rows]),
        numbers(view.words.actual, [row.actual for row in rows]),
        intervals("Loss ratio", [(row.loss_ratio, row.loss_ratio_low, row.loss_ratio_high) for row in rows], PERCENT),
        numbers("Predicted loss ratio", [row.predicted_loss_ratio for row in rows], PERCENT),
    ]
    return ReportTable(f"Loss ratio lift: {model}", columns, [under_cap(view), note], is_detail=True)


def _ordered_ginis_table(view: View, ginis: OrderedGinis) -> ReportTable:
    bases = [cell.base for cell in ginis.cells]
    rows = sorted(ginis.cells, key=lambda cell: bases.index(cell.base))
    columns = [
        labels("Base", [row.base for row in rows]),
        labels("Rival", [row.model for row in rows]),
        estimates(ORDERED_GINI.label, rows, FINE),
        numbers("Standard error", [row.se for row in rows], FINE),
    ]
    notes = [f"{ORDERED_GINI.label} = {ORDERED_GINI.formula}. The higher it is, the more the rival gains on the base."]
    if ginis.minimax:
        notes.append(f"The minimax choice, whose largest Gini as a base is the smallest, is {ginis.minimax}.")
    return ReportTable("Ordered Ginis", columns, [*notes, view.if_capped(".")], keys=2, is_detail=True)
