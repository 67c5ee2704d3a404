"""The HTML report: one file that loads nothing."""

from contextlib import suppress
from importlib.util import cache_from_source
from pathlib import Path

import vl_convert

from riskrank.report.blocks import Reportable
from riskrank.report.document import Document
from riskrank.report.files import write_whole
from riskrank.report.tooltips import table_styles
from riskrank.report.vega import heading, spec_of
from riskrank.report.writers.markup import render


def content(result: Reportable) -> bytes:
    charting = {"spec_of": spec_of, "heading": heading, "table_styles": table_styles, "vega": _vega()}
    return render("page.html", document=Document(result.reports("page")), **charting).encode()


def _vega() -> str:
    """Vega as one script. Bundling it takes over a second, so it is kept beside the package's compiled code."""
    kept = Path(cache_from_source(__file__)).with_name(f"vega-{vl_convert.__version__}.js")  # type: ignore[attr-defined]
    with suppress(OSError):
        return kept.read_bytes().decode()
    script: str = vl_convert.javascript_bundle()  # type: ignore[call-arg]
    with suppress(OSError):
        kept.parent.mkdir(exist_ok=True)
        write_whole({kept: script.encode()})
    return script
