"""Every form of a file gives the clean file's book, or a message that names the cause."""

import bz2
import csv
import gzip
import hashlib
import io
import lzma
import pickle
import random
import sys
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import quote
from zoneinfo import ZoneInfo

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from small_book import CLEAN, DATA, SHEET, assert_clean, load

from riskrank import validate
from riskrank.engines.budget import Budget
from riskrank.errors import InputError
from riskrank.inputs.loading import load_numbers, open_book
from riskrank.inputs.readers import currencies, fetching, query
from riskrank.inputs.readers import excel as excel_reader
from riskrank.inputs.readers.lines import MAX_LINE_LENGTH
from riskrank.settings import Settings

SPSS = pytest.param("loans.sav", marks=pytest.mark.sas)
FORMS = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "spaces between": CLEAN.replace(",", " "),
    "aligned": CLEAN.replace(",", "   ").replace("\n", "\n  "),
    "row names": '"id","loss","exposure","p","region"\n'
    + "".join(f'"{at}",{line}\n' for at, line in enumerate(CLEAN.splitlines()[1:])),
    "note below": CLEAN + "Source: claims system\n",
    "padded notes below": CLEAN + ",,,,\nUnaudited,,,,\n(4 rows affected)\n",
    "inch marks": CLEAN.replace("\n2,", '\n2",').replace("\n4,", '\n4",'),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "gzip": gzip.compress(CLEAN.encode()),
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")},
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last newline": CLEAN.rstrip(),
    "titles": "Holdout, loss\n\nsep=,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n3", "\n\n,,,,\n3") + ",,,,\n\n",
    "line of spaces": CLEAN.replace("\n3", "\n  \n3"),
    "quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "line break in a cell": CLEAN.replace("\n2,", '\n"2,\n""b""",'),
    "spaces": CLEAN.replace(",", ", "),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "header case": CLEAN.replace("loss,exposure", "LOSS , Exposure"),
    "label case": CLEAN.replace("5,O'Neil", "5, o'neil "),
    "curly apostrophe": CLEAN.replace("5,O'Neil", "5,O\u2019Neil"),
    "money": CLEAN.replace("1200.5", '"$1,200.50"').replace("0.25,20", "25%,2e1"),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_text(write, form):
    assert_clean(load(write(FORMS[form])))


@pytest.mark.parametrize("name", ["footer.csv", "row_names.tsv", "spaces.txt", "loans.csv.zip", SPSS])
def test_shared_loans(shared, name):
    result = validate(shared / "inputs" / name, target="event", outcome="bad", predicted="pd").to_dict()
    assert result["models"]["pd"]["measures"]["auc"]["value"] == pytest.approx(5 / 6)


def test_note_below_the_table_is_quoted(shared):
    with open_book(shared / "inputs/footer.csv", Settings(target="event", outcome="bad", predicted=("pd",))) as book:
        assert "'Amount lent in all: 5000'" in book.notes[0].message


def test_a_sign_may_stand_beside_its_code(write):
    assert_clean(load(write(CLEAN.replace("1200.5", "EUR 1200.5").replace(",70,", ",70 €,"))))


def test_second_currency_far_down(write, monkeypatch):
    monkeypatch.setattr(currencies, "_HEAD_ROWS", 2)
    with pytest.raises(InputError, match="one currency"):
        load_numbers(write("a\n$1\n$2\n$3\n£4\n"), ["a"])
    with pytest.raises(InputError, match="line 4"):
        load_numbers(write("a\n1\n2\n$3\n£4\n"), ["a"])


@pytest.mark.parametrize("zone", ["Europe/Paris", "+05:30", "-03:30", "America/Chicago"])
@pytest.mark.parametrize("unit", ["us", "ns"])
def test_parquet_keeps_its_time_zone(tmp_path, zone, unit):
    days = pd.to_datetime(["2024-01-01 00:00", "2024-01-31 23:59"] * 2).tz_localize(zone)
    pq.write_table(pa.table(DATA | {"day": pa.array(days, pa.timestamp(unit, zone))}), tmp_path / "book")
    assert load(tmp_path / "book", period="day").period.levels == ("2024-01",)


@pytest.mark.sas
@pytest.mark.parametrize("writer", ["write_sav", "write_dta", "write_xport"])
def test_statistical_packages(tmp_path, writer):
    import pyreadstat

    frame = pd.DataFrame(DATA).assign(day=[date(2024, 1, 5), None, date(2024, 2, 1), date(2024, 2, 9)])
    getattr(pyreadstat, writer)(frame, str(tmp_path / "book"))
    book = load(tmp_path / "book", period="day")
    assert_clean(book)
    assert book.period.levels == ("2024-01", "2024-02", "(missing)")


def test_old_spark_is_refused(monkeypatch):
    frame = type("DataFrame", (), {"mapInPandas": None, "sparkSession": SimpleNamespace(version="3.5.1")})()
    monkeypatch.setitem(sys.modules, "pyspark", SimpleNamespace(__version__="4.0.0"))
    with pytest.raises(InputError, match=r"needs Spark 4 or later, and this is Spark 3\.5\.1"):
        load(frame)


def test_path_is_no_pattern(write):
    write("other", "it's g1.csv")
    book = load(write(CLEAN, "it's g[1].csv"))
    assert_clean(book)
    assert book.sha256 == hashlib.sha256(CLEAN.encode()).hexdigest()


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    assert_clean(load("-"))


def test_stated_encoding(write):
    assert_clean(load(write(CLEAN.encode("cp850")), encoding="cp850"))
    with pytest.raises(InputError, match="--encoding 'klingon' is unknown"):
        load(write(CLEAN), encoding="klingon")
    with pytest.raises(InputError, match="--encoding"):
        load(write(CLEAN.encode("cp1252")), encoding="utf-8")


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table])
def test_frames(make):
    assert_clean(load(make({name: pa.array(values) for name, values in DATA.items()})))


def test_duckdb_relation():
    with duckdb.connect() as connection:
        relation = connection.from_arrow(pa.table(DATA))
        assert_clean(load(relation.select("*, 1 AS other")))
        with pytest.raises(InputError, match="both named 'loss'"):
            load(relation.select("*, 1 AS loss"))


@pytest.mark.parametrize("make", [pl.DataFrame, pl.LazyFrame])
def test_local_dates_are_kept(make):
    frame = make(DATA | {"day": [datetime(2024, 1, 1, tzinfo=ZoneInfo("Europe/Paris"))] * 4}, strict=False)
    assert load(frame, period="day").period.levels == ("2024-01",)


@pytest.mark.parametrize("form", ["clean", "titles", "empty rows", "mixed line ends", "line of spaces"])
def test_long_files_are_streamed_by_the_same_rules(write, monkeypatch, form):
    monkeypatch.setattr(Budget, "holds", lambda *_: False)
    with open_book(
        write(FORMS[form]), Settings(target="frequency", claims="id", exposure="exposure", predicted=("p",))
    ) as book:
        assert (book.engine, book.rows.total(lambda batch: batch["exposure"].sum(), ["exposure"])) == ("duckdb", 2.75)
    with pytest.raises(InputError, match="has 3 cells"):
        load(write(FORMS[form] + "5,0,1"), by=())


def test_long_files_are_gathered_in_batches(write, monkeypatch):
    monkeypatch.setattr(fetching, "FEW_ROWS", 0)
    monkeypatch.setattr(fetching, "_BATCH_ROWS", 3)
    assert_clean(load(write(CLEAN)))


def test_frame_of_odd_types():
    frame = pd.DataFrame(DATA).astype({"region": "category", "exposure": "float16"})
    frame["loss"] = [Decimal(str(value)) for value in DATA["loss"]]
    frame["p"] = [10.25, "30", 20, " 5 "]
    assert_clean(load(frame))


def test_ordered_categories_keep_their_order():
    grades = pd.Categorical(["low", "high", None, "medium"], ["low", "medium", "high"], ordered=True)
    frame = pd.DataFrame(DATA).assign(grade=grades, band=lambda frame: pd.cut(frame["p"], [-20, -5, 8, 15, 99]))
    book = load(frame, by=("band",), period="grade")
    assert book.segments[0].levels == ("(-5, 8]", "(8, 15]", "(15, 99]")
    assert book.period.levels == ("low", "medium", "high", "(missing)")
    stages = pl.Series(["after", "before"] * 2, dtype=pl.Enum(["before", "after"]))
    assert load(pl.DataFrame(DATA | {"s": stages}, strict=False), period="s").period.levels == ("before", "after")


@pytest.mark.parametrize("save", ["to_parquet", "to_feather"])
@pytest.mark.parametrize("unit", "DMQY")
def test_saved_pandas_periods(tmp_path, save, unit):
    frame = pd.DataFrame(DATA).assign(day=pd.to_datetime(["2023-11-05", "2024-02-01", None, None]).to_period(unit))
    getattr(frame, save)(tmp_path / "book")
    assert load(tmp_path / "book", period="day").period == load(frame, period="day").period


def test_bands_that_pandas_saved(tmp_path):
    bands = pa.DictionaryArray.from_arrays([1, 0, None, 0], [{"left": 5, "right": 10}, {"left": 10, "right": 20}])
    table = pa.table(DATA).append_column("band", bands)
    with pa.ipc.new_file(tmp_path / "book", table.schema) as writer:
        writer.write(table)
    assert load(tmp_path / "book", search=True).searched[-1].levels == ("5 to 10", "10 to 20", "(missing)")


@pytest.mark.parametrize("label", ["≥50k", "€ zone"])
def test_valid_utf8_is_read_as_utf8(write, label):
    path = write("loss,exposure,p,region\n" + f"€0.00,1,2,{label}\n" * 3000)
    assert load(path).segments[0].levels == (label,)


def test_parquet_and_arrow(tmp_path):
    table = pa.table(DATA)
    pq.write_table(table, tmp_path / "book.parquet")
    assert_clean(load(tmp_path / "book.parquet"))
    for new in (pa.ipc.new_file, pa.ipc.new_stream):
        with new(str(tmp_path / "book.arrow"), table.schema) as writer:
            writer.write(table)
        assert_clean(load(tmp_path / "book.arrow"))


def test_arrow_file_of_odd_types(tmp_path):
    frame = pl.DataFrame(DATA | {"day": [datetime(2024, 1, 1, tzinfo=ZoneInfo("Europe/Paris"))] * 4}, strict=False)
    frame.cast({"region": pl.Categorical, "p": pl.String}).write_ipc(tmp_path / "book.arrow", compression="zstd")
    book = load(tmp_path / "book.arrow", period="day")
    assert_clean(book)
    assert book.period.levels == ("2024-01",)


def test_parquet_folder_with_differing_types(tmp_path, write):
    table = pa.table(DATA)
    pq.write_table(table[:1].set_column(0, "loss", pa.array([0])), tmp_path / "a.parquet")
    pq.write_table(table[1:], tmp_path / "b.parquet")
    write("", "_SUCCESS")
    assert_clean(load(tmp_path))


def test_parquet_parts_are_known_by_content_and_partitions_only_within_the_folder(tmp_path, write):
    folder, table = tmp_path / "p=0.5" / "book", pa.table(DATA | {"file_index": [7] * 4}).drop_columns("region")
    for row, region in enumerate(DATA["region"]):
        (part := folder / f"{row}" / "loss=9" / f"region={quote(region)}").mkdir(parents=True)
        pq.write_table(table[row : row + 1], part / ("part.parquet.gzip" if row else "part.parquet"))
    write("A note", folder / "README")
    assert_clean(load(folder))


def test_parquet_names_that_differ_in_case(tmp_path):
    pq.write_table(pa.table({"Loss": [9, 9, 9, 9]} | DATA), tmp_path / "book.parquet")
    assert_clean(load(tmp_path / "book.parquet"))


@pytest.mark.sas
def test_sas():
    """The file is DATA, written by the readstat command and gzipped."""
    assert_clean(load(Path(__file__).with_name("book.sas7bdat.gz")))


def test_sas_names_its_extra(write, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(InputError, match=r"\.\[sas\]"):
        load(write(bytes(12) + b"\xc2\xea\x81\x60" + bytes(300), "book.sas7bdat"))


def test_workbook(excel):
    shifted = [[None, *row] for row in SHEET]
    assert_clean(load(excel(notes=[["Read me"]], data=[[], [None, "Title"], *shifted[:3], [], *shifted[3:]])))
    twins = excel(train=SHEET[:3], test=SHEET)
    assert_clean(load(twins, sheet="Test"))
    with pytest.raises(InputError, match="Choose one with --sheet"):
        load(twins)


def test_workbook_keeps_digits_and_dates(excel):
    rows = [["y", "p", "day"], [0, 0.1234567890123, date(2023, 1, 5)], [1, "50%", date(2024, 3, 1)], [1, 1.234, None]]
    settings = Settings(target="event", outcome="y", predicted=("p",), period="day", period_unit="year")
    with open_book(excel(data=rows), settings) as book:
        assert book.rows.data["model_0"].tolist() == [0.1234567890123, 0.5, 1.234]
    assert book.period.levels == ("2023", "2024", "(missing)")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (["#DIV/0!", 1, 2, "A"], r"'loss' has a spreadsheet error on row 7 \('#DIV/0'\)"),
        ([1, "soon", 2, "A"], r"'exposure' is not a finite number on row 7 \('soon'\)"),
        ([1270.5, 2.75, None, "Total"], "Row 7 is a totals row"),
    ],
)
def test_workbook_refusals(excel, row, message):
    with pytest.raises(InputError, match=message):
        load(excel(data=[*SHEET, [], row]), blank_as_zero=True)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (CLEAN.partition("\n")[0], "no rows of data"),
        (CLEAN + "5,0,1", "Line 6 has 3 cells where the header has 5"),
        (CLEAN + "5,1,200,1,3,A\n", "Line 6 has 6 cells"),
        (CLEAN.replace("\n3,", '\n"3,'), "Line 4 .*quotation mark"),
        ("Title\n\n" + CLEAN + "\n5,#N/A,1,3,A\n", r"spreadsheet error on line 9 \('#N/A'\)"),
        (CLEAN + ",,,,\n5,about 3,1,3,A\n6,x,1,3,A\n", r"'loss' .* 2 rows, first on line 7 \('about 3'\)"),
        (CLEAN + '5,0,"0,5",3,A\n', r"'exposure' is read with a decimal point.* line 6 \('0,5'\)"),
        (CLEAN + "5,,,,\n", "has no value on line 6"),
        (CLEAN + "Total,1270.5,2.75,65.25,\n", "Line 6 is a totals row"),
        (CLEAN.replace("id,", "loss,"), "Columns 1 and 2 are both named 'loss'"),
        (CLEAN.replace("exposure", "exposures"), r"no column 'exposure'. Did you mean 'exposures'\?"),
        (gzip.compress(CLEAN.encode())[:-12], "cut short"),
        (b"PK\x03\x04 and no more", "zip file is damaged"),
        (b"\xd0\xcf\x11\xe0 and no more", "not a readable workbook"),
        (gzip.compress(b"X\n\0\0\0\x03\0\x04"), "is R data"),
        (pickle.dumps(DATA), "is a Python pickle"),
        ('[{"loss": 1}]', "is JSON"),
        (bytes(range(1, 128)) * 3, "neither in a format"),
        (CLEAN.replace("1200.5", "$1200.5").replace(",70,", ",70 €,"), r"'loss' has amounts in '\$', '€'"),
        ("Paid loss,Earned exposure\n1,1\n", "no column 'loss'. .*'Paid loss'"),
        (CLEAN + "P-5", "Line 6 has 1 cell"),
        (CLEAN.replace("\n3,", "\nPage 2 of 2\n3,"), "Line 4 has 1 cell"),
        (CLEAN.replace("\n", ",9\n").replace("region,9", "region"), "Line 2 has 6 cells"),
        (b"PAR1 and no more", "cannot be read"),
        (b"ARROW1\0\0 and no more", "damaged"),
    ],
)
def test_refusals(write, content, message):
    with pytest.raises(InputError, match=message):
        load(write(content))


def test_missing_file(tmp_path):
    with pytest.raises(InputError, match="There is no file"):
        load(tmp_path / "absent.csv")


def test_limits(write, excel, monkeypatch):
    with pytest.raises(InputError, match="longer than"):
        load(write("x" * (MAX_LINE_LENGTH + 1)))
    with pytest.raises(InputError, match="more than 20,000 columns"):
        load(write("loss," * 20_001))
    monkeypatch.setattr(excel_reader, "MAX_UNPACKED_BYTES", 100)
    with pytest.raises(InputError, match="unpacks to more than"):
        load(excel(data=SHEET))
    monkeypatch.setattr(query, "MAX_LEVELS", 2)
    with pytest.raises(InputError, match="more than 2 different values"):
        load(write(CLEAN))


def test_number_that_reads_two_ways(write):
    path = write("a;b\n12;1\n1.234;2\n")
    with pytest.raises(InputError, match=r"'1\.234' on line 3.*--decimal"):
        load_numbers(path, ["a"])
    assert load_numbers(path, ["a"], decimal="point")["a"][1] == 1.234
    assert load_numbers(path, ["a"], decimal="comma")["a"][1] == 1234
    assert load_numbers(write("a;b\n12;1\n1.234;0,5\n"), ["a"])["a"][1] == 1234


@pytest.mark.parametrize("last", ["0.25", "0,25"])
def test_first_decimal_far_down(write, last):
    assert load_numbers(write("a\n" + "1\n" * 30_000 + last), ["a"])["a"].sum() == 30_000.25


def test_odd_cells_far_down_a_plain_column(write):
    plain = "a,b\n" + "0.5,1\n" * 1000
    assert load_numbers(write(plain + ',\n"$1,000",1\n'), ["a"])["a"].sum() == 1500
    with pytest.raises(InputError, match="no value on line 1002"):
        load_numbers(write(plain + ",1\n"), ["a"])
    for cell in ('"1,5"', "0x10", "1.5 kg", "1.2.3", "TRUE", "1 5"):
        with pytest.raises(InputError, match="line 1002"):
            load_numbers(write(f"{plain}{cell},1\n"), ["a"])


@pytest.mark.parametrize(("cell", "message"), [("-1", "negative"), ("NA", "no value"), ("inf", "not a finite")])
def test_numbers_are_finite_and_not_negative(write, cell, message):
    with pytest.raises(InputError, match=f"{message}.* line 4"):
        load_numbers(write(f"a\n1\n\n{cell}\n"), ["a"])


@pytest.mark.parametrize("seed", range(25))
def test_random_dialects(write, seed):
    rng = random.Random(seed)
    decimal, thousands = rng.choice([(".", ""), (".", ","), (".", "'"), (",", ""), (",", "."), (",", "\u00a0")])
    money, negative = rng.choice(["{}", "€{}", "{} €", "USD {}"]), rng.choice(["-{}", "({})"])

    def spell(value):
        text = money.format(f"{abs(value):,.2f}".translate({44: thousands, 46: decimal}))
        return negative.format(text) if value < 0 else text

    values = [[round(rng.uniform(-1e5, 1e7) * rng.random() ** 4, 2), round(rng.uniform(-9, 9), 2)] for _ in range(30)]
    text = io.StringIO()
    writer = csv.writer(
        text,
        delimiter=rng.choice(",;\t|"),
        lineterminator=rng.choice(["\n", "\r\n", "\r"]),
        quoting=rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
    )
    writer.writerows([["Résumé"], []] * rng.randrange(2) + [["note", "Loss", "p"]])
    for row in values:
        writer.writerows([[rng.choice(["l'été", 'a "b"', "c,d;e"]), *map(spell, row)]] + [[]] * (rng.random() < 0.1))
    path = write(text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])))
    data = load(path, exposure=None, unit_exposure=True, by=()).rows.data
    assert [list(row) for row in zip(data["actual"], data["model_0"], strict=True)] == values


def test_damaged_files_raise_only_input_errors(write):
    rng, refused = random.Random(0), 0
    for _ in range(60):
        content = bytearray(CLEAN.encode())
        for _ in range(rng.randint(1, 4)):
            content.insert(rng.randrange(len(content)), rng.choice(b'\0\n\r",;.-e9 \xff'))
        try:
            assert load(write(bytes(content))).row_count <= 5
        except InputError:
            refused += 1
    assert 0 < refused < 60
