"""TextGCN (Yao, Mao and Luo 2019)."""
