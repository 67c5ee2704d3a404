"""The manual's examples run, its links lead somewhere, and its reference is complete."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

import riskrank as rr
from riskrank.cli import main
from riskrank.demo import write_demo
from riskrank.options import flag
from riskrank.settings import OPTIONS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^(<!-- not run -->\n)?```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.fixture(scope="module")
def demo_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        return [folder / write_demo(name)[0] for name in ("motor", "credit", "signed", "drift")]


@each_page
def test_examples_run(page, demo_files, tmp_path, monkeypatch, capsys):
    """Python blocks share a namespace. Commands on the demo's files must print the text block that follows them."""
    monkeypatch.chdir(tmp_path)
    for file in demo_files:
        shutil.copy(file, tmp_path)
    namespace, printed = {}, None
    for skipped, language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if skipped:
            continue
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
        elif language == "toml":
            Path(code.splitlines()[0].removeprefix("# ")).write_text(code)
        elif language == "sh" and re.match(r"riskrank \w+ (riskrank-demo|--settings)", code):
            assert main(shlex.split(code.replace("\\\n", " "))[1:]) == 0
            printed = " ".join(capsys.readouterr().out.split())
        elif language == "text" and printed:
            assert " ".join(code.split()) in printed


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_reference_names_every_function_and_option():
    functions = [name for name in rr.__all__ if name.islower()]
    api, command = ((ROOT / "docs" / name).read_text(encoding="utf-8") for name in ("api.md", "command.md"))
    assert [name for name in functions if not re.search(rf"`(rr\.)?{name}\b", api)] == []
    assert [name for name in OPTIONS if not re.search(rf"`{flag(name)}[ `]", command)] == []


def test_every_finding_code_is_listed():
    source = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "src").rglob("*.py"))
    codes = set(re.findall(r'\b(?:problem|warning|warn|note|Note|passed)\(\s*"([a-z_]+)"', source))
    page = (ROOT / "docs" / "findings.md").read_text(encoding="utf-8")
    assert len(codes) > 60
    assert [code for code in sorted(codes) if f"`{code}`" not in page] == []
