"""The manual's generated pages: the front page, the reference and the gallery."""

import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from mkdocs.structure.files import File

import riskrank as rr
from riskrank.report.blocks import Figure, ReportTable
from riskrank.report.grid import grid_of
from riskrank.report.pictures import svg_of

DOCS = Path(__file__).parent
sys.path.insert(0, str(DOCS))

from showcase import RUNS, run_of  # noqa: E402


def on_files(files, config):
    readme = (DOCS.parent / "README.md").read_text(encoding="utf-8").replace("](docs/", "](")
    pages = {"index.md": readme, "reference.md": reference(), **gallery()}
    for name in ("CHANGELOG.md", "CONTRIBUTING.md", "LICENSE"):
        pages[name] = (DOCS.parent / name).read_text(encoding="utf-8").replace("](docs/", "](")
    for name, content in pages.items():
        files.append(File.generated(config, name, content=content))


def reference():
    names = [name for name in rr.__all__ if name != "training"]
    entries = [
        f"::: {getattr(rr, name).__module__}.{getattr(rr, name).__name__}" for name in sorted(names, key=str.lower)
    ]
    return "\n\n".join(
        ["# Reference", "Every name here is an attribute of `riskrank`.", *entries, "::: riskrank.training"]
    )


def gallery():
    """Each section once: its first two charts, or else its first table."""
    pages, shown = {}, set()
    lines = ["# Gallery", "Every exhibit, drawn from simulated books when this manual is built."]
    with TemporaryDirectory() as folder:
        for name in RUNS:
            run, book, options = run_of(name, 40_000, Path(folder, "signed.json"))
            result = run(book, **options, out=Path(folder, "report.html"))
            pages[f"gallery/{name}.html"] = Path(folder, "report.html").read_bytes()
            lines += [
                f"## {name.upper() if name == 'lgd' else name.title()}",
                f"[The whole report](gallery/{name}.html)",
            ]
            for section in result.reports("page")[0].sections:
                if section.title not in shown:
                    shown.add(section.title)
                    lines += [f"### {section.title}", section.lead, *pictured(section.blocks, pages)]
    return pages | {"gallery.md": "\n\n".join(lines)}


def pictured(blocks, pages):
    charts = [block.chart for block in blocks if isinstance(block, Figure)][:2]
    for chart in charts:
        path = f"gallery/{len(pages)}-{re.sub('[^a-z]+', '-', chart.title.lower())}.svg"
        pages[path] = svg_of(chart, 560)
        yield f"**{chart.title}.** {chart.reading}\n\n![{chart.title}]({path})"
    for table in [] if charts else [block for block in blocks if isinstance(block, ReportTable)][:1]:
        columns = grid_of(table).columns
        rows = [
            [column.heading for column in columns],
            ["---"] * len(columns),
            *zip(*(column.values[:8] for column in columns), strict=True),
        ]
        yield "\n".join(f"| {' | '.join(row)} |" for row in rows)
