"""Tables in parts: folders, zip archives and formats with a log."""

import gzip
import hashlib
import shutil
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from small_book import CLEAN, DATA, assert_clean, load

from riskrank.errors import InputError

HEADER, *ROWS = CLEAN.splitlines(keepends=True)


@pytest.fixture
def folder(tmp_path):
    def folder(files):
        for name, content in files.items():
            (path := tmp_path / "book" / name).parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, pa.Table):
                pq.write_table(content, path)
            else:
                path.write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / "book"

    return folder


def test_csv_parts(folder, tmp_path):
    path = folder(
        {
            "part-0.csv": (HEADER + ROWS[0]).replace("\n", "\r\n"),
            "part-1.csv.gz": gzip.compress((HEADER + ROWS[1]).encode()),
            "part-2.csv": HEADER,
            "part-3.csv": f"Title\n{HEADER}{ROWS[2]}\n{ROWS[3]}",
            "_SUCCESS": "",
            ".part-0.csv.crc": "crc",
        }
    )
    for source in (path, shutil.make_archive(tmp_path / "packed", "zip", path)):
        book = load(source)
        assert_clean(book)
        assert "files_not_read" not in [note.code for note in book.notes]
    with pytest.raises(InputError, match=r"line 2 of 'part-4\.csv' \('soon'\)"):
        load(folder({"part-4.csv": HEADER + "5,soon,1,1,A\n"}))


def test_a_folder_is_hashed_by_its_parts(folder):
    parts = {"a/0.csv": HEADER + ROWS[0], "b.csv": HEADER + "".join(ROWS[1:])}
    listing = "".join(f"{hashlib.sha256(text.encode()).hexdigest()}  {name}\n" for name, text in parts.items())
    assert load(folder(parts | {"_SUCCESS": ""})).sha256 == hashlib.sha256(listing.encode()).hexdigest()


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_partitions_may_start_with_an_underscore(folder, kind):
    table = pa.table(DATA)
    parts = [table[:2], table[2:]] if kind == "parquet" else [HEADER + "".join(each) for each in (ROWS[:2], ROWS[2:])]
    path = folder({f"_year=2023/a.{kind}": parts[0], f"_year=2024/a.{kind}": parts[1]})
    assert_clean(load(path))
    assert load(path, by=("_year",)).segments[0].levels == ("2023", "2024")


def test_files_that_are_not_read_are_named(folder):
    book = load(folder({"a.parquet": pa.table(DATA), "_temporary/b.parquet": pa.table(DATA), "README.md": "Hello"}))
    assert_clean(book)
    assert "'README.md', '_temporary/b.parquet'" in book.notes[0].message


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.parquet": pa.table(DATA), "b.csv": CLEAN}, "all text or all Parquet"),
        ({"a.parquet": pa.table(DATA), "b.orc": b"ORC\x11"}, r"In 'b\.orc'.* ORC format"),
        ({"a.csv": CLEAN, "b.csv": CLEAN.replace("loss,exposure", "exposure,loss")}, r"In 'b\.csv'.* unlike"),
        ({"a.csv": CLEAN, "b.csv": CLEAN + "5,0\n"}, r"In 'b\.csv': Line 6"),
        ({"_SUCCESS": ""}, "holds no table"),
    ],
)
def test_folder_refusals(folder, files, message):
    with pytest.raises(InputError, match=message):
        load(folder(files))


@pytest.mark.parametrize(
    ("kind", "log"),
    [("Delta", "_delta_log/0.json"), ("Iceberg", "metadata/v1.metadata.json"), ("Hudi", ".hoodie/hoodie.properties")],
)
def test_tables_with_a_log_are_not_read_as_plain_folders(folder, kind, log):
    above = folder({f"table/{log}": "{}", "table/data/year=2024/a.parquet": pa.table(DATA)})
    for path in (above, above / "table/data/year=2024", *([] if kind == "Delta" else [above / "table"])):
        with pytest.raises(InputError, match=f"in the {kind} format"):
            load(path)


@pytest.mark.delta
def test_delta_table_is_read_through_its_log(tmp_path):
    from deltalake import write_deltalake

    table = pa.table(DATA | {"year": [2024] * 4})
    write_deltalake(tmp_path, table[::-1], partition_by="year")
    write_deltalake(tmp_path, table, mode="overwrite")
    assert len(list(tmp_path.rglob("*.parquet"))) == 2
    book = load(tmp_path, period="year")
    assert_clean(book)
    assert book.period.levels == ("2024",)


def test_zip_from_a_mac_with_a_climbing_name(tmp_path):
    with zipfile.ZipFile(tmp_path / "book.zip", "w") as archive:
        archive.writestr("../../book.csv", CLEAN)
        archive.writestr("__MACOSX/._book.csv", b"\0\5\x16\7")
    assert_clean(load(tmp_path / "book.zip"))
