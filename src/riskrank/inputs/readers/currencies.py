"""A column of amounts is in one currency."""

from collections.abc import Iterable, Sequence

from riskrank.errors import InputError
from riskrank.inputs.readers.cells import Cells
from riskrank.inputs.readers.numbers import currency_sql
from riskrank.inputs.source import WantedColumn
from riskrank.inputs.wording import listed, quoted

_HEAD_ROWS = 20_000
_CODES_OF_SIGNS = {
    "$": "USD AUD CAD NZD HKD SGD MXN US$ A$ AU$ C$ CA$ NZ$ HK$ S$",
    "€": "EUR",
    "£": "GBP",
    "¥": "JPY CNY",
    "₹": "INR",
    "kr": "SEK NOK DKK",
}


def currencies_in(cells: Cells, columns: Sequence[WantedColumn]) -> dict[str, list[str]]:
    """The signs and codes in each column, by key. One whose first numbers have none is searched no further."""

    def search(columns: Sequence[WantedColumn], relation: str) -> dict[str, set[str]]:
        if not columns:
            return {}
        lists = ", ".join(f"list(DISTINCT {currency_sql(cells.text(column))})" for column in columns)
        (found,) = cells.connection.sql(f"SELECT {lists} FROM {relation}").fetchall()
        return {column.key: set(signs or ()) - {None} for column, signs in zip(columns, found, strict=True)}

    found = search(columns, f"(FROM {cells.table.relation} LIMIT {_HEAD_ROWS})")
    if cells.table.row_count > _HEAD_ROWS:
        found |= search([column for column in columns if found[column.key] != {""}], cells.table.relation)
    return {key: sorted(signs - {""}) for key, signs in found.items()}


def refuse_mixed(name: str, currencies: Iterable[str]) -> None:
    """A sign may stand beside a code that it is used for, as € beside EUR."""
    found = set(currencies)
    distinct = sorted(sign for sign in found if found.isdisjoint(_CODES_OF_SIGNS.get(sign, "").split()))
    if len(distinct) > 1:
        raise InputError(
            f"Column {quoted(name)} has amounts in {listed(distinct)}, which cannot be added up or compared. "
            "Convert them to one currency."
        )
