import html
import re
import shutil
import subprocess

import pytest

import riskrank as rr

# Points at the last marker of the first chart, once the last chart is drawn.
HOVER = """<script>
const timer = setInterval(() => {
  const charts = [...document.querySelectorAll(".rr-chart")];
  if (!charts.at(-1).querySelector("svg")) return;
  clearInterval(timer);
  const marker = [...charts[0].querySelectorAll(".mark-symbol.role-mark path")].at(-1);
  for (const kind of ["mousemove", "pointermove"]) marker.dispatchEvent(new MouseEvent(kind, { bubbles: true }));
  document.body.dataset.overflow = document.documentElement.scrollWidth - document.documentElement.clientWidth;
}, 50);
</script>"""


@pytest.fixture
def browse(need, tmp_path):
    """The page as Chromium leaves it, with no network, and what it wrote to the console."""
    chromium = shutil.which("chromium")
    need(chromium, "Chromium")

    def load(path, width=1366, script=HOVER):
        path.write_bytes(path.read_bytes() + script.encode())
        options = [
            *("--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--dump-dom"),
            *("--host-resolver-rules=MAP * ~NOTFOUND", "--enable-logging=stderr", "--virtual-time-budget=20000"),
            *(f"--user-data-dir={tmp_path / 'profile'}", f"--window-size={width},900"),
        ]
        run = subprocess.run([chromium, *options, path.as_uri()], capture_output=True, encoding="utf-8", timeout=180)
        return without_scripts(run.stdout), [line for line in run.stderr.splitlines() if ":CONSOLE" in line]

    return load


def without_scripts(page):
    return re.sub(r"<script.*?</script>", "", page, flags=re.DOTALL)


def titles(path):
    return {title.partition(":")[0] for title in re.findall(r"<figcaption><h3>(.*?)</h3>", path.read_text("utf-8"))}


@pytest.mark.parametrize(("name", "width"), [("motor", 1366), ("credit", 500), ("no claims", 1366)])
def test_a_browser_draws_every_chart_with_no_network_and_no_error(saved, browse, name, width):
    page, console = browse(saved(name, ".html"), width)
    assert console == []
    figures = re.findall(r"<figure>.*?</figure>", page, flags=re.DOTALL)
    assert len(figures) >= 8
    for figure in figures:
        assert re.search(r'role-mark[^>]*><path[^>]* d="M', figure)
        assert figure.count("role-axis-title") >= 2
        assert "NaN" not in figure
    assert 'data-overflow="0"' in page


def test_names_stay_text_in_a_browser(saved, browse, hostile_texts):
    page, console = browse(saved("hostile", ".html"), script=HOVER + "<script>console.log('heard')</script>")
    assert len(console) == 1
    assert "heard" in console[0]
    assert "<img" not in re.sub(r'="[^"]*"', "", page)
    assert [text for text in hostile_texts if html.escape(text, quote=False) not in page] == []
    assert {"constructor", "datum.label", "#panic()"} <= set(re.findall(r">([^<]*)</text>", page))
    assert hostile_texts[1] in page.partition('id="vg-tooltip-element"')[2]


def test_every_result_gives_a_small_page_that_loads_nothing(any_result, tmp_path):
    path = tmp_path / "report.html"
    any_result.save(path)
    assert path.stat().st_size < 3_000_000
    page = without_scripts(path.read_text("utf-8"))
    assert all(link.startswith(("#", "data:")) for link in re.findall(r'(?:src|href)="([^"]*)"', page))
    result = any_result.to_dict()
    for part in result.get("validations", [result]):
        assert part["verdict"] in html.unescape(page)


def test_each_target_has_its_charts(saved):
    shared = {"Lorenz curve", "Lift", "Cumulative lift", "Double lift", "Reliability", "A/E by year"}
    motor = {"Loss ratio lift", "Ordered Lorenz curve against tariff", "A/E by region", "Lorenz Gini by year"}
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
