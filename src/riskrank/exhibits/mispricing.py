"""The cells of one or two columns where a model is most clearly wrong."""

from collections.abc import Iterator, Sequence
from typing import Self

from riskrank.exhibits.common.exhibit import OUTCOME, RATES, Exhibit, Need, PerModel
from riskrank.exhibits.common.faults import excess_words, fault_words, treatment
from riskrank.exhibits.common.findings import Finding, note, passed, warning
from riskrank.exhibits.common.result import Result
from riskrank.exhibits.common.tables import ResultTable
from riskrank.exhibits.common.view import View, intervals, labels, numbers
from riskrank.exhibits.segments import Segments
from riskrank.portfolio.judged import judged_losses
from riskrank.portfolio.portfolio import Portfolio
from riskrank.portfolio.thresholds import MISPRICED_CELL
from riskrank.progress import announce
from riskrank.ranking.edges import histograms
from riskrank.records import Record
from riskrank.report import formats
from riskrank.report.blocks import Block, Facts, Figure, ReportTable, Section
from riskrank.report.drawing import Axis, HeatMap
from riskrank.search.axes import axes_of
from riskrank.search.screening import screen
from riskrank.search.stepwise import LEAST_CLAIMS, Cell, Evidence, search

_NAMED_IN_A_FINDING = 3
_HEAT_MAPS_IN_VIEW = 1
"""For each model. Its others are detail."""
_COLUMNS = (
    *("model", "factor", "level", "other_factor", "other_level"),
    *("actual", "expected", "excess", "relative", "relative_low", "relative_high", "p"),
)


class Searched(Record):
    columns: list[str]
    left_out: dict[str, str]
    """The reason for each other column."""
    models: list[str]
    """Empty if there was too little to search."""


class Mispricing(Exhibit):
    needs = (
        OUTCOME,
        RATES,
        Need(lambda portfolio: portfolio.factors or portfolio.settings.search, "Neither --by nor --search was given."),
        Need(
            lambda portfolio: portfolio.target.kind == "counts" or not portfolio.grouped,
            "The rows may be groups of policies, which do not show what is chance.",
        ),
    )

    mispricing: PerModel[list[Cell]] = {}
    search: Searched | None = None

    @classmethod
    def compute(cls, portfolio: Portfolio, result: Result) -> Self:
        announce("Searching for mispricing")
        book, rows, models = portfolio.book, portfolio.rows, portfolio.rated_models
        factors, evidence = [*book.segments, *book.searched], _evidence(portfolio)
        numeric = histograms(rows, [factor.column for factor in factors if not factor.levels])
        sizes, unfit = screen(
            rows,
            axes_of(factors, numeric, portfolio.settings.codes),
            [factor.column for factor in book.segments],
            evidence.actual,
            models[0].key,
            portfolio.target,
        )
        names, left_out = [axis.name for axis in sizes], dict(book.left_out) | unfit
        if not sizes or evidence.claims < 2 * LEAST_CLAIMS:
            return cls({}, Searched(names, left_out, []))
        cells = search(rows, sizes, evidence)
        searched = Searched(names, left_out, [model.name for model in models])
        return cls({model.name: cells[model.key] for model in models}, searched)

    def findings(self, result: Result) -> Iterator[Finding]:
        assert self.search
        count = len(self.search.columns)
        if result.settings.search and not self.search.models:
            why = f"it needs {2 * LEAST_CLAIMS} claims or events" if count else "no other column is fit to search"
            yield note("not_searched", None, f"The search was not run: {why}.")
        for model in self.search.models:
            found = self.mispricing.get(model, [])
            if cells := [cell for cell in found if not _is_flagged_segment(result, model, cell)]:
                advice = "Add or refit a term for the worst cell, and search again."
                stake = max(abs(cell.excess) for cell in cells)
                yield warning("mispriced_cells", model, _message(result, model, cells), advice, stake)
            elif not found:
                where = f"{count} columns, or pair of them," if count > 1 else self.search.columns[0]
                yield passed("mispriced_cells", model, f"No level or range of {where} is clearly off.")

    def sections(self, view: View) -> Iterator[Section]:
        assert self.search
        blocks: list[Block] = []
        for model, cells in self.mispricing.items():
            if cells:
                blocks.append(_table(view, model, cells))
                maps = enumerate(_heat_maps(model, cells))
                blocks += [Figure(chart, is_detail=at >= _HEAT_MAPS_IN_VIEW) for at, chart in maps]
        facts = [
            ("Searched", ", ".join(self.search.columns) if self.search.models else ""),
            ("Nothing found for", ", ".join(model for model in self.search.models if not self.mispricing.get(model))),
            ("Left out", ", ".join(f"{name} ({reason})" for name, reason in self.search.left_out.items())),
        ]
        if self.search.models or view.result.settings.search:
            blocks.append(Facts("The search", [(name, text) for name, text in facts if text], is_detail=bool(blocks)))
        lead = "Every level, range and pair was tried. A cell is listed only if chance cannot explain it."
        yield Section("Where it is wrong", lead, blocks)

    def tables(self, view: View) -> dict[str, ResultTable]:
        rows = (
            {"model": model} | {name: getattr(cell, name) for name in _COLUMNS[1:]}
            for model, cells in self.mispricing.items()
            for cell in cells
        )
        return {"mispricing": ResultTable(rows, "relative", _COLUMNS)}


def _evidence(portfolio: Portfolio) -> Evidence:
    judged, totals = judged_losses(portfolio), portfolio.whole.study.totals
    is_counts = portfolio.target.kind == "counts"
    number = (
        judged.total / portfolio.conventions.poisson_size if is_counts else float(totals.events[0]) * (judged.total > 0)
    )
    return Evidence(
        judged.column, number, {model.key: judged.dispersion for model in portfolio.rated_models}, *MISPRICED_CELL
    )


def _is_flagged_segment(result: Result, model: str, cell: Cell) -> bool:
    """Whether a finding about the segments says so already."""
    part = result[Segments].segments.get(model, {}).get(cell.factor, {}).get(cell.level)
    return not cell.other_factor and part is not None and "level" in part.flags


def _where(cell: Cell) -> str:
    second = f" and {cell.other_factor} is {cell.other_level}" if cell.other_factor else ""
    return f"{cell.factor} is {cell.level}{second}"


def _message(result: Result, model: str, cells: Sequence[Cell]) -> str:
    target, more = result.target, len(cells) - _NAMED_IN_A_FINDING
    named = [
        f"{fault_words(target, cell.relative)} where {_where(cell)} ({excess_words(target, cell.excess)})"
        for cell in cells[:_NAMED_IN_A_FINDING]
    ]
    rest = f"; and {more} more {'cells' if more > 1 else 'cell'}" if more > 0 else ""
    subject = f"{model}{treatment(result)}," if target.is_money else model
    return f"{subject} {'has its' if target.is_credit else 'is'} {'; '.join(named)}{rest}."


def _table(view: View, model: str, cells: Sequence[Cell]) -> ReportTable:
    excess = [cell.excess for cell in cells]
    style = formats.fitted(excess, 2)
    columns = [
        labels("Where", map(_where, cells)),
        labels("Fault", [fault_words(view.target, cell.relative) for cell in cells]),
        numbers(view.words.actual, [cell.actual for cell in cells], style),
        numbers("Excess", excess, style._replace(signed=True)),
        intervals(
            "Relative A/E", [(cell.relative, cell.relative_low, cell.relative_high) for cell in cells], formats.RATIO
        ),
        numbers("Adjusted p", [cell.p for cell in cells], formats.P_VALUE),
    ]
    notes = [
        "Relative A/E and the excess over expected take the model's overall level as right. Cells may overlap, but "
        "none is an echo of another. The p allows for the number of cells tried; the interval does not.",
    ]
    return ReportTable(f"Cells that are wrong: {model}{treatment(view.result)}", columns, notes)


def _heat_maps(model: str, cells: Sequence[Cell]) -> Iterator[HeatMap]:
    """One for each pair of columns, laid out around its first cell."""
    pairs: dict[tuple[str, str], list[Cell]] = {}
    for cell in cells:
        if cell.other_factor:
            pairs.setdefault((cell.factor, cell.other_factor), []).append(cell)
    for (down, across), own in pairs.items():
        grid = own[0].grid
        assert grid
        yield HeatMap(
            f"Relative A/E by {down} and {across}: {model}",
            "Above 1 the model predicts too little. Outlined cells were found; the others may be chance.",
            Axis(across, labels=grid.columns),
            Axis(down, labels=grid.rows),
            "Relative A/E",
            grid.relative,
            formats.RATIO,
            centre=1,
            reach=max(abs((cell.relative or 0.0) - 1) for cell in own),
            marked=[
                (grid.rows.index(cell.level), grid.columns.index(cell.other_level))
                for cell in own
                if cell.level in grid.rows and cell.other_level in grid.columns
            ],
        )
