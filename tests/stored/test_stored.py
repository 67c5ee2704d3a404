"""What a release stored opens whole. The results are of simulated books, as commit d71c9b3 saved them."""

import json
import lzma
import shutil
import tomllib
from pathlib import Path

import pandas as pd
import pytest

import riskrank as rr
from riskrank import demo

HERE = Path(__file__).parent
each_result = pytest.mark.parametrize("stored", sorted(HERE.glob("results-*/*.xz")), ids=lambda path: path.name)


def unpacked(stored, folder):
    (folder / "stored.json").write_bytes(lzma.decompress(stored.read_bytes()))
    return folder / "stored.json"


@each_result
def test_a_stored_result_opens_whole(stored, tmp_path):
    path = unpacked(stored, tmp_path)
    result, saved = rr.load(path), json.loads(path.read_text())
    assert result.to_dict() == saved
    result.save(tmp_path / "again.html")
    assert " ".join(saved.get("validations", [saved])[0]["verdict"].split()[-6:]) in " ".join(repr(result).split())


@pytest.mark.parametrize("suffix", [".pdf", ".xlsx"])
@pytest.mark.parametrize("name", ["motor", "points"])
def test_a_stored_result_draws_in_every_format(name, suffix, tmp_path):
    rr.load(unpacked(HERE / "results-1" / f"{name}.json.xz", tmp_path)).save(tmp_path / f"again{suffix}")
    assert (tmp_path / f"again{suffix}").stat().st_size > 10_000


@pytest.mark.parametrize("stored", sorted(HERE.glob("settings-*/*.toml")), ids=lambda path: path.name)
def test_every_stored_setting_takes_effect(stored, tmp_path):
    for name in ("motor", "credit"):
        pd.DataFrame(getattr(demo, name)(3000).columns).to_csv(tmp_path / f"{name}.csv", index=False)
    result = rr.validate(settings=shutil.copy(stored, tmp_path)).to_dict()
    top = tomllib.loads(stored.read_text())
    for table, part in zip(top.pop("validation", [{}]), result.get("validations", [result]), strict=True):
        for name, value in (top | table).items():
            if name not in ("file", "out"):
                assert part["settings"][name.replace("-", "_")] in (value, [value], str(value))
