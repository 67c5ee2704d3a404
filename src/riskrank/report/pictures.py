"""Charts as still pictures, measured with the font that vl-convert carries."""

import vl_convert

from riskrank.report.drawing import Drawing
from riskrank.report.vega import Spec, spec_of, titled

_FONT = "Liberation Sans, Arial, Helvetica, sans-serif"


def svg_of(chart: Drawing, width: int) -> str:
    return vl_convert.vegalite_to_svg(_still(chart, width))


def pdf_of(chart: Drawing, width: int) -> bytes:
    return vl_convert.vegalite_to_pdf(_still(chart, width))


def png_of(chart: Drawing, width: int, ppi: int) -> bytes:
    """With its title, since it may be copied elsewhere."""
    return vl_convert.vegalite_to_png(titled(_still(chart, width), chart) | {"padding": 12}, ppi=ppi)


def _still(chart: Drawing, width: int) -> Spec:
    return spec_of(chart, width, _FONT, tooltips=False)
