"""The speed of a validation with the search, against Polars' bare sums and against pysubgroup. Prints Markdown.

python benchmarks/search.py [PYTHON]

pysubgroup needs NumPy 1, so PYTHON is the interpreter of an environment that has it. It takes a minute.
"""

import subprocess
import sys
import tempfile
import timeit
from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl

import riskrank as rr

LEVELS = (2, 3, 4, 5, 5, 6, 7, 8, 10, 12)
PYSUBGROUP = """
import sys, time, pandas, pysubgroup as ps
book = pandas.read_csv(sys.argv[1])
start = time.process_time()
selectors = [ps.EqualitySelector(name, value) for name in book.filter(like="factor") for value in book[name].unique()]
for model in ("glm", "gbm"):
    for sign in (1, -1):  # A search looks for high values only.
        book["residual"] = sign * (book.claims - book[model] * book.exposure)
        target, quality = ps.NumericTarget("residual"), ps.StandardQFNumeric(0.5)
        ps.BeamSearch().execute(ps.SubgroupDiscoveryTask(book, target, selectors, quality, result_set_size=10, depth=2))
print(time.process_time() - start)
"""


def simulate(rows: int, columns: int, continuous: int = 0) -> pl.DataFrame:
    """The first model misses one cell of two columns, and the second is the truth."""
    random = np.random.default_rng(0)
    factors = [random.integers(0, LEVELS[at % len(LEVELS)], rows, np.int8) for at in range(columns - continuous)]
    factors += [random.normal(size=rows) for _ in range(continuous)]
    glm, exposure = 0.08 * np.exp(0.5 * random.normal(size=rows)), random.uniform(0.1, 1, rows)
    gbm = glm * (1 + 0.3 * ((factors[3] == 1) & (factors[4] == 2)))
    book = {"claims": random.poisson(gbm * exposure), "exposure": exposure, "glm": glm, "gbm": gbm}
    return pl.DataFrame(book | {f"factor_{at}": factor for at, factor in enumerate(factors)})


def validate(book: pl.DataFrame, *, search: bool = True) -> None:
    options = {"target": "frequency", "claims": "claims", "exposure": "exposure", "predicted": ["glm", "gbm"]}
    result = rr.validate(book, **options, search=search)
    assert not search or result.tables["mispricing"]["factor"][0] == "factor_3"


def pair_sums(book: pl.DataFrame) -> None:
    book = book.with_columns(pl.col("glm", "gbm") * pl.col("exposure"))
    pairs = combinations([name for name in book.columns if "factor" in name], 2)
    pl.collect_all(book.lazy().group_by(pair).agg(pl.col("claims", "glm", "gbm").sum()) for pair in pairs)


def report(job: str, call, repeats: int = 3) -> None:
    print(f"| {job} | {min(timeit.repeat(call, number=1, repeat=repeats)):.2f} |", flush=True)


if __name__ == "__main__":
    book, mixed = simulate(10**6, 20), simulate(10**6, 20, continuous=10)
    print("| A million rows, two models | Seconds |\n|---|--:|")
    report("validation without the search", lambda: validate(book, search=False))
    report("with the search of 20 columns", lambda: validate(book))
    report("the same when 10 of them are continuous", lambda: validate(mixed))
    report("Polars: only the sums of the 190 pairs", lambda: pair_sums(book))
    wide = simulate(10**6, 200)
    report("with the search of 200 columns", lambda: validate(wide), repeats=1)
    if sys.argv[1:]:
        with tempfile.TemporaryDirectory() as folder:
            book.write_csv(path := Path(folder, "book.csv"))
            seconds = float(subprocess.check_output([sys.argv[1], "-c", PYSUBGROUP, path]))
        print(f"| pysubgroup: a beam search for each model and direction | {seconds:.2f} |")
