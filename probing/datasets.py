"""The sources of `--dataset open`. Nothing heavy may be imported."""

from ..common.data.download import NamedDataset, RemoteFile

_GITHUB = "https://raw.githubusercontent.com"
_EWT = f"{_GITHUB}/UniversalDependencies/UD_English-EWT/6e064999a75b9c941c515ce1be98352e6f9831e0"
_DECOMP = "decompositional-semantics-initiative"
_SPR = f"{_GITHUB}/{_DECOMP}/{_DECOMP}.github.io/66e2685547d12e1e37cb04904641e811f87a550f"
_SEMEVAL = f"{_GITHUB}/sahitya0000/Relation-Classification/8eebbf2727013aaaa5ecd18b1f4732bd848e1e1c"

UD_EWT = NamedDataset(
    "ud-ewt",
    "16,622 sentences of web text with tags and dependencies (UD English EWT 2.2)",
    "Silveira et al. 2014, on the LDC's English Web Treebank. Annotations CC BY-SA 4.0.",
    tuple(
        RemoteFile(f"en_ewt-ud-{split}.conllu", f"{_EWT}/en_ewt-ud-{split}.conllu", sha256)
        for split, sha256 in {
            "train": "74001b5c55bc997fc63394c46ed36207f0107d83e0e57c89699733b5dc999eae",
            "dev": "9e0340da5b4ede956b52c4ad2b6ce2a3192c1c7e14d5addbd2f0679a41864432",
            "test": "849d1814228f7b124daf22c1a1bd7428fcf6d2f3337698f714fe2ea7f0b7e600",
        }.items()
    ),
)

PROPBANK_EWT = NamedDataset(
    "propbank-ewt",
    "Phrase trees and semantic roles for the sentences of ud-ewt",
    "Trees by the LDC's annotators, roles by the University of Colorado Boulder. CC BY-SA 4.0.",
    (
        RemoteFile(
            "files.tar.xz",
            "https://github.com/propbank/propbank-release/archive/"
            "4abade0b53ce4a181e1d98b3518101c1a44d395a.tar.gz",
            "9c424c6a83ad22a5f0213f430b00e1f93fa2eb56ed810d9869f0c5195b2b3282",
            members=r"data/google/ewt/\w+/00/[^/]+\.xml\.gold_skel",
        ),
    ),
)

GUM = NamedDataset(
    "gum",
    "237 English documents with entities and coreference (GUM 11.1 and OntoGUM)",
    "Zeldes 2017; Zhu, Pradhan and Zeldes 2021. Annotations CC BY 4.0; some texts are "
    "CC BY-NC-SA, for non-commercial use only.",
    (
        RemoteFile(
            "files.tar.xz",
            "https://github.com/amir-zeldes/gum/archive/"
            "72ce5ac14978a324c2fd18d49484e65292cbe316.tar.gz",
            "475aa3a078becb481f6abfec26ea893ff27998a0cec9fc4cd44a7f7e5169286e",
            members=r"splits\.md|(dep|coref/ontogum/conll)/GUM_(?!reddit_)\w+\.conllu?",
        ),
    ),
)

SPR2 = NamedDataset(
    "spr2",
    "Ratings of 20 proto-role properties for 6,137 arguments in ud-ewt",
    "White et al. 2016, from crowd workers' ratings. CC BY-SA 4.0.",
    (
        RemoteFile(
            "protoroles_eng_udewt.tar.gz",
            f"{_SPR}/projects/semantic-proto-roles/protoroles_eng_udewt.tar.gz",
            "02ff748be0279dcffc4b3458e4c17f2b7c1de35f6c64bb8738113d6bac9343cc",
        ),
    ),
)

SEMEVAL = NamedDataset(
    "semeval2010",
    "10,717 sentences with a relation between two nominals (SemEval-2010 Task 8)",
    "Hendrickx et al. 2010. CC BY 3.0.",
    (
        RemoteFile(
            "TRAIN_FILE.TXT",
            f"{_SEMEVAL}/corpus/SemEval2010_task8_training/TRAIN_FILE.TXT",
            "c22fee88957d245a4b1650c6743eb8c594dcdeffc6a2aa1fa6cced059eebf0e3",
        ),
        RemoteFile(
            "TEST_FILE_FULL.TXT",
            f"{_SEMEVAL}/corpus/SemEval2010_task8_testing_keys/TEST_FILE_FULL.TXT",
            "9ec7a35d5582b4da0fb72aa55a6121bc414ade573459e1dcf68bf189f8c18ae8",
        ),
    ),
)

DATASETS = (UD_EWT, PROPBANK_EWT, GUM, SPR2, SEMEVAL)
