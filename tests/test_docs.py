import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


@pytest.mark.parametrize("page", ["README.md", "docs/classify.md"])
def test_the_python_example_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)[0], names)
    assert names["model"].predict(["great plot", "so dull"]).tolist() == ["good", "bad"]


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def figures(text):
    return re.findall(r"\d+\.\d+", text)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if "\n## Results" in p.read_text("utf-8")], ids=lambda p: p.name
)
def test_a_pages_results_are_in_the_tables_that_it_links_to(page):
    """Other tests hold those tables equal to the records. The README links item by item."""
    results = page.read_text("utf-8").split("\n## Results")[1].split("\n## ")[0]
    items = [results]
    if page.name == "README.md":
        items = results.split("\n- ")
        assert len(items) > 1
    for item in items:
        links = re.findall(r"\(([./]*benchmarks/tables/[^)]+)\)", item)
        assert links
        tables = "".join((page.parent / link).read_text("utf-8") for link in links)
        assert set(figures(item)) <= set(figures(tables)), item
        for row in re.findall(r"^\|.*", item, re.MULTILINE):  # cells keep their order
            in_order = r"(?:\D.*)?\D".join(map(re.escape, figures(row)))
            assert re.search(in_order, tables), row
