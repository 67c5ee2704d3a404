import contextlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import riskrank as rr
from riskrank.exhibits.common.rule_syntax import parse_rule
from riskrank.settings import Settings

TWO_MODELS = Settings(target="event", outcome="y", predicted=("a", "pd.v2: new"), period="year")
EVENT = {"target": "event", "outcome": "bad", "predicted": "pd"}


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("auc>=.7", (None, None, "auc", None, "value", (), ">=", 0.7)),
        (" a: auc.low > 7e-1 ", ("a", None, "auc", None, "low", (), ">", 0.7)),
        ("a.brier <= 1", ("a", None, "brier", None, "value", (), "<=", 1)),
        ("pd.v2: new: auc.gain.low > 0", ("pd.v2: new", None, "auc", "gain", "low", (), ">", 0)),
        ("psi[region, age] < 0.1", (None, None, "psi", None, "value", ("region", "age"), "<", 0.1)),
        ("a: tables.lift.lift[10] > 2", ("a", "lift", "lift", None, "value", ("10",), ">", 2)),
        ("verdict == better | mixed", (None, None, "verdict", None, "value", (), "==", ("better", "mixed"))),
    ],
)
def test_rules_are_parsed(text, parts):
    assert parse_rule(text, TWO_MODELS)[2:] == parts


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gini > 0", "names no figure"),
        ("b: auc > 0", "names the model 'b'"),
        ("auc == 1", "not a rule"),
        ("auc > 1e999", "not a rule"),
        ("auc > 0 or 1", "not a rule"),
        ("print(1) > 0", "not a rule"),
        ("verdict > 0", "not a rule"),
        ("ks.low > 0", "gives ks no interval"),
        ("deviance < 1", "event has no deviance"),
        ("psi < 0.1", "PSI needs"),
        ("auc.change > 0", "needs baseline"),
        ("verdict != worse", "needs a challenger"),
    ],
)
@pytest.mark.parametrize("option", ["require", "warn"])
def test_a_rule_that_can_never_hold_is_refused_before_any_row_is_read(option, text, message):
    with pytest.raises(rr.InputError, match=message):
        rr.validate("absent.csv", **EVENT, **{option: text})


@settings(derandomize=True, max_examples=500, database=None, deadline=None)
@given(st.lists(st.sampled_from(["auc", "a", "verdict", ".low", ".gain", *":. >=!-1e9[]|"]) | st.text()))
def test_any_text_is_a_rule_or_refused(pieces):
    with contextlib.suppress(rr.InputError):
        assert parse_rule("".join(pieces), TWO_MODELS).figure


def statuses(result):
    rules = result.tables["rules"]
    return list(zip(rules["rule"], rules["model"], rules["where"], rules["status"], strict=True))


def test_amber_leaves_the_exit_status_alone_and_red_does_not(loans):
    amber = rr.validate(loans(0), **EVENT, require="slope > 0.8", warn=["auc > 0.9", "spiegelhalter.p > 0.001"])
    assert [status for *_, status in statuses(amber)] == ["green", "amber", "green"]
    assert amber.passed
    assert [each.code for each in amber.findings] == ["warning_raised"]
    red = rr.validate(loans(0), **EVENT, require="auc > 0.9")
    assert not red.passed
    assert [each.code for each in red.findings] == ["requirement_failed"]


def test_a_rule_holds_at_each_place_or_at_those_named(loans, signed):
    book = loans(1, brokers=0.6).assign(grade=lambda book: np.where(book.pd < 0.1, "A", "B"))
    book = book.assign(bad=book.bad.mask((book.channel == "Online") & (book.index % 8 == 0), 1))
    warn = [
        "psi < 0.25",
        "psi[age] < 0.25",
        "actual_to_expected[channel] < 1.3",
        "auc[channel=Branch] > 0.7",
        "jeffreys_p > 0.01",
    ]
    result = rr.monitor(
        book, baseline=signed, grade="grade", require=[], warn=[*warn, "auc.change > -0.2", "decision != too_early"]
    )
    assert statuses(result) == [
        (warn[0], "pd", "pd", "green"),
        (warn[0], None, "channel", "amber"),
        (warn[0], None, "age", "green"),
        (warn[1], None, "age", "green"),
        (warn[2], "pd", "channel, Branch", "green"),
        (warn[2], "pd", "channel, Broker", "green"),
        (warn[2], "pd", "channel, Online", "amber"),
        (warn[3], "pd", "channel, Branch", "green"),
        (warn[4], "pd", "A", "amber"),
        (warn[4], "pd", "B", "amber"),
        ("auc.change > -0.2", "pd", None, "green"),
        ("decision != too_early", "pd", None, "green"),
    ]


def test_a_rule_on_the_verdict(loans):
    book = loans(0).assign(blurred=lambda book: np.sqrt(book.pd * book.pd[::-1].to_numpy()) * 1.15)
    result = rr.validate(
        book, **EVENT | {"predicted": ["pd", "blurred"]}, require="verdict != worse", warn="auc.gain < 0"
    )
    assert [(each.model, each.code, each.passed) for each in result.requirements] == [("blurred", "worse", False)]
    assert result.warnings[0].passed


@pytest.mark.parametrize(
    ("rule", "message"), [("auc[Brokr] > 0", "names 'Brokr'"), ("off_balance > 1", "does not give|names no figure")]
)
def test_a_rule_that_finds_nothing_is_refused(loans, rule, message):
    with pytest.raises(rr.InputError, match=message):
        rr.validate(loans(0, 500), **EVENT, by="channel", require=rule)


def test_without_grades_a_grade_test_is_the_portfolios(loans):
    book = loans(0, 2000)
    (outcome,) = rr.validate(book, **EVENT, require="jeffreys_p > 0").requirements
    assert outcome.value == pytest.approx(rr.jeffreys_test(book.bad, book.pd).p)
