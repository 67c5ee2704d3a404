import csv
import html
import json
import re
import shutil
import subprocess

import numpy as np
import pytest

import riskrank as rr
from riskrank.report.blocks import Column, Number, ReportTable
from riskrank.report.formats import RATIO
from riskrank.report.saving import save

DRIVER = """<script type="module">
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const pause = () => new Promise((resume) => setTimeout(resume, 50));
const titled = (kind, title) => all(kind).find((one) => one.querySelector("h3").textContent === title);
const rows = (table) => [...table.rows].map((row) => [...row.cells].map((cell) => cell.textContent));
const tooltip = document.getElementById("tooltip");
const tips = (figure, kind = "pointermove") => all(".mark-rect path[opacity='0']", figure).map((strip) => {
  const pointerType = kind === "pointerdown" ? "touch" : "mouse";
  strip.dispatchEvent(new PointerEvent(kind, { bubbles: true, pointerType }));
  return tooltip.hidden ? null : [tooltip.caption.textContent, rows(tooltip)];
});
while (!all(".rr-chart").every((chart) => chart.querySelector("svg"))) await pause();
const answer = await (async () => { STEPS })();
document.body.appendChild(document.createElement("output")).textContent = JSON.stringify(answer);
</script>"""
OVERFLOW = "return document.documentElement.scrollWidth - document.documentElement.clientWidth"


@pytest.fixture
def browse(chromium):
    """The page as Chromium leaves it, what it wrote to the console, and what the steps returned."""

    def load(path, steps, width=1366):
        path.write_bytes(path.read_bytes() + DRIVER.replace("STEPS", steps).encode())
        run = chromium(path, "--dump-dom", f"--window-size={width},900")
        console = [line for line in run.stderr.splitlines() if ":CONSOLE" in line]
        answer = re.search("<output>(.*)</output>", run.stdout)
        assert answer, console
        return without_scripts(run.stdout), console, json.loads(html.unescape(answer[1]))

    return load


@pytest.fixture
def chromium(need, tmp_path):
    """With no network."""
    program = shutil.which("chromium")
    need(program, "Chromium")
    options = [
        *("--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"),
        *("--host-resolver-rules=MAP * ~NOTFOUND", "--enable-logging=stderr", "--virtual-time-budget=20000"),
        f"--user-data-dir={tmp_path / 'profile'}",
    ]
    return lambda path, *more: subprocess.run(
        [program, *options, *more, path.as_uri()], capture_output=True, encoding="utf-8", timeout=300
    )


def without_scripts(page):
    return re.sub(r"<script.*?</script>", "", page, flags=re.DOTALL)


def titles(path):
    return {title.partition(":")[0] for title in re.findall(r"<figcaption><h3>(.*?)</h3>", path.read_text("utf-8"))}


@pytest.mark.parametrize(("name", "width"), [("motor", 1366), ("credit", 500), ("no claims", 1366)])
def test_a_browser_draws_every_chart_with_no_network_and_no_error(saved, browse, name, width):
    page, console, overflow = browse(saved(name, ".html"), OVERFLOW, width)
    assert console == []
    figures = re.findall(r"<figure.*?</figure>", page, flags=re.DOTALL)
    assert len(figures) >= 8
    for figure in figures:
        assert re.search(r'role-mark[^>]*><path[^>]* d="M', figure)
        assert figure.count("role-axis-title") >= 2
        assert "NaN" not in figure
    assert overflow == 0


def test_a_tooltip_lists_every_series_as_the_tables_do(saved, result_of, browse):
    steps = """const lift = titled("figure", "Lift: gbm"), table = titled(".rr-table", "Lift by band: gbm");
    const lorenz = titled("figure", "Lorenz curve");
    return [tips(lift), tips(lift, "pointerdown"), rows(table.querySelector("table")), tips(lorenz)]"""
    _, _, (hovered, tapped, (headings, *table), lorenz) = browse(saved("motor", ".html"), steps)
    actual, predicted, exposure = map(headings.index, ["Actual rate", "Predicted rate", "Exposure"])
    lines = [
        [["Predicted", row[predicted]], ["Actual", *row[actual : actual + 2]], ["Exposure", row[exposure]]]
        for row in table
    ]
    assert hovered == tapped == [[f"Band: {band}", line] for band, line in enumerate(lines, 1)]
    assert len(lorenz) == 101
    for name, model in result_of("motor").to_dict()["models"].items():
        curve = model["lorenz_curve"]
        for percent, (position, lines) in list(enumerate(lorenz))[1:-1]:
            assert position == f"Share of exposure: {percent}.0%"
            assert [name, f"{np.interp(percent / 100, curve['exposure_share'], curve['actual_share']):.1%}"] in lines


def test_tables_leave_unrounded_and_never_as_formulas_and_charts_as_pictures(every_block, browse, tmp_path):
    labels = ["=1+1", " @SUM(A1)", "-5", 'a "b", é', "-1+cmd"]
    table = ReportTable("Odd", [Column("+Name", labels), Column("A/E", [Number(-1 / 3, RATIO, -1, 0.125)] * 5)])
    every_block.blocks += (table,)
    save(every_block, [tmp_path / "report.html"])
    steps = """const files = [];
    let copied, blob;
    URL.createObjectURL = (made) => (blob = made, "#");
    HTMLAnchorElement.prototype.click = function () { files.push([this.download, blob]); };
    navigator.clipboard.writeText = async (text) => (copied = text);
    const words = [];
    CanvasRenderingContext2D.prototype.fillText = (text) => words.push(text);
    window.Blob = class { constructor(parts) { this.text = parts.join(""); } };
    HTMLCanvasElement.prototype.toBlob = function (take) { take({ text: this.toDataURL().slice(0, 14) }); };
    for (const button of all("button", titled(".rr-table", "Odd"))) await button.onclick();
    await titled("figure", "Mix").querySelector("button").onclick();
    const tip = tips(titled("figure", "A/E by cell")).at(-1);
    return [copied, files.map(([name, blob]) => [name, blob.text]), words, tip]"""
    _, console, (copied, files, words, tip) = browse(tmp_path / "report.html", steps)
    assert console == []
    assert [name for name, _ in files] == ["Odd.csv", "Mix.png"]
    safe = ["'=1+1", "' @SUM(A1)", "-5", 'a "b", é', "'-1+cmd"]
    expected = [["'+Name", "A/E", "A/E 95% low", "A/E 95% high"], *([one, repr(-1 / 3), "-1", "0.125"] for one in safe)]
    assert list(csv.reader(files[0][1].removeprefix("\ufeff").splitlines())) == expected
    assert list(csv.reader(copied.splitlines(), delimiter="\t")) == expected
    assert files[1][1] == "data:image/png"
    assert {"Mix", "Shares by grade.", "old"} <= set(words)
    assert tip == ["Year: 2024, Grade: C", [["A/E", "1.75"]]]


def test_the_navigation_and_the_names_of_rows_stay_in_view_on_a_narrow_screen(saved, browse):
    steps = """const table = titled(".rr-table", "Lift by band: glm");
    all("details").forEach((fold) => (fold.open = true));
    table.scrollIntoView();
    table.querySelector(".rr-scroll").scrollLeft = 200;
    dispatchEvent(new Event("scroll"));
    const link = document.querySelector("nav [aria-current]"), box = (one) => one.getBoundingClientRect();
    return [link.textContent, box(link).top, box(table.querySelector("td")).left - box(table).left]"""
    assert browse(saved("plain", ".html"), steps, 500)[2] == ["Lift", 0, 0]


def test_printing_keeps_what_is_folded_and_every_column(every_block, chromium, poppler, tmp_path):
    wide = [Column(f"model_{at}", [Number(at + 0.25, RATIO, -1000.5, 1000.5)]) for at in range(12)]
    every_block.blocks += (ReportTable("Wide", [Column("Measure", ["Gini"]), *wide]),)
    save(every_block, [tmp_path / "report.html"])
    chromium(tmp_path / "report.html", f"--print-to-pdf={tmp_path / 'printed.pdf'}")
    words = poppler("pdftotext", tmp_path / "printed.pdf", "-").split()
    assert {"4,321", *(f"{at}.25" for at in range(12))} <= set(words)


def test_the_page_carries_the_licences_of_its_scripts(saved):
    notices = saved("plain", ".html").read_text("utf-8").partition("<pre>")[2].partition("</pre>")[0]
    for words in ("vega-lite", "d3-array", "Mike Bostock", "fast-json-patch", "Redistribution and use in source"):
        assert words in notices


def test_names_stay_text_in_a_browser(saved, browse, hostile_texts):
    page, console, tips = browse(saved("hostile", ".html"), "console.log('heard'); return tips(all('figure')[0])")
    assert len(console) == 1
    assert "heard" in console[0]
    assert "<img" not in re.sub(r'="[^"]*"', "", page)
    assert [text for text in hostile_texts if html.escape(text, quote=False) not in page] == []
    assert {"constructor", "datum.label", "#panic()"} <= set(re.findall(r">([^<]*)</text>", page))
    assert [name for name, *_ in tips[50][1][:2]] == hostile_texts[:2]


def test_every_result_gives_a_small_page_that_loads_nothing(any_result, tmp_path):
    path = tmp_path / "report.html"
    any_result.save(path)
    assert path.stat().st_size < 3_000_000
    page = without_scripts(path.read_text("utf-8"))
    assert all(link.startswith(("#", "data:")) for link in re.findall(r'(?:src|href)="([^"]*)"', page))
    result = any_result.to_dict()
    for part in result.get("validations", [result]):
        assert part["verdict"] in html.unescape(page.replace("</b>", ""))


def test_each_target_has_its_charts(saved):
    shared = {"Lorenz curve", "Lift", "Cumulative lift", "Double lift", "Reliability", "A/E by year"}
    motor = {"Loss ratio lift", "Ordered Lorenz curve against tariff", "Pure premium by region", "Lorenz Gini by year"}
    credit = {"ROC curve", "Cumulative accuracy profile (CAP)", "Kolmogorov-Smirnov (KS)", "Precision and recall"}
    assert shared | motor <= titles(saved("motor", ".html"))
    assert shared | credit | {"Grades"} <= titles(saved("credit", ".html"))


def test_the_appendix_lets_a_reviewer_repeat_the_run(tmp_path):
    book, report = tmp_path / "loans.csv", tmp_path / "report.html"
    book.write_text("bad,pd\n0,0.1\n0,0.2\n1,0.3\n0,0.4\n1,0.5\n")
    result = rr.validate(book, target="event", outcome="bad", predicted="pd", out=report).to_dict()
    appendix = html.unescape(report.read_text("utf-8").partition("<h2>Appendix")[2])
    for text in (result["source"]["sha256"], result["command"], *result["definitions"]["auc"].values()):
        assert text in appendix


@pytest.mark.parametrize("name", ["motor", "hostile", "pack"])
def test_reloaded_json_draws_the_same_report(saved, tmp_path, name):
    rr.load(saved(name, ".json")).save(tmp_path / "again.html")
    assert (tmp_path / "again.html").read_bytes() == saved(name, ".html").read_bytes()
