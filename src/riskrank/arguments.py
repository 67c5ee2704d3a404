"""The command's arguments and help, built from ``Settings``."""

import argparse
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import fields
from typing import Any, NoReturn

from riskrank._version import __version__
from riskrank.errors import InputError
from riskrank.options import flag, refuse_unknown, switch
from riskrank.settings import GROUPS, OPTIONS

_FILE_HELP = "CSV, Excel, Parquet, Arrow, SAS, SPSS or Stata, or a folder of parts; - for standard input"
_FULL_HELP = "print every table, not only the answer"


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

    demo = commands.add_parser("demo", help="simulate a book, validate it and write a report")
    demo.add_argument("book", nargs="?", choices=["motor", "credit", "drift"], default="motor")
    demo.add_argument("--full", action="store_true", help=_FULL_HELP)

    _add_run(commands, "validate", "validate the models in a scored file", "--target TARGET --predicted COL")

    _add_run(
        commands, "monitor", "compare new rows with a saved result, with or without outcomes", "--baseline FILE.json"
    )

    inequality = commands.add_parser("inequality", help="the economists' Gini of a column")
    inequality.add_argument("file", metavar="FILE", help=_FILE_HELP)
    inequality.add_argument("--values", action=_Once, metavar="COL", required=True, help="the amounts, such as incomes")
    inequality.add_argument("--json", action="store_true", help="print the result as JSON")
    _add_options(inequality, ["weight", "sheet", "encoding", "decimal"])

    found, unknown = parser.parse_known_args(arguments or ["--help"])
    flags = [word.partition("=")[0] for word in unknown if word.startswith("--")]
    refuse_unknown(flags, commands.choices[found.command]._option_string_actions)
    if unknown:
        raise InputError(
            f"{unknown[0]!r} was not expected. Repeat an option for each value, and quote names with spaces."
        )
    return vars(found)


def _add_run(commands: Any, name: str, purpose: str, needed: str) -> None:
    command = commands.add_parser(
        name,
        help=purpose,
        usage=f"riskrank {name} FILE {needed} [options]",
        epilog="Exit status: 0 done, 1 a --require rule failed, 2 input or usage refused, 3 a fault in riskrank.",
    )
    command.add_argument("file", nargs="?", metavar="FILE", help=_FILE_HELP)
    command.add_argument(
        "--out", action="extend", nargs="+", metavar="FILE", help="write .html, .pdf, .docx, .xlsx or .json; repeatable"
    )
    command.add_argument("--settings", action=_Once, metavar="FILE", help="read options from a TOML file")
    command.add_argument("--full", action="store_true", help=_FULL_HELP)
    command.add_argument("--json", action="store_true", help="print the result as JSON")
    for group in GROUPS:
        heading = re.sub("(?<=.)(?=[A-Z])", " ", group.__name__).lower()
        _add_options(command.add_argument_group(heading), [each.name for each in fields(group)])


def _add_options(group: Any, names: Iterable[str]) -> None:
    for name in names:
        option = OPTIONS[name]
        text = option.help.replace("%", "%%") + ("; repeatable" if option.repeats else "")
        if option.check is switch:
            group.add_argument(flag(name), action="store_true", default=None, help=text)
        else:
            group.add_argument(
                flag(name),
                action="append" if option.repeats else _Once,
                type=_number if option.is_number else str,
                metavar=option.metavar or "|".join(option.choices),
                help=text,
            )


def _number(text: str) -> float | str:
    """Anything else is left for the option's own check, which says what it takes."""
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return text
