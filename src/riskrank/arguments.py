"""The command's arguments and help. The options of ``validate`` take their types from ``Settings``."""

import argparse
from collections.abc import Sequence
from typing import Any, NoReturn

from riskrank._version import __version__
from riskrank.errors import InputError
from riskrank.validation.settings import flag, options, refuse_unknown

_READING = {
    "sheet": ("NAME", "the worksheet of an Excel file"),
    "encoding": ("NAME", "of text that is not UTF-8, UTF-16 or cp1252"),
    "decimal": (None, "the decimal mark, where the file does not settle it"),
}
GROUPS: dict[str, dict[str, tuple[str | None, str]]] = {
    "what to validate": {
        "target": (
            "TARGET",
            "frequency (claims / exposure), severity (loss / claims), pure-premium (loss / exposure) or event",
        ),
        "predicted": ("COL", "a model's predictions; repeat for more, the champion first"),
        "claims": ("COL", "the number of claims"),
        "loss": ("COL", "the amount of loss"),
        "exposure": ("COL", "the time at risk"),
        "unit_exposure": (None, "give every row an exposure of 1"),
        "outcome": ("COL", "whether the event happened; with --trials, how often"),
        "event": ("LABEL", "the outcome that counts as the event"),
        "trials": ("COL", "the number of cases in each row of a table of grades"),
        "weight": ("COL", "multiplies each row"),
        "safer": ("COL", "a predicted column where higher is safer; repeatable"),
        "predicted_as": (None, "what the predictions are"),
        "rows": (None, "whether a row is one policy or a group of them"),
        "cluster": ("COL", "rows that share this are not independent, such as one policy's"),
    },
    "what to add": {
        "by": ("COL", "the measures for each level; repeatable"),
        "period": ("COL", "the measures over time"),
        "period_unit": (None, "how to group dates"),
        "split": ("COL", "separates holdout from training rows"),
        "holdout": ("VALUE", "the value of --split that marks the holdout"),
        "premium": ("COL", "the current premium, for loss ratio lift and ordered Ginis"),
        "premium_as": (None, "what the premium is"),
        "cap": ("AMOUNT", "cap each row's loss"),
        "bands": ("N", "the number of lift bands (10)"),
        "power": ("P", "of the Tweedie deviance for pure premium (1.5)"),
        "grade": ("COL", "test each rating grade"),
        "cutoff": ("X", "the confusion matrix at this prediction; repeatable"),
        "reference_auc": ("AUC", "test for a fall from this value"),
        "field": (None, "add the conventions of this field"),
        "require": (
            "RULE",
            'exit with 1 unless it holds, such as "lorenz_gini >= 0.25" or "MODEL: auc.low > 0.7"; repeatable',
        ),
    },
    "how to read the file": {
        **_READING,
        "date_order": (None, "of day, month and year, where the file does not settle it"),
        "blank_as_zero": (None, "read blank claims and losses as zero"),
        "drop_missing": (None, "drop rows with other missing values, for all models alike"),
        "memory_limit": ("SIZE", "such as 2GB; a larger job goes through the disk"),
    },
    "words for the report": {
        "title": ("TEXT", "its title"),
        "purpose": ("TEXT", "what the validation is for"),
        "limitations": ("TEXT", "what it does not cover"),
    },
}


class _Parser(argparse.ArgumentParser):
    def __init__(self, **keywords: Any) -> None:
        super().__init__(allow_abbrev=False, **keywords)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}. See {self.prog} --help.")


class _Once(argparse.Action):
    def __call__(
        self, parser: argparse.ArgumentParser, found: argparse.Namespace, value: Any, _: str | None = None
    ) -> None:
        if getattr(found, self.dest) not in (None, value):
            parser.error(f"{flag(self.dest)} is given twice, but takes one value")
        setattr(found, self.dest, value)


def parse(arguments: Sequence[str]) -> dict[str, Any]:
    """The command's name under "command", and its options, None where not given."""
    parser = _Parser(
        prog="riskrank", description="Does the model rank risk, is its level right, is it better, and how sure are we?"
    )
    parser.add_argument("--version", action="version", version=f"riskrank {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    file_help = "CSV, Excel, Parquet, Arrow or SAS; - for standard input"

    demo = commands.add_parser("demo", help="simulate a book, validate it and write a report")
    demo.add_argument("book", nargs="?", choices=["motor", "credit"], default="motor")

    validate = commands.add_parser(
        "validate",
        help="validate the models in a scored file",
        usage="riskrank validate FILE --target TARGET --predicted COL [options]",
        epilog="Exit status: 0 done, 1 a --require rule failed, 2 input or usage refused, 3 a fault in riskrank.",
    )
    validate.add_argument("file", nargs="?", metavar="FILE", help=file_help)
    validate.add_argument(
        "--out", action="extend", nargs="+", metavar="FILE", help="write .html, .pdf, .xlsx or .json; repeatable"
    )
    validate.add_argument("--settings", action=_Once, metavar="FILE", help="read options from a TOML file")
    for title, described in GROUPS.items():
        _add_options(validate.add_argument_group(title), described)

    inequality = commands.add_parser("inequality", help="the economists' Gini of a column")
    inequality.add_argument("file", metavar="FILE", help=file_help)
    inequality.add_argument("--values", action=_Once, metavar="COL", required=True, help="the amounts, such as incomes")
    _add_options(inequality, {"weight": ("COL", "survey weights"), **_READING})

    for command in (validate, inequality):
        command.add_argument("--json", action="store_true", help="print the result as JSON")
    found, unknown = parser.parse_known_args(arguments or ["--help"])
    flags = [word.partition("=")[0] for word in unknown if word.startswith("--")]
    refuse_unknown(flags, commands.choices[found.command]._option_string_actions)
    if unknown:
        raise InputError(
            f"{unknown[0]!r} was not expected. Repeat an option for each value, and quote names with spaces."
        )
    return vars(found)


def _add_options(group: Any, described: dict[str, tuple[str | None, str]]) -> None:
    for name, (metavar, text) in described.items():
        option = options()[name]
        if option.kind is bool:
            group.add_argument(flag(name), action="store_true", default=None, help=text)
        else:
            action = "append" if option.repeats else _Once
            group.add_argument(
                flag(name), action=action, type=option.kind, metavar=metavar or "|".join(option.choices), help=text
            )
