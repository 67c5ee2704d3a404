"""Which columns a settings needs, and which combinations of options make no sense."""

from riskrank.errors import InputError
from riskrank.inputs.labels import fold
from riskrank.inputs.source import WantedColumn
from riskrank.inputs.wording import quoted
from riskrank.settings import Settings


def model_key(index: int) -> str:
    return f"model_{index}"


def segment_key(index: int) -> str:
    return f"segment_{index}"


def is_safer(name: str, settings: Settings) -> bool:
    return fold(name) in map(fold, settings.safer)


def wanted_columns(settings: Settings) -> dict[str, WantedColumn]:
    """The columns to read, by key. ``exposure`` is whatever divides the actual: years, claims or trials."""
    _check_lists(settings)
    _check_pairs(settings)
    columns = _event_columns(settings) if settings.target == "event" else _amount_columns(settings)
    columns += [WantedColumn(model_key(index), name) for index, name in enumerate(settings.predicted)]
    columns += [WantedColumn(segment_key(index), name, "segment") for index, name in enumerate(settings.by)]
    optional = [
        WantedColumn("weight", settings.weight or ""),
        WantedColumn("premium", settings.premium or ""),
        WantedColumn("cluster", settings.cluster or "", "identifier"),
        WantedColumn("period", settings.period or "", "day"),
        WantedColumn("grade", settings.grade or "", "label"),
        WantedColumn("holdout", settings.split or "", "label"),
    ]
    return {column.key: column for column in columns + [column for column in optional if column.name]}


def _check_lists(settings: Settings) -> None:
    for name in settings.safer:
        if fold(name) not in map(fold, settings.predicted):
            raise InputError(f"--safer names {quoted(name)}, which is not a predicted column. Add it to --predicted.")
    if not settings.predicted:
        raise InputError("Name at least one column of predictions with --predicted.")
    for option, names in (("--predicted", settings.predicted), ("--by", settings.by)):
        folded = [fold(name) for name in names]
        for name in names:
            if folded.count(fold(name)) > 1:
                raise InputError(f"{option} names {quoted(name)} twice. Name each column once.")


def _check_pairs(settings: Settings) -> None:
    if settings.exposure and settings.unit_exposure:
        raise InputError("--exposure and --unit-exposure contradict each other. Give only one of them.")
    if settings.split and settings.holdout is None:
        raise InputError("--split needs --holdout, the value that marks the holdout rows.")
    for option, value, needed, column in (
        ("--holdout", settings.holdout, "--split", settings.split),
        ("--premium-as", settings.premium_as, "--premium", settings.premium),
        ("--period-unit", settings.period_unit, "--period", settings.period),
        ("--event", settings.event or None, "--outcome", settings.outcome),
    ):
        if value is not None and not column:
            raise InputError(f"{option} needs {needed}, the column that it applies to.")


def _amount_columns(settings: Settings) -> list[WantedColumn]:
    for option, given in (
        ("--trials", settings.trials),
        ("--grade", settings.grade),
        ("--event", settings.event),
        ("--predicted-as probability", settings.predicted_as == "probability"),
    ):
        if given:
            raise InputError(f"{option} is for --target event, not {settings.target}. Remove it or change the target.")
    who = f"--target {settings.target}"
    if settings.target != "pure-premium" and not settings.claims:
        raise InputError(f"{who} needs --claims, the column of claim counts.")
    if settings.target != "frequency" and not settings.loss:
        raise InputError(f"{who} needs --loss, the column of loss amounts.")
    actual = WantedColumn("actual", str(settings.claims if settings.target == "frequency" else settings.loss))
    if settings.target == "severity":
        return [actual, WantedColumn("exposure", str(settings.claims))]
    return [actual, *_exposure(settings, who)]


def _event_columns(settings: Settings) -> list[WantedColumn]:
    name = settings.outcome or settings.claims
    if not name:
        raise InputError("--target event needs --outcome, or --claims to count any claim as an event.")
    if settings.trials:
        if settings.event:
            raise InputError("With --trials the outcome is a count of events, so --event does not apply. Remove it.")
        if settings.predicted_as == "rate":
            raise InputError("With --trials, --predicted-as is probability, or total for expected numbers of events.")
        return [WantedColumn("actual", name), WantedColumn("exposure", settings.trials)]
    if settings.rows == "groups":
        raise InputError("Groups of events need --trials, the column that says how many each row holds.")
    if settings.predicted_as is None and (settings.exposure or not settings.outcome):
        raise InputError(
            f"For an event {'with --exposure' if settings.outcome else 'taken from --claims'}, say what the "
            "predictions are: --predicted-as probability (of an event on the row) or --predicted-as rate (per unit "
            "of exposure)."
        )
    actual = WantedColumn("actual", name, "number" if not settings.outcome else "label" if settings.event else "flag")
    has_exposure = settings.predicted_as == "rate" or (settings.predicted_as == "total" and settings.exposure)
    return [actual, *(_exposure(settings, "--predicted-as rate") if has_exposure else [])]


def _exposure(settings: Settings, who: str) -> list[WantedColumn]:
    if not settings.exposure and not settings.unit_exposure:
        raise InputError(f"{who} needs --exposure, or --unit-exposure if every row has an exposure of 1.")
    return [WantedColumn("exposure", settings.exposure)] if settings.exposure else []
