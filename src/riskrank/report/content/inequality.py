"""The tables of ``riskrank inequality``."""

from riskrank.report import formats
from riskrank.report.blocks import Column, Data, Number, ReportTable
from riskrank.report.content.view import measured


def inequality_tables(result: Data) -> list[ReportTable]:
    totals, gini, curve = result["totals"], result["measures"]["inequality_gini"], result["lorenz_curve"]
    keys = ["rows", *(["weight"] if result["weight"] else []), "total", "mean"]
    sums = [Column.of(key.capitalize(), [totals], key, formats.in_full(totals[key])) for key in keys]
    measure = [Column("Measure", ["Inequality Gini"]), measured("Value", [gini], formats.FINE)]
    shares = [
        Column(
            "Lowest share of population",
            [Number(share, formats.Style(0, "percent")) for share in curve["population_share"][1:]],
        ),
        Column("Share of total", [Number(share, formats.PERCENT) for share in curve["value_share"][1:]]),
    ]
    totals_table = ReportTable("Control totals", sums, keys=0)
    return [
        totals_table,
        ReportTable("Inequality", measure, details=[gini["formula"]]),
        ReportTable("Lorenz curve", shares),
    ]
