"""The named classification datasets, and how to read their files."""

from collections.abc import Mapping
from pathlib import Path
lazy import zipfile

from .download import NamedDataset, RemoteFile, fetch
lazy from .examples import Examples, Origin

_GITHUB = "https://raw.githubusercontent.com"
_TEXTGCN = f"{_GITHUB}/yao8839836/text_gcn/962223652e9bb164ac2d83cd09fc7b8845ce860b/data"
_3I4K = f"{_GITHUB}/warnikchow/3i4k/cfa90c15f808becafca2d8ef8649b8b71f6bbe71/data/train_val_test"
_NLTK = f"{_GITHUB}/nltk/nltk_data/5db857e6f7df11eabb5e5665836db9ec8df07e28/packages/corpora"

# 3i4K's files give each intention as its position here.
_INTENTIONS = (
    "fragment",
    "statement",
    "question",
    "command",
    "rhetorical question",
    "rhetorical command",
    "intonation-dependent",
)


def _textgcn_dataset(
    stem: str, summary: str, credit: str, *, index_sha256: str, texts_sha256: str
) -> NamedDataset:
    """Describe a dataset of Yao et al. 2019: an index of splits and labels, then the texts."""
    index = RemoteFile(f"{stem}.txt", f"{_TEXTGCN}/{stem}.txt", index_sha256)
    texts = RemoteFile(f"corpus/{stem}.txt", f"{_TEXTGCN}/corpus/{stem}.txt", texts_sha256)
    return NamedDataset(stem.lower(), summary, credit, (index, texts))


_ALL = (
    _textgcn_dataset(
        "mr",
        "10,662 sentences from film reviews, positive (1) or negative (0)",
        "Pang and Lee 2005; split by Tang, Qu and Mei 2015.",
        index_sha256="184c1b3b7f9695174fcf949738a661ba9d798b0e500721d0644daab4d095e134",
        texts_sha256="2ce386f81c1ebd45fd2c0d2a41e8702e78f2dbeeb88fc8f3cff680211f303689",
    ),
    _textgcn_dataset(
        "R8",
        "7,674 Reuters news stories on 8 topics",
        "Reuters-21578, Distribution 1.0 (Lewis); subset by Cardoso-Cachopo. Research use only.",
        index_sha256="4ab8362c508bf7b1c591bca4e4d72ff6e9ff7a730a94cb0a5dfddf237a7cc025",
        texts_sha256="c2758703ba8b3e29162e8e9f606e9a1f032c408cd9d76380f02c8ba16422cac7",
    ),
    _textgcn_dataset(
        "R52",
        "9,100 Reuters news stories on 52 topics",
        "Reuters-21578, Distribution 1.0 (Lewis); subset by Cardoso-Cachopo. Research use only.",
        index_sha256="dd0c08ca54cb51be909f309525643fdc235efecf674a91d854306b939badd239",
        texts_sha256="926453a3a242f0fe61a1a99ab1d3e4e193daf3bc926f3b61b9fc77718c137efc",
    ),
    _textgcn_dataset(
        "ohsumed",
        "7,400 medical abstracts on 23 groups of diseases",
        "Hersh et al. 1994, from MEDLINE. Incomplete and out of date; for experiments only.",
        index_sha256="724b8ed25eb3d99b90b86fdc4ef5e2450b386ff0ba348afe38f420cd61eccc16",
        texts_sha256="c117cc9f36c3c121793f85955b47fba1bbb58a8eb051c638e3611544f11f5032",
    ),
    _textgcn_dataset(
        "20ng",
        "18,846 posts to 20 newsgroups",
        "Lang 1995; split by date by Rennie.",
        index_sha256="5ec2cc32d698f77f64abe8f9d6e2578b623d85a837d9f04b8387dfee7da83839",
        texts_sha256="e56bbbaadc1283e4020d38dff5160381d93da04e68571b8bd0b70c47da9544b2",
    ),
    NamedDataset(
        "3i4k",
        "61,255 short Korean utterances with 7 intentions",
        "Cho et al. 2018. CC BY-SA 4.0.",
        (
            RemoteFile(
                "fci_train_val.txt",
                f"{_3I4K}/fci_train_val.txt",
                "646f450b84992c6df806ea72aa35374db7ec30d7739920b86dfa878e73b69079",
            ),
            RemoteFile(
                "fci_test.txt",
                f"{_3I4K}/fci_test.txt",
                "d74c5b376c7d231bd4d5a94de855e47b6e70c96abeeaaf75cffbdb8506a87ff2",
            ),
        ),
    ),
    NamedDataset(
        "stopwords",
        "The 179 English stop words that TextGCN's paper recipe removes",
        "NLTK, after the Snowball project.",
        (
            RemoteFile(
                "stopwords.zip",
                f"{_NLTK}/stopwords.zip",
                "15c94179887425ca1bedc265608cab9f27d650211f709bb929e320990a4b01d1",
            ),
        ),
    ),
)

DATASETS: Mapping[str, NamedDataset] = {dataset.name: dataset for dataset in _ALL}
PAPER_DATASETS = ("mr", "r8", "r52", "ohsumed", "20ng")
CORPUS_NAMES = (*PAPER_DATASETS, "3i4k")


def stop_words() -> frozenset[str]:
    """NLTK's English stop list as the paper had it; later lists would change the vocabulary."""
    dataset = DATASETS["stopwords"]
    with zipfile.ZipFile(fetch(dataset) / dataset.files[0].path) as archive:
        return frozenset(archive.read("stopwords/english").decode().split())


def read_named(name: str) -> Examples:
    """Read one of `CORPUS_NAMES`, downloading it if need be."""
    dataset = DATASETS[name]
    folder = fetch(dataset)
    paths = [folder / file.path for file in dataset.files]
    return parse_textgcn(*paths) if name in PAPER_DATASETS else parse_3i4k(*paths)


def parse_textgcn(index: Path, corpus: Path) -> Examples:
    """Pair each `id, split, label` line of the index with the same line of the corpus."""
    examples = Examples(inputs=[index, corpus])
    lines = zip(_lines(index, "latin-1"), _lines(corpus, "latin-1"), strict=True)
    for row, (entry, text) in enumerate(lines, start=1):
        _, split, label = entry.split("\t")
        split = "test" if split.endswith("test") else "train"  # each dataset has its own spelling
        examples.append(text, label, split, Origin(corpus.name, row))
    return examples


def parse_3i4k(train: Path, test: Path) -> Examples:
    """Read two files of `label, text` lines."""
    examples = Examples(inputs=[train, test])
    for split, path in (("train", train), ("test", test)):
        for row, line in enumerate(_lines(path, "utf-8"), start=1):
            number, text = line.split("\t", 1)
            examples.append(text, _INTENTIONS[int(number)], split, Origin(path.name, row))
    return examples


def _lines(path: Path, encoding: str) -> list[str]:
    # Only LF ends a line: the texts hold CR, form feeds and 0x85, at which splitlines() breaks.
    content = path.read_bytes().decode(encoding).removesuffix("\n")
    return [line.removesuffix("\r") for line in content.split("\n")]
