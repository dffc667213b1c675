"""The named summarisation datasets."""

from collections.abc import Mapping
from dataclasses import dataclass

from ..common.data.download import NamedDataset, RemoteFile

_SCITLDR = (
    "https://raw.githubusercontent.com/allenai/scitldr/"
    "5ccad9c00a60ad75c9e04abf7f27d0f53f983b20/SciTLDR-Data/SciTLDR-A"
)
_SCITLDR_FILES = {
    "train.jsonl": "b222771d387be585cfdf5ae957b36757138415a352e0a3e3b23f73f87c3b1119",
    "dev.jsonl": "3191fa98ccc09521332b7a1cd63b1930be4e8df125a235ccd31e40329709525e",
    "test.jsonl": "fb42dd6cd4f4a1928ae8a01a189456fbfe994a07e938bd49f68653933f6503c9",
}

SCITLDR = NamedDataset(
    "scitldr",
    "3,229 abstracts of computer-science papers, with one-sentence summaries",
    "Cachola et al. 2020. Apache-2.0.",
    tuple(
        RemoteFile(name, f"{_SCITLDR}/{name}", sha256) for name, sha256 in _SCITLDR_FILES.items()
    ),
)
DATASETS = (SCITLDR,)


@dataclass(frozen=True)
class Benchmark:
    """Where a dataset comes from, and the length of summary at which papers score it."""

    source: NamedDataset | str
    sentences: int


BENCHMARKS: Mapping[str, Benchmark] = {
    "scitldr": Benchmark(SCITLDR, 1),
    "cnndm": Benchmark("hf:abisee/cnn_dailymail:3.0.0@96df5e686bee6baa90b8bee7c28b81fa3fa6223d", 3),
    "xsum": Benchmark("hf:EdinburghNLP/xsum@7d4d486c2f8ef850b1a11aead99b894ff3dd7da9", 1),
}
