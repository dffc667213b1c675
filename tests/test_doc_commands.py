"""The commands and the Python of the docs, on small files and a tiny encoder."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from nlprepro.common.data.catalogue import PAPER_DATASETS
from nlprepro.tests import users_files
from nlprepro.tests.users_files import ROOT, write_csv, write_sheet

PAGES = [*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")]
NAMED = {*PAPER_DATASETS, "open", "fewrel", "scitldr", "cnndm"}
SMALL = {
    "textgcn": "--epochs 2 --no-drop-stop-words --min-count 1",
    "bertgcn": "--epochs 1 --no-drop-stop-words --min-count 1 --limit 20 --probe-first",
    "probing": "--steps 2 --limit 10 --mix-seeds 1 --projection-size 4 --hidden-size 4",
    "snowball": "--pretrain-steps 2 --rounds 1",
    "bertsum": "--epochs 1 --limit 8",
}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def commands(page):
    """Give each `repro` command's arguments, whatever launches it."""
    for block in blocks(page, "sh"):
        for line in block.replace("\\\n", " ").splitlines():
            line = line.replace("python benchmarks/", "repro bench")
            if found := re.match(r"(?:repro|.* -m nlprepro) (.*)", line):
                yield shlex.split(found[1], comments=True)


def shrunk(arguments):
    """Put the sample in a named dataset's place, and let benchmarks only list their plan."""
    name = arguments[0]
    if name == "bench":
        return [*arguments, "--list"]
    if name not in SMALL or "--model" in arguments:
        return arguments
    arguments = ["sample" if each in NAMED else each for each in arguments]
    if name == "snowball" and "--examples" in arguments and "--names" not in arguments:
        arguments += ["--names", "names.txt"]
    if name == "snowball" and "--shots" in arguments:
        arguments += ["--episodes", "2"]
    return [*arguments, *SMALL[name].split(), "--no-report"]


@pytest.fixture
def files(repro, every_encoder_is_tiny):
    english, korean = (users_files.reviews(language)[:60] for language in ("en", "ko"))
    for name in ("reviews.csv", "새글.csv"):
        write_csv(name, [("text", "label"), *english])
    write_csv("new.csv", [("text", "Review"), *((text, text) for text, _ in english[:3])])
    write_sheet("reviews.xlsx", [("text", "label", "Review", "Topic"), *(r * 2 for r in english)])
    write_sheet("리뷰.xlsx", [("text", "label"), *korean])
    write_sheet("pairs.xlsx", [("text", "summary"), *users_files.pairs()])
    write_csv("articles.csv", [("text", "summary"), *users_files.pairs()[:3]])
    users_files.write_articles("articles")
    for name in ("UD_Korean-GSD/ko_gsd-ud-train.conllu", "my.conllu"):
        users_files.write_treebank(name)
    shutil.copytree(ROOT / "examples", "examples")
    for name in ("article.txt", "report.txt"):
        shutil.copy("articles/a.txt", name)
    shutil.copy("examples/snowball/corpus.txt", "articles")
    shutil.copy("examples/snowball/examples.csv", "more.csv")
    names = re.findall(r"[A-Z]\w+ [A-Z]\w+", Path("examples/snowball/corpus.txt").read_text())
    Path("names.txt").write_text("\n".join(names))
    users_files.write_word_vectors("glove.6B.50d.txt")


@pytest.mark.parametrize("page", [p for p in PAGES if any(commands(p))], ids=lambda p: p.name)
def test_the_commands_run(page, repro, files, request):
    for arguments in commands(page):
        if arguments[:2] == ["data", "fetch"]:
            request.getfixturevalue("real_corpus")(arguments[2])  # skips, so as not to download
        if "--rejected" in arguments:
            facts = Path(arguments[arguments.index("--rejected") + 1])
            header, first, *_ = facts.read_text("utf-8-sig").splitlines()
            facts.write_text(f"{header}\n{first}x\n", "utf-8")
        assert repro(*shrunk(arguments)).output


@pytest.mark.parametrize("name", ["bertsum-summarize", "probing", "python", "snowball-own"])
def test_the_python_runs(name, files):
    texts, summaries = zip(*users_files.pairs(), strict=True)
    names = {"texts": texts, "summaries": summaries}
    for block in blocks(ROOT / f"docs/{name}.md", "python"):
        exec(block, names)
    names["model"].check_fitted()
