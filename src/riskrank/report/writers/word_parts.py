"""A blank Word document in the report's styles, and the pieces of one for which python-docx has no call."""

from importlib.resources import files
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement, parse_xml
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor

from riskrank.report.drawing import GREY, INK, colour

TEXT_WIDTH = Mm(174)
# The size, colour and weight of each style, and the points before and after it.
_STYLES = {
    "Normal": (10, INK, False, 0, 5),
    "Title": (24, INK, True, 0, 6),
    "Heading 1": (20, INK, True, 0, 4),
    "Heading 2": (14, colour(0), True, 14, 3),
    "Caption": (10.5, INK, True, 9, 2),
    "Footer": (8, GREY, False, 0, 0),
    "Lead": (10, GREY, False, 0, 4),
    "Verdict": (10.5, INK, False, 6, 4),
    "Note": (8.5, GREY, False, 3, 0),
    "Cell": (8.5, INK, None, 2, 2),
    "Number": (8.5, INK, None, 2, 2),
    "Interval": (8, GREY, None, 2, 2),
    "Remark": (9, INK, None, 2, 2),
}


def blank_document(title: str, footer: str) -> Any:
    document = docx.Document()
    properties = document.core_properties
    properties.title, properties.author, properties.comments = title[:255], "", ""
    page = document.sections[0]
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(18)
    styles: Any = document.styles
    for name, (size, ink, bold, before, after) in _STYLES.items():
        if name not in styles:
            styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
        font, spacing = styles[name].font, styles[name].paragraph_format
        styles[name].element.get_or_add_rPr().clear()  # The theme's font would win over a named one.
        font.name, font.size, font.bold, font.color.rgb = "Calibri", Pt(size), bold, rgb(ink)
        spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(before), Pt(after), 1
    styles["Number"].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    styles["Caption"].paragraph_format.keep_with_next = styles["Lead"].paragraph_format.keep_with_next = True
    styles["Verdict"].element.pPr.insert(0, shading("#f3f6f9"))
    styles.element.append(parse_xml((files("riskrank.report") / "templates" / "word_table.xml").read_bytes()))
    line = page.footer.paragraphs[0]
    line.text = f"{footer}    Page "
    _wrap(line.add_run("1"), element("fldSimple", instr="PAGE"))
    return document


def element(name: str, /, **attributes: str) -> Any:
    return OxmlElement(f"w:{name}", {qn(f"w:{key}"): value for key, value in attributes.items()})


def rgb(shade: str) -> RGBColor:
    return RGBColor.from_string(shade[1:])


def shading(fill: str) -> Any:
    return element("shd", val="clear", color="auto", fill=fill[1:])


def add_bookmark(paragraph: Any, anchor: str, number: int) -> None:
    paragraph._p.append(element("bookmarkStart", id=str(number), name=_bookmark_name(anchor)))
    paragraph._p.append(element("bookmarkEnd", id=str(number)))


def add_link(paragraph: Any, text: str, anchor: str) -> None:
    paragraph.add_run(" ")
    run = paragraph.add_run(text)
    run.font.color.rgb, run.font.underline = rgb(colour(0)), True
    _wrap(run, element("hyperlink", anchor=_bookmark_name(anchor)))


def _bookmark_name(anchor: str) -> str:
    return anchor.replace("-", "_")


def _wrap(run: Any, wrapper: Any) -> None:
    run.element.addnext(wrapper)
    wrapper.append(run.element)
