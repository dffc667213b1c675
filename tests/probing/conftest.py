from importlib.resources import files

import pytest

from nlprepro.probing import ProbingConfig, load_tasks
from nlprepro.tests.tiny_encoders import _save, _word_pieces

SMALL = {"projection_size": 8, "hidden_size": 12, "precision": "fp32", "device": "cpu"}


@pytest.fixture(scope="module", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REPRO_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def sample_folder():
    return files("nlprepro.probing") / "sample"


@pytest.fixture(scope="session")
def sample_bert(tmp_path_factory):
    """A tiny encoder whose vocabulary is the sample's."""
    [task] = load_tasks("sample", "pos").tasks
    tokenizer = _word_pieces([s.text for s in (*task.train, *task.dev)], strip_accents=False)
    return _save(tmp_path_factory, "sample-bert", "bert", tokenizer, intermediate_size=64)


@pytest.fixture(scope="session")
def small(sample_bert):
    """Settings that train in a moment."""
    return SMALL | {"encoder": str(sample_bert), "epochs": 2, "mix_seeds": 2}


@pytest.fixture(scope="session")
def encoder(sample_bert):
    from nlprepro.common.encoder.encoder import Encoder

    return Encoder.load(sample_bert, precision="fp32")


@pytest.fixture
def probing_of(encoder, small):
    """Prepare a task of the sample, or any other, for training."""
    from nlprepro.common.training.checkpoints import Checkpoints
    from nlprepro.probing.preparing import prepare

    def make(task, recipe="short", checkpoints=None, **settings):
        tasks = load_tasks("sample", task).tasks if isinstance(task, str) else [task]
        config = ProbingConfig.resolve(recipe, **small | settings)
        return prepare(tasks, encoder, config, checkpoints or Checkpoints())[0][0]

    return make
