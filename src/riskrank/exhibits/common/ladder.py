"""Each model's Gini and gain at a ladder of caps, so that no one cap has to be chosen."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from riskrank.exhibits.common.view import View, intervals, labels, numbers
from riskrank.inference.intervals import paired
from riskrank.inference.revalued import revalued_ginis
from riskrank.measures.lorenz import LORENZ_GINI
from riskrank.measures.ranked import NO_ACTUAL
from riskrank.portfolio.judged import sizes_in
from riskrank.portfolio.portfolio import Model, Portfolio
from riskrank.records import Difference, Record, Value
from riskrank.report.blocks import ReportTable
from riskrank.report.drawing import Axis, Chart, Series, marker_pen
from riskrank.report.formats import FINE, P_VALUE, PERCENT, amounts

PERCENTILES = (1.0, 0.999, 0.995, 0.99, 0.95)
"""Of the positive losses. The first caps nothing."""


class Rung(Record):
    """One model at one cap."""

    cap: float
    percentile: Value
    """None for a cap that the user gave as an amount."""
    share_removed: Value
    model: str
    lorenz_gini: Value
    difference: Value = None
    """From the champion's. The rest are its limits and p."""
    difference_low: Value = None
    difference_high: Value = None
    p: Value = None


def ladder_of(portfolio: Portfolio, uncapped_total: float) -> list[Rung]:
    """The highest cap first. The cap that the rest of the validation uses is among them."""
    study, sizes, models = portfolio.whole.study, sizes_in(portfolio.rows), portfolio.models
    caps = dict(reversed(list(zip(sizes.percentiles(study.rows, PERCENTILES), PERCENTILES, strict=True))))
    used = portfolio.conventions.cap or max(caps)
    percentile, removed = caps.pop(used, None), 1 - study.totals.actual[0] / uncapped_total
    rungs = [
        _rung(used, percentile, removed, model, portfolio.figure(model, LORENZ_GINI).value, gain)
        for model, gain in zip(models, [None, *(portfolio.gain(each, LORENZ_GINI) for each in models[1:])], strict=True)
    ]
    if caps:
        rungs += _other_rungs(portfolio, caps, uncapped_total)
    return sorted(rungs, key=lambda rung: -rung.cap)


def _other_rungs(portfolio: Portfolio, caps: dict[float, float], uncapped_total: float) -> list[Rung]:
    study, sizes, (champion, *challengers) = portfolio.whole.study, sizes_in(portfolio.rows), portfolio.models
    keys, capped = [model.key for model in portfolio.models], [sizes.capped(cap) for cap in caps]
    totals, found = revalued_ginis(study, keys, capped, NO_ACTUAL)
    ginis = {
        (key, str(cap)): gini for cap, own in zip(caps, found, strict=True) for key, gini in zip(keys, own, strict=True)
    }
    pairs = [((model.key, str(cap)), (champion.key, str(cap))) for cap in caps for model in challengers]
    errors = study.errors(ginis, pairs) if pairs else {}
    rungs = []
    for (cap, percentile), total in zip(caps.items(), totals, strict=True):
        base = champion.key, str(cap)
        for model in portfolio.models:
            name, gain = (model.key, str(cap)), None
            gap = float(ginis[name].value[0] - ginis[base].value[0])
            if model != champion and np.isfinite(gap):
                gain = Difference.of(partial(float, gap), partial(paired, gap, errors[name, base], 0.95))
            rungs.append(_rung(cap, percentile, 1 - total / uncapped_total, model, ginis[name].value[0], gain))
    return rungs


def _rung(cap: float, percentile: Value, removed: float, model: Model, gini: Value, gain: Difference | None) -> Rung:
    difference = (gain.value, gain.low, gain.high, gain.p) if gain else ()
    return Rung(cap, percentile, max(0.0, removed), model.name, gini, *difference)


def ladder_chart(view: View, rungs: Sequence[Rung]) -> Chart:
    """The gain of each challenger or, without one, the Gini."""
    models, champion, series = view.result.models, view.result.champion, []
    for slot, model in enumerate(models):
        own = [rung for rung in rungs if rung.model == model]
        at = [step + (slot - len(models) / 2) * 0.3 / len(models) * (len(models) > 2) for step in range(len(own))]
        if len(models) == 1:
            series.append(Series(model, marker_pen(slot), at, [rung.lorenz_gini for rung in own]))
        elif model != champion:
            gains = [(rung.difference, rung.difference_low, rung.difference_high) for rung in own]
            series.append(Series(model, marker_pen(slot), at, *zip(*gains, strict=True)))
    caps = Axis("Cap on each row's loss", labels=[_cap_words(rung) for rung in rungs if rung.model == champion])
    if len(models) == 1:
        reading = "A Gini that moves as the cap falls rests on the largest losses."
        return Chart("Lorenz Gini at each cap", reading, caps, Axis(LORENZ_GINI.label), series)
    reading = "A gain whose 95% interval stays above 0 as the cap falls does not hang on the choice of cap."
    return Chart(f"Gain over {champion} at each cap", reading, caps, Axis("Difference in Lorenz Gini"), series, rule=0)


def ladder_table(view: View, rungs: Sequence[Rung]) -> ReportTable:
    champion, *challengers = view.result.models
    rows = [rung for rung in rungs if rung.model in (challengers or [champion])]
    base = {rung.cap: rung.lorenz_gini for rung in rungs if rung.model == champion}
    named = [labels("Challenger", [row.model for row in rows])] if len(challengers) > 1 else []
    columns = [
        labels("Cap", map(_cap_words, rows)),
        *named,
        numbers("Loss removed", [row.share_removed for row in rows], PERCENT),
        numbers(champion, [base[row.cap] for row in rows], FINE),
    ]
    if challengers:
        gains = [(row.difference, row.difference_low, row.difference_high) for row in rows]
        columns += [
            numbers("Its Gini" if named else challengers[0], [row.lorenz_gini for row in rows], FINE),
            intervals("Difference", gains, FINE._replace(signed=True)),
            numbers("p", [row.p for row in rows], P_VALUE),
        ]
    notes = ["Each model's Lorenz Gini with every row's loss capped, at percentiles of the positive losses."]
    return ReportTable("Ladder of caps", columns, [*notes, *view.formulas([LORENZ_GINI.name])], keys=1 + len(named))


def _cap_words(rung: Rung) -> str:
    if rung.percentile == 1:
        return "None"
    amount = amounts([rung.cap]).text(rung.cap)
    return f"{amount} (--cap)" if rung.percentile is None else f"{amount} ({100 * rung.percentile:g}%)"
