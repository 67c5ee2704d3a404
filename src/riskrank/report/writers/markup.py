"""The HTML templates, in which every value is escaped."""

from functools import cache
from typing import Any

import jinja2

from riskrank.report.formats import printable
from riskrank.report.grid import INTERVAL, grid_of, panels
from riskrank.report.layout import is_wide, rows_of
from riskrank.report.tidy import plain_rows


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("riskrank.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value, lines=True) if type(value) is str else value,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.globals.update(grid_of=grid_of, panels=panels, plain_rows=plain_rows, INTERVAL=INTERVAL)
    environment.globals.update(rows_of=rows_of, is_wide=is_wide)
    environment.filters["kind"] = lambda block: type(block).__name__
    return environment
