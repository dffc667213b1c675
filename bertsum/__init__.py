"""BertSumExt (Liu and Lapata 2019), with MatchSum's reranking (Zhong et al. 2020)."""

from .config import BertSumConfig
lazy from .estimator import BertSum
lazy from .ranker import Ranker
lazy from .rouge import rouge_scores

__all__ = ["BertSum", "BertSumConfig", "Ranker", "rouge_scores"]
