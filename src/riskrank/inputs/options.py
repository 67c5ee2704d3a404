"""Which columns a layout needs, and which combinations of options make no sense."""

from riskrank.errors import InputError
from riskrank.inputs.labels import fold
from riskrank.inputs.layout import Layout
from riskrank.inputs.source import Column
from riskrank.inputs.wording import quoted


def model_key(index: int) -> str:
    return f"model_{index}"


def segment_key(index: int) -> str:
    return f"segment_{index}"


def is_safer(name: str, layout: Layout) -> bool:
    return fold(name) in map(fold, layout.safer)


def wanted_columns(layout: Layout) -> dict[str, Column]:
    """The columns to read, by key. ``exposure`` is whatever divides the actual: years, claims or trials."""
    _check_lists(layout)
    _check_pairs(layout)
    columns = _event_columns(layout) if layout.target == "event" else _amount_columns(layout)
    columns += [Column(model_key(index), name) for index, name in enumerate(layout.predicted)]
    columns += [Column(segment_key(index), name, "segment") for index, name in enumerate(layout.by)]
    optional = [
        Column("weight", layout.weight or ""),
        Column("premium", layout.premium or ""),
        Column("cluster", layout.cluster or "", "identifier"),
        Column("period", layout.period or "", "day"),
        Column("grade", layout.grade or "", "label"),
        Column("holdout", layout.split or "", "label"),
    ]
    return {column.key: column for column in columns + [column for column in optional if column.name]}


def _check_lists(layout: Layout) -> None:
    for name in layout.safer:
        if fold(name) not in map(fold, layout.predicted):
            raise InputError(f"--safer names {quoted(name)}, which is not a predicted column. Add it to --predicted.")
    if not layout.predicted:
        raise InputError("Name at least one column of predictions with --predicted.")
    for option, names in (("--predicted", layout.predicted), ("--by", layout.by)):
        folded = [fold(name) for name in names]
        for name in names:
            if folded.count(fold(name)) > 1:
                raise InputError(f"{option} names {quoted(name)} twice. Name each column once.")


def _check_pairs(layout: Layout) -> None:
    if layout.exposure and layout.unit_exposure:
        raise InputError("--exposure and --unit-exposure contradict each other. Give only one of them.")
    if layout.split and layout.holdout is None:
        raise InputError("--split needs --holdout, the value that marks the holdout rows.")
    for option, value, needed, column in (
        ("--holdout", layout.holdout, "--split", layout.split),
        ("--premium-as", layout.premium_as, "--premium", layout.premium),
        ("--period-unit", layout.period_unit, "--period", layout.period),
        ("--event", layout.event, "--outcome", layout.outcome),
    ):
        if value is not None and not column:
            raise InputError(f"{option} needs {needed}, the column that it applies to.")


def _amount_columns(layout: Layout) -> list[Column]:
    for option, given in (
        ("--trials", layout.trials),
        ("--grade", layout.grade),
        ("--event", layout.event),
        ("--predicted-as probability", layout.predicted_as == "probability"),
    ):
        if given:
            raise InputError(f"{option} is for --target event, not {layout.target}. Remove it or change the target.")
    who = f"--target {layout.target}"
    if layout.target != "pure-premium" and not layout.claims:
        raise InputError(f"{who} needs --claims, the column of claim counts.")
    if layout.target != "frequency" and not layout.loss:
        raise InputError(f"{who} needs --loss, the column of loss amounts.")
    actual = Column("actual", str(layout.claims if layout.target == "frequency" else layout.loss))
    if layout.target == "severity":
        return [actual, Column("exposure", str(layout.claims))]
    return [actual, *_exposure(layout, who)]


def _event_columns(layout: Layout) -> list[Column]:
    name = layout.outcome or layout.claims
    if not name:
        raise InputError("--target event needs --outcome, or --claims to count any claim as an event.")
    if layout.trials:
        if layout.event is not None:
            raise InputError("With --trials the outcome is a count of events, so --event does not apply. Remove it.")
        if layout.predicted_as == "rate":
            raise InputError("With --trials, --predicted-as is probability, or total for expected numbers of events.")
        return [Column("actual", name), Column("exposure", layout.trials)]
    if layout.rows == "groups":
        raise InputError("Groups of events need --trials, the column that says how many each row holds.")
    if layout.predicted_as is None and (layout.exposure or not layout.outcome):
        raise InputError(
            f"For an event {'with --exposure' if layout.outcome else 'taken from --claims'}, say what the predictions "
            "are: --predicted-as probability (of an event on the row) or --predicted-as rate (per unit of exposure)."
        )
    actual = Column("actual", name, "number" if not layout.outcome else "flag" if layout.event is None else "label")
    has_exposure = layout.predicted_as == "rate" or (layout.predicted_as == "total" and layout.exposure)
    return [actual, *(_exposure(layout, "--predicted-as rate") if has_exposure else [])]


def _exposure(layout: Layout, who: str) -> list[Column]:
    if not layout.exposure and not layout.unit_exposure:
        raise InputError(f"{who} needs --exposure, or --unit-exposure if every row has an exposure of 1.")
    return [Column("exposure", layout.exposure)] if layout.exposure else []
