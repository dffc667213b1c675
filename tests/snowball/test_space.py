import numpy as np

from nlprepro.snowball.space import by_clusters
from nlprepro.snowball.whitening import Whitening


def test_clusters_keep_what_plain_whitening_damps():
    rng = np.random.default_rng(0)
    labels = rng.integers(16, size=1600)
    centres = np.hstack([3 * rng.normal(size=(16, 8)), np.zeros((16, 24))])
    vectors = (centres[labels] + rng.normal(size=(1600, 32))).astype(np.float32)

    def contrast(whitening):
        whitened = whitening(vectors).astype(np.float32)
        cosines, alike = whitened @ whitened.T, labels == labels[:, None]
        return cosines[alike].mean() - cosines[~alike].mean()

    plain = Whitening.fit(vectors)
    assert contrast(by_clusters(plain, vectors, 1.0)) > 1.3 * contrast(plain)
