import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize("page", ["README.md", "docs/classify.md"])
def test_the_python_example_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)[0], names)
    assert names["model"].predict(["great plot", "so dull"]).tolist() == ["good", "bad"]


@pytest.mark.parametrize(
    "page", [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readmes_figures_are_in_the_tables_that_it_links_to():
    results = (ROOT / "README.md").read_text("utf-8").split("## Results")[1].split("\n## ")[0]
    items = results.split("\n- ")
    assert len(items) > 1
    for item in items:
        links = re.findall(r"\((benchmarks/tables/[^)]+)\)", item)
        tables = "".join((ROOT / link).read_text("utf-8") for link in links)
        assert set(re.findall(r"\d+\.\d+", item)) <= set(re.findall(r"\d+\.\d+", tables)), item
