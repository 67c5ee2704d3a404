"""Columns that divide the rows become factors."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from riskrank.errors import InputError
from riskrank.inputs.book import Factor, Grain, Note
from riskrank.inputs.checks.codes import count_codes, recoded, table_of
from riskrank.inputs.checks.draft import Draft
from riskrank.inputs.checks.grades import refuse_unknown_grades
from riskrank.inputs.checks.periods import periods_of
from riskrank.inputs.checks.tally import fill_blanks
from riskrank.inputs.labels import MISSING, declared_order, fold, levels_of, matcher, places_in, tidy
from riskrank.inputs.readers.numbers import is_blank
from riskrank.inputs.wanted import column_and_value, edges_by_column, factor_keys, is_among, parts_of, protected_key
from riskrank.inputs.wording import listed, quoted
from riskrank.ranking.rows import Batch, Floats

_FEW_LEVELS = 30
_IDENTIFYING_SHARE = 0.4
"""With so many levels for each row, a level's totals are those of one or two rows."""
_FEW_HOLDERS, _HOLDERS_SHARE = 10, 0.02
"""The same two limits for a column of policies or borrowers, each of which may have a row for every month."""
_SAMPLE_ROWS = 2000
_ROLES = {
    "claims": "an outcome",
    "loss": "an outcome",
    "outcome": "an outcome",
    "end_grade": "an outcome",
    "exposure": "the exposure",
    "trials": "the number of cases",
    "weight": "the weight",
    "premium": "the premium",
    "balance": "the balance",
    "cluster": "the cluster",
    "split": "the split",
    "period": "the period",
    "grade": "the grade",
    "on": "the key of the join",
}
_NAME_OF_ID = re.compile(r"(?i:(^|[\W_])(id|key|no|nr|number|ref)$|^id([\W_]|pol))|[a-z](Id|ID)$")
_NAME_OF_HOLDERS = re.compile(
    r"id([\W_]?pol\w*)?|(pol(icy)?|contract|claim|acc(oun)?t|loan|facility|customer|client|member|obligor|borrower)"
    r"[\W_]?(id|key|no|nr|num(ber)?|ref)"
)


def leave_out_roles(draft: Draft) -> list[tuple[str, str]]:
    """Keep the columns that an option names out of the search. Returns all left out so far, each with its reason."""
    settings = draft.settings
    if not settings.search:
        return []
    parts = [part.name for index, name in enumerate(settings.predicted) for part in parts_of(index, name)]
    roles = dict.fromkeys([*settings.predicted, *parts], "a prediction")
    roles |= {name: role for option, role in _ROLES.items() if (name := getattr(settings, option))}
    roles |= {column_and_value(pair)[0]: "a protected column" for pair in settings.protected}
    roles |= {column_and_value(pair)[0]: "decides an exclusion" for pair in settings.exclude}
    read = [column.name for column in draft.columns.values()]
    draft.discard([key for key in _searched(draft) if is_among(draft.columns[key].name, roles)])
    named = {name: role for name, role in roles.items() if is_among(name, read) and not is_among(name, settings.by)}
    return list((named | dict(draft.source.skipped)).items())


def read_factors(draft: Draft, grain: Grain) -> tuple[dict[str, Factor], list[tuple[str, str]]]:
    """The factors by key, and the columns that are left out of the search, each with its reason."""
    settings = draft.settings
    searched = _searched(draft)
    roles = [key for key in ("period", "sample", "grade", "end_grade") if key in draft.columns]
    _read_edged_labels(draft, searched)
    keys, edges = [*factor_keys(settings), *roles, *searched], edges_by_column(settings)
    factors = {key: Factor(draft.columns[key].name, key, None) for key in keys}
    counts = count_codes(draft.rows, {key: draft.labels[key] for key in keys if key in draft.labels})
    tables, identifying = {}, []
    for key in keys:
        names_holders = _NAME_OF_HOLDERS.fullmatch(fold(factors[key].name))
        if key not in counts:
            factors[key] = replace(factors[key], edges=edges.get(fold(factors[key].name)))
            if names_holders and not factors[key].edges:
                identifying.append(key)
            continue
        factors[key], table = _levelled(draft, key, counts[key], factors.get("grade"))
        if counts[key][-1] or not np.array_equal(table[:-1], np.arange(len(table) - 1)):
            tables[key] = table
        levels = len(np.unique(table[counts[key] > 0]))
        few, share = (_FEW_HOLDERS, _HOLDERS_SHARE) if names_holders else (_FEW_LEVELS, _IDENTIFYING_SHARE)
        if levels > max(few, share * counts[key].sum()) and (names_holders or grain not in ("groups", "trials")):
            identifying.append(key)
    for key in identifying:
        if key not in searched:
            _refuse_identifier(draft, key, grain)
    numeric = [factors[key] for key in searched if key not in (*counts, *identifying) and not factors[key].edges]
    identifying += _numbered_rows(draft, numeric)
    left_out = [(factors.pop(key).name, "identifies rows") for key in identifying]
    draft.discard(identifying)
    rows = recoded(draft.rows, {key: table for key, table in tables.items() if key in factors})
    draft.rows = fill_blanks(rows, [key for key in searched if key in factors and key not in counts], np.nan)
    for index, pair in enumerate(settings.protected):
        factors[protected_key(index)] = _with_reference(factors[protected_key(index)], column_and_value(pair)[1])
    return factors, left_out


def _searched(draft: Draft) -> list[str]:
    return [key for key, column in draft.columns.items() if column.searched and column.kind != "number"]


def _read_edged_labels(draft: Draft, searched: Sequence[str]) -> None:
    """A searched column of few numbers arrives as labels, even when it has edges."""
    edged = edges_by_column(draft.settings)
    for key in searched:
        if key in draft.labels and fold(draft.columns[key].name) in edged:
            texts = draft.labels.pop(key)
            try:
                numbers = [math.nan if is_blank(text) else float(text) for text in texts]
            except ValueError:
                raise InputError(
                    f"Column {draft.name(key)} holds {listed(texts)}, which --edges cannot band."
                ) from None
            draft.rows = recoded(draft.rows, {key: table_of(numbers)})


def _levelled(draft: Draft, key: str, counts: Floats, grade: Factor | None) -> tuple[Factor, Floats]:
    """A column's factor, and the table from its codes to its levels."""
    texts, declared = draft.labels[key], draft.declared_order(key)
    fixed: Sequence[str] = ()
    if key == "grade":
        if draft.scale:
            refuse_unknown_grades(draft, key, draft.scale)
        fixed = declared = draft.scale.grades if draft.scale else [tidy(label) for label in declared]
    elif key == "end_grade" and grade:
        fixed = [level for level in grade.levels or () if level != MISSING]
    if key == "period":
        levels, codes = periods_of(texts, declared, draft.settings)
    else:
        levels, codes = _after(fixed, texts, declared)
        _note_merged(draft, key, [(text, code) for text, code, n in zip(texts, codes, counts, strict=False) if n])
    table = table_of(codes, blank=len(levels)).astype(np.intp)
    # Dropped rows may have taken some levels away, and those are not listed.
    shown = np.union1d(table[counts > 0], np.arange(len(fixed)))
    names = [*levels, MISSING]
    is_ordered = grade.is_ordered if key == "end_grade" and grade else bool(declared)
    factor = Factor(draft.columns[key].name, key, tuple(names[code] for code in shown), is_ordered)
    return factor, shown.searchsorted(table).astype(np.float64)


def _after(fixed: Sequence[str], texts: Sequence[str], declared: Sequence[str]) -> tuple[list[str], list[float]]:
    """The fixed levels and then any others, and each text's level."""
    if not fixed:
        return levels_of(texts, declared_order(declared))
    places = places_in(fixed, texts)
    others = ["" if place >= 0 or is_blank(text) else text for text, place in zip(texts, places, strict=True)]
    levels, codes = levels_of(others, declared_order(declared))
    return [*fixed, *levels], np.fmin(places, np.add(codes, len(fixed))).tolist()


def _note_merged(draft: Draft, key: str, coded: Sequence[tuple[str, float]]) -> None:
    """Case may be meant: Aa is Moody's grade, and AA is another agency's."""
    spellings: dict[float, set[str]] = {}
    for text, code in coded:
        if code >= 0:
            spellings.setdefault(code, set()).add(" ".join(tidy(text).split()))
    merged = [" = ".join(sorted(found)) for found in spellings.values() if len(found) > 1]
    if merged and not draft.columns[key].searched:
        message = f"In {draft.name(key)}, spellings of a label count as one level: {listed(merged)}."
        message += " Rename any that should stay apart."
        draft.notes.append(Note("merged_labels", message, "warning" if key in ("grade", "end_grade") else "note"))


def _numbered_rows(draft: Draft, numeric: Sequence[Factor]) -> list[str]:
    """The columns of whole numbers that identify rows. An income is as varied, so it takes a name or a count-up."""
    is_named = {factor.column: bool(_NAME_OF_ID.search(factor.name.strip())) for factor in numeric}
    keys = list(is_named)

    def identifies(key: str, values: Floats) -> bool:
        if len(values) <= _FEW_LEVELS or (values != np.floor(values)).any():
            return False
        if is_named[key]:
            return len(np.unique(values)) > _IDENTIFYING_SHARE * len(values)
        return bool(np.diff(values).min() > 0 and np.median(np.diff(values)) <= 10)

    def visit(batch: Batch) -> Floats:
        rows = len(batch[keys[0]])
        return np.array([rows if identifies(key, batch[key][:_SAMPLE_ROWS]) else -rows for key in keys], float)

    with np.errstate(invalid="ignore"):
        votes = draft.rows.total(visit, keys) if keys else np.empty(0)
    return [key for key, vote in zip(keys, votes, strict=True) if vote > 0]


def _refuse_identifier(draft: Draft, key: str, grain: Grain) -> None:
    remedy = "Group its values first, or name another column"
    fault = "has a different value for every row or two"
    if _NAME_OF_HOLDERS.fullmatch(fold(draft.columns[key].name)):
        fault = "identifies single policies or accounts"
    elif grain == "unclear":
        remedy += "; if each row is a group of policies, pass --rows groups"
    raise InputError(
        f"Column {draft.name(key)} {fault}, so figures by level would say nothing, and could put single rows in the "
        f"report. {remedy}."
    )


def _with_reference(factor: Factor, label: str) -> Factor:
    if not label or factor.levels is None:
        return replace(factor, reference=label or None)
    reference = next(filter(matcher(label, factor.levels), factor.levels), None)
    if reference is None:
        raise InputError(
            f"The reference {quoted(label)} of --protected is not in column {quoted(factor.name)}, "
            f"which holds {listed(factor.levels)}."
        )
    return replace(factor, reference=reference)
