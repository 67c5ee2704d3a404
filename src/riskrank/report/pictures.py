"""Charts as still pictures, measured with the font that vl-convert carries."""

import vl_convert

from riskrank.report.drawing import Drawing
from riskrank.report.vega import spec_of

FONT = "Liberation Sans, Arial, Helvetica, sans-serif"


def svg_of(chart: Drawing, width: int) -> str:
    return vl_convert.vegalite_to_svg(spec_of(chart, width, font=FONT))


def pdf_of(chart: Drawing, width: int) -> bytes:
    return vl_convert.vegalite_to_pdf(spec_of(chart, width, font=FONT))


def png_of(chart: Drawing, width: int, ppi: int) -> bytes:
    return vl_convert.vegalite_to_png(spec_of(chart, width, font=FONT), ppi=ppi)
