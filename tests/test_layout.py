import ast
import tomllib
from importlib.util import resolve_name
from pathlib import Path

ROOT = Path(__file__).parent.parent
PACKAGES = [path.parent for path in ROOT.glob("[!.]*/__init__.py")]
PAPERS = {package.name for package in PACKAGES} - {"common", "cli", "benchmarks"}


def dotted(folder):
    return ".".join(["nlprepro", *folder.relative_to(ROOT).parts])


def imported_packages(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), dotted(path.parent))
            for alias in node.names:
                top, package, *_ = f"{module}.{alias.name}".split(".")
                if top == "nlprepro" and package != "__version__":
                    yield package


def test_imports_point_one_way():
    assert "textgcn" in PAPERS
    for package in ("common", *PAPERS):
        for path in (ROOT / package).rglob("*.py"):
            assert set(imported_packages(path)) <= {"common", package}, path


def test_every_package_is_in_the_wheel():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = {dotted(path.parent) for package in PACKAGES for path in package.rglob("*.py")}
    assert set(listed) == {"nlprepro", *found}
