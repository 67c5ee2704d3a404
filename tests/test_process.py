"""How the package behaves in a process: what it imports, and under threads, fork and a read-only install."""

import ast
import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import riskrank as rr

HEAVY = {"numpy", "numba", "scipy", "duckdb", "altair", "pyarrow", "pandas", "polars", "rich", "jinja2"}


def python(code, **environment):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, env=os.environ | environment)
    assert done.returncode == 0, done.stderr
    return done.stdout


def large_gini(seed):
    random = np.random.default_rng(seed)
    return rr.lorenz_gini(*random.random((2, 400_000)))


def test_import_and_help_load_no_heavy_library():
    code = "import sys, atexit, riskrank.cli; atexit.register(lambda: print(*sys.modules)); riskrank.cli.main(['-h'])"
    assert not HEAVY & set(python(code).splitlines()[-1].split())


def test_the_stub_lists_the_public_names():
    stub = ast.parse(Path(rr.__file__).with_suffix(".pyi").read_text())
    names = {alias.asname for node in stub.body if isinstance(node, ast.ImportFrom) for alias in node.names}
    assert names == {*rr.__all__, "__version__"}
    assert all(getattr(rr, name).__doc__ for name in rr.__all__)


def test_there_is_no_gini():
    with pytest.raises(AttributeError, match=r"lorenz_gini.*normalized_gini.*accuracy_ratio.*inequality_gini"):
        rr.gini  # noqa: B018


def test_several_threads_at_once():
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(large_gini, range(4))) == list(map(large_gini, range(4)))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_a_forked_child():
    expected = large_gini(0)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(large_gini, [0]).get(timeout=60) == expected


def test_a_limit_on_threads_is_kept():
    code = "import threading, numpy, riskrank; riskrank.lorenz_gini(*numpy.random.rand(2, 400000)); "
    assert python(code + "print(threading.active_count())", RISKRANK_THREADS="1") == "1\n"


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on the size of files")
def test_no_room_to_keep_compiled_code(tmp_path):
    code = "import resource, riskrank; resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000)); "
    assert python(code + "print(riskrank.actual_to_expected([3.0], [2.0]))", NUMBA_CACHE_DIR=str(tmp_path)) == "1.5\n"
    assert list(tmp_path.rglob("*.nbi"))
    assert not list(tmp_path.rglob("*.nbc"))


def test_compiled_code_is_kept(tmp_path):
    python("import riskrank; riskrank.actual_to_expected([3.0], [2.0])", NUMBA_CACHE_DIR=str(tmp_path))
    assert list(tmp_path.rglob("*.nbc"))


def test_nowhere_to_keep_compiled_code():
    # With this locator alone Numba finds no cache folder, as in a read-only install without a home.
    code = "import riskrank; print(riskrank.actual_to_expected([3.0], [2.0]))"
    assert python(code, NUMBA_CACHE_LOCATOR_CLASSES="IPythonCacheLocator") == "1.5\n"
