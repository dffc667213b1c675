"""Published test scores in percent: ROUGE-1, ROUGE-2 and ROUGE-L F1, by the Perl scorer."""

from collections.abc import Mapping

type Row = tuple[float, float, float]

SCORES: Mapping[str, Mapping[str, Row]] = {
    "cnndm": {
        "LEAD-3 (Liu and Lapata 2019)": (40.42, 17.62, 36.67),
        "BertSumExt, BERT-base (Liu and Lapata 2019)": (43.25, 20.24, 39.63),
        "MatchSum, RoBERTa-base (Zhong et al. 2020)": (44.41, 20.86, 40.55),
    },
    "xsum": {
        "LEAD-1 (Liu and Lapata 2019)": (16.30, 1.60, 11.95),
        "BERT extractor (Zhong et al. 2020)": (22.86, 4.48, 17.16),
        "MatchSum (Zhong et al. 2020)": (24.86, 4.66, 18.41),
    },
    "scitldr": {
        "BertSumExt, BERT-base (Cachola et al. 2020)": (38.5, 16.6, 30.5),
        "MatchSum, RoBERTa-base (Cachola et al. 2020)": (42.7, 20.0, 34.0),
    },
}

ORACLE_ROUGE_1: Mapping[str, float] = {"cnndm": 52.59, "xsum": 29.79}

# On CNN/DailyMail: Liu 2019, Tables 1 and 2; Liu and Lapata 2019, Table 2.
ABLATIONS: Mapping[str, Row] = {
    "Linear head": (43.23, 20.22, 39.60),
    "Linear head, no segments": (43.21, 20.17, 39.57),
    "Linear head, no blocking": (42.57, 19.96, 39.04),
    "LSTM head": (43.22, 20.17, 39.59),
    "No segments": (43.20, 20.22, 39.59),
    "No pretraining": (40.90, 18.02, 37.17),
    "BERT-large": (43.85, 20.34, 39.90),
}
