"""The named datasets. Nothing heavy may be imported."""

from dataclasses import replace

from ..common.data.download import NamedDataset, RemoteFile

_GITHUB = "https://raw.githubusercontent.com"
_FEWREL = f"{_GITHUB}/thunlp/FewRel/278a2315d2138810a379cd8d5718914dc56e2582/data"
_RE_DOCRED = f"{_GITHUB}/tonytan48/Re-DocRED/ccfb54f5ddf5836027c87badda10f6dfc56efaac/data"
_DOCRED = (
    "https://huggingface.co/datasets/thunlp/docred/resolve/"
    "7985b4e0371e6c61a756feb41b7b27becf71c666/data"
)


def _files(base: str, checksums: dict[str, str]) -> tuple[RemoteFile, ...]:
    return tuple(RemoteFile(name, f"{base}/{name}", sha256) for name, sha256 in checksums.items())


FEWREL = NamedDataset(
    "fewrel",
    "56,000 Wikipedia sentences of 64 old and 16 new relations",
    "Han et al. 2018. MIT; the text is CC BY-SA.",
    _files(
        _FEWREL,
        {
            "train_wiki.json": "8e9e58a05d559be773cbe18a8d4a16ba17e6d397663f9f05a056f894a94b92c1",
            "val_wiki.json": "76bb44c2485b6faed358a3ce040eadafcc8a8835245cd7e6afc1bef672d4a0bf",
            "pid2name.json": "eeedd25512a8e4c2bc06b78009836d27de81807bcba6ed929debd5cd713c07ea",
        },
    ),
)
RELATION_NAMES = replace(FEWREL, files=FEWREL.files[2:])

DOCRED = NamedDataset(
    "docred",
    "101,873 distantly labelled Wikipedia documents, the corpus of fewrel",
    "Yao et al. 2019. MIT; the text is CC BY-SA.",
    (
        RemoteFile(
            "train_distant.json.gz",
            f"{_DOCRED}/train_distant.json.gz",
            "db6d3cdaab8d36926318bb9339f6fd82d19dbacd186c74d7c20c734355a58b36",
            unpacked_sha256=True,
        ),
    ),
)

RE_DOCRED = NamedDataset(
    "re-docred",
    "1,000 labelled Wikipedia documents, for the chairperson queries",
    "Yao et al. 2019, revised by Tan et al. 2022. MIT; the text is CC BY-SA.",
    _files(
        _RE_DOCRED,
        {
            "dev_revised.json": "051ee1d057204a5d08ef5502beacdadf191245b5eaf0e29ec2c607cf002c016f",
            "test_revised.json": "ea673b7ef91e16510d7eb88863d3903e47318dc5653ef361266f27ae3b84723c",
        },
    ),
)

GLOVE = NamedDataset(
    "glove",
    "Word vectors for Neural Snowball's CNN and for BREDS (862 MB)",
    "Pennington et al. 2014. PDDL 1.0.",
    _files(
        "https://downloads.cs.stanford.edu/nlp/data",
        {"glove.6B.zip": "617afb2fe6cbd085c235baf7a465b96f4112bd7f7ccb2b2cbd649fed9cbcf2fb"},
    ),
)

DATASETS = (FEWREL, DOCRED, RE_DOCRED, GLOVE)
