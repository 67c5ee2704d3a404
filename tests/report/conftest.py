import shutil
import subprocess

import pytest
from results import HOSTILE_COLUMN, HOSTILE_LABELS, HOSTILE_MODELS

from riskrank.report.blocks import Column, Facts, Figure, Marked, Number, Remark, Remarks, Report, ReportTable, Section
from riskrank.report.drawing import Axis, Chart, HeatMap, Series, bar_pen
from riskrank.report.formats import RATIO, WHOLE


@pytest.fixture
def hostile_texts():
    """As a report shows them."""
    return [*HOSTILE_MODELS, HOSTILE_COLUMN, *HOSTILE_LABELS[:-1], "\\x1b[31m", "<h1>#title</h1>"]


@pytest.fixture
def saved(result_of, tmp_path):
    def save(name, suffix):
        path = tmp_path / f"report{suffix}"
        result_of(name).save(path)
        return path

    return save


@pytest.fixture
def poppler(need):
    def run(tool, *arguments):
        need(shutil.which(tool), tool)
        return subprocess.run([tool, *arguments], capture_output=True, encoding="utf-8", check=True).stdout

    return run


class Made:
    """A report of given blocks, with no validation behind it."""

    def __init__(self, *blocks):
        self.blocks = blocks

    def to_dict(self):
        return {}

    def reports(self, medium):
        return [
            Report(
                title="Made up",
                source="loans.csv",
                statement="No outcome yet",
                verdict="Too early to tell.",
                totals=ReportTable("Control totals", [Column("Rows", [Number(10, WHOLE)])], keys=0),
                headline=ReportTable("Headline measures", [Column("Model", ["pd"])], details_are="Standing"),
                notices=[Remarks("Findings", [Remark("Warning", "warning", "Age has drifted.", evidence="Drift")])],
                figures=[],
                sections=[Section("Drift", "What moved.", self.blocks)],
                appendix=Section("Appendix", "", [Facts("The run", [("Input", "loans.csv")])]),
                version="0",
            )
        ]


@pytest.fixture
def every_block():
    grades, years = Axis("Grade", labels=["A", "B", "C"]), Axis("Year", labels=["2023", "2024"])
    ratios = [[0.62, 1.04, None], [0.97, 1.31, 1.75]]
    heat = HeatMap("A/E by cell", "Orange is above 1.", grades, years, "A/E", ratios, RATIO, 1, marked=[(1, 2)])
    bars = [
        Series("old", bar_pen(0), range(3), [0.2, 0.5, 0.3]),
        Series("new", bar_pen(1), range(3), [0.1, -0.2, 0.7]),
    ]
    values = [Number(0.04, RATIO, status="green"), Number(0.17, RATIO, status="amber"), Number(0.31, RATIO)]
    outcomes = [Marked("Passes", "green"), "", Marked("Fails", "red")]
    return Made(
        ReportTable("Minutiae", [Column("Grade", ["A"]), Column("Cases", [Number(4321, WHOLE)])], is_detail=True),
        Figure(heat),
        Figure(Chart("Mix", "Shares by grade.", grades, Axis("Share", True), bars)),
        ReportTable("Limits", [Column("Grade", grades.labels), Column("PSI", values), Column("Result", outcomes)]),
    )
