"""Scores with their outcomes, and policies with their claims."""

import hashlib
from contextlib import ExitStack

import numpy as np
import pandas as pd
import pytest

from riskrank import validate
from riskrank.errors import InputError
from riskrank.inputs.loading import open_book, open_source
from riskrank.inputs.source import WantedColumn
from riskrank.settings import Settings

POLICIES = "id,exposure,p\n001,1,10\nb2,0.5,20\n3,1,30\n,1,40\n"
CLAIMS = "ID;amount;cause\n3;100,5;fire\n1;40;theft\n9;7;fire\n3.0;900;fire\n;3;hail\n"
MONEY = {"target": "pure-premium", "loss": "amount", "exposure": "exposure"}


@pytest.fixture
def join(write):
    def join(first=POLICIES, second=CLAIMS, **options):
        given = {"predicted": "p", "join": write(second, "second.csv"), "on": "id"} | options
        with open_book(write(first), Settings.from_options(given)) as book:
            return book

    return join


def test_shared_scores_and_outcomes(shared):
    given = {"target": "event", "outcome": "bad", "predicted": "pd", "join": shared / "inputs/outcomes.csv", "on": "id"}
    for scores in (shared / "inputs/scores.csv", pd.read_csv(shared / "inputs/scores.csv")):
        assert validate(scores, **given).to_dict()["models"]["pd"]["measures"]["auc"]["value"] == pytest.approx(5 / 6)


def test_a_table_with_its_own_counts_is_no_list_of_claims(join):
    second, options = "id,ClaimNb\n1,2\n3,1\n", {"target": "frequency", "exposure": "exposure"}
    with pytest.raises(InputError, match=r"'ClaimNb'.*--claims"):
        join(second=second, **options)
    assert join(second=second, **options, claims="ClaimNb").rows.data["actual"].tolist() == [2, 0, 1, 0]


def test_claims_are_not_to_be_thinned_out(join):
    with pytest.raises(InputError, match=r"not 'cause'\. If its rows are claims"):
        join(**MONEY, exclude="cause=theft")


def test_claims_are_summed_and_the_unmatched_counted(join):
    book = join(**MONEY)
    assert book.rows.data["actual"].tolist() == [40, 0, 1000.5, 0]
    notes = {note.code: (note.rows, note.actual, note.exposure) for note in book.notes}
    assert (notes["unmatched_rows"], notes["unmatched_joined_rows"]) == ((2, 0, 1.5), (2, 10, 0))
    assert book.sha256 == hashlib.sha256(POLICIES.encode()).hexdigest()
    assert book.joined.sha256 == hashlib.sha256(CLAIMS.encode()).hexdigest()


@pytest.mark.parametrize(("cap", "amount", "capped"), [(200, 200, [40, 0, 300.5, 0]), ("60%", 40, [40, 0, 80, 0])])
def test_a_cap_applies_to_each_claim(join, cap, amount, capped):
    book = join(**MONEY, cap=cap)
    assert (book.joined.cap, book.rows.data["capped"].tolist()) == (amount, capped)


def test_claims_are_counted(join):
    frequency = join(target="frequency", exposure="exposure")
    assert (frequency.rows.data["actual"].tolist(), frequency.joined.unmatched_actual) == ([1, 0, 2, 0], 2)
    assert join(target="severity", loss="amount").rows.data["exposure"].tolist() == [1, 0, 2, 0]


def test_a_blank_claim_does_not_blank_its_policy(join):
    with pytest.raises(InputError, match=r"second\.csv': Column 'amount' has no value on line 7"):
        join(second=CLAIMS + "3;;fire\n", **MONEY)
    assert join(second=CLAIMS + "3;;fire\n", **MONEY, blank_as_zero=True).rows.data["actual"][2] == 1000.5


def test_a_missing_outcome_is_never_taken_for_a_good_one(join):
    given = {
        "first": "id,p\n1,0.1\n2,0.2\n3,0.3\n",
        "second": "id,bad\n3,Yes\n1,No\n",
        "target": "event",
        "outcome": "bad",
    }
    with pytest.raises(InputError, match="line 3, which matches no row of"):
        join(**given)
    assert join(**given, drop_missing=True).rows.data["actual"].tolist() == [0, 1]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"first": POLICIES + "3,1,5\n"}, "'3' on both line 4 and line 6, so rows of .* would count twice"),
        ({"by": "cause"}, "on both line 2 and line 5. Only claims and losses are summed for a key, not 'cause'"),
        ({"second": CLAIMS + "3;soon;fire\n"}, r"not a finite number on line 7 \('soon'\)"),
        ({"second": "id,amount\nX1,5\n"}, "No 'id' of .* such as 'X1', is in the first table"),
        ({"second": "key,amount\n1,5\n"}, r"second\.csv': There is no column 'id'"),
        ({"loss": "amounts"}, "Did you mean 'amount'"),
        ({"first": POLICIES.replace("exposure", "amount"), "exposure": "p"}, "No column is taken"),
        ({"on": None}, "Give both"),
        ({"join": "absent.csv"}, r"no file 'absent\.csv'"),
        ({"target": "frequency", "loss": None, "second": "id,age\n1,30\n3,40\n", "by": "age"}, "needs --claims"),
    ],
)
def test_refusals(join, changes, message):
    with pytest.raises(InputError, match=message):
        join(**MONEY | changes)


def test_both_tables_are_searched(write):
    settings = Settings(join=str(write("id,age,x\n1,30,1\n3,40,1\n", "ages.csv")), on="id", search=True, ignore=("x",))
    with ExitStack() as held, open_source(write(POLICIES), [WantedColumn("model_0", "p")], settings, held) as source:
        assert [column.name for column in source.columns] == ["p", "exposure", "age"]
        assert list(source.skipped) == ["id", "x"]


def test_many_claims_give_what_pandas_gives(tmp_path):
    rng = np.random.default_rng(0)
    policies = pd.DataFrame({"id": rng.permutation(300_000), "exposure": 1.0, "p": rng.uniform(5, 15, 300_000)})
    claims = pd.DataFrame({"id": rng.integers(0, 310_000, 30_000), "amount": rng.integers(1, 200, 30_000)})
    claims.to_parquet(tmp_path / "claims")
    given = MONEY | {"predicted": "p", "join": tmp_path / "claims", "on": "id", "memory_limit": "500MB"}
    with open_book(policies, Settings.from_options(given)) as book:
        actual = np.concatenate(book.rows.scan(lambda batch: batch["actual"], ["actual"]))
    np.testing.assert_array_equal(actual, policies["id"].map(claims.groupby("id")["amount"].sum()).fillna(0))
    assert book.joined.unmatched_actual == claims["amount"][claims["id"] >= 300_000].sum()
