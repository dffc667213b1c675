"""A tiny encoder that knows the sample's words, and a cache that no user shares."""

from pathlib import Path

import numpy as np
import pytest

from nlprepro.snowball import Snowball
from nlprepro.snowball.data.job import Request, load_job
from nlprepro.snowball.data.reading import Reader
from nlprepro.snowball.encoders.cnn import words_of
from nlprepro.snowball.evaluation import encode_pool
from nlprepro.snowball.run import lessons_of, prepare
from nlprepro.tests import tiny_encoders

ROOT = Path(__file__).parent.parent.parent


@pytest.fixture(scope="package", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REPRO_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def sample_folder():
    return ROOT / "snowball/sample"


@pytest.fixture(scope="session")
def korean():
    return ROOT / "examples/snowball-ko"


@pytest.fixture(scope="session")
def known_texts(sample_folder, korean):
    return [path.read_text("utf-8") for path in (*sample_folder.glob("*.csv"), *korean.iterdir())]


@pytest.fixture(scope="session")
def encoder(tmp_path_factory, known_texts):
    tokenizer = tiny_encoders._word_pieces(known_texts, strip_accents=False)
    return str(
        tiny_encoders._save(tmp_path_factory, "bert", "bert", tokenizer, intermediate_size=64)
    )


@pytest.fixture(scope="session")
def word_vectors(tmp_path_factory, known_texts):
    rng, path = np.random.default_rng(0), tmp_path_factory.mktemp("vectors") / "words.txt"
    words = sorted(set(words_of(" ".join(known_texts))))
    lines = (f"{word} {' '.join(map(str, rng.normal(size=12).round(3)))}\n" for word in words)
    path.write_text("".join(lines), "utf-8")
    return str(path)


@pytest.fixture(scope="session")
def quick(encoder):
    """With the paper's thresholds and rates, which even a random encoder passes."""
    lenient = {"alpha": 0.5, "beta": 0.5, "learning_rate": 0.05, "mu": 0.2}
    return {"encoder": encoder, "precision": "fp32", "pretrain_steps": 6, **lenient}


@pytest.fixture
def prepared(quick):
    """Give the sample's job, a learner, and the lessons of its episodes."""

    def make(recipe, request=None, **settings):
        model = Snowball(recipe, **quick | settings)
        job = load_job(request or Request(), Reader(), model.resolved_config())
        learner = prepare(model, job)
        return job, learner, lessons_of(learner, job, encode_pool(learner, job))

    return make
