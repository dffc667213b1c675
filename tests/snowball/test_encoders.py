import numpy as np
import pytest
import torch
from torch.nn.utils import parameters_to_vector

from nlprepro import InputError
from nlprepro.common.encoder.names import SMALL_ENGLISH
from nlprepro.snowball import SnowballConfig
from nlprepro.snowball.data.mentions import locate
from nlprepro.snowball.data.reading import Reader
from nlprepro.snowball.encoders import cache, pretraining
from nlprepro.snowball.encoders.bert import BertEncoder, pool_names
from nlprepro.snowball.encoders.cnn import read_word_vectors
from nlprepro.snowball.encoders.loading import encoder_name, new_encoder
from nlprepro.snowball.encoders.windows import cut_around


@pytest.fixture(scope="module")
def instances(sample_folder):
    return Reader().labelled(sample_folder / "test.csv").instances[:20]


def make(recipe="short", **settings):
    return new_encoder(SnowballConfig.resolve(recipe, precision="fp32", **settings))


@pytest.mark.parametrize("seed", range(10))
def test_a_cut_keeps_both_names(seed):
    a, b, c, d = np.sort(np.random.default_rng(seed).choice(300, 4, replace=False)).tolist()
    ids, head, tail = cut_around(tuple(range(300)), (c, d), (a, b), 20)
    assert len(ids) == 20
    assert list(ids) == sorted(ids)
    assert ids[slice(*head)] == tuple(range(c, d))[:5]
    assert ids[slice(*tail)] == tuple(range(a, b))[:5]


def test_a_long_sentence_is_cut_around_its_markers(encoder):
    model = make(encoder=encoder, max_length=16)
    text = "the " * 5000 + "chair Anika leads" + " of" * 5000 + " at Quillsoft now" + " a" * 5000
    ids = model.windows([locate(text, "Quillsoft", "Anika")]).tokens.ids.tolist()
    tokenizer = model.encoder.tokenizer
    words = [f"<{i - len(tokenizer)}>" if i >= len(tokenizer) else tokenizer.decode(i) for i in ids]
    assert (
        " ".join(words)
        == "[CLS] the chair <2> anika <3> leads of of at <0> quillsoft <1> now a [SEP]"
    )


def test_the_pooling_weights():
    pooled = pool_names(torch.eye(6), np.array([0]), np.array([6]), np.array([[[4, 5], [0, 2]]]))
    context = np.array([0, 0, 0.9, 0.9, 0, 0.4]) / 2.2
    assert pooled.numpy()[0] == pytest.approx([*np.eye(6)[4], 0.5, 0.5, 0, 0, 0, 0, *context])


def test_the_cnn_is_the_plain_formula(word_vectors):
    model = make(encoder="cnn", vectors=word_vectors)
    windows = model.windows([locate("Anika leads the party", "party", "Anika")])
    words, places = model.embedding.weight[windows.tokens.ids], torch.arange(4)
    assert words.norm(dim=1).tolist() == pytest.approx([1] * 4)
    parts = [words, model.positions[0](places - 3 + 40), model.positions[1](places + 40)]
    padded = torch.nn.functional.pad(torch.cat(parts, dim=1), (0, 0, 1, 1))
    weight, bias = model.convolution.weight, model.convolution.bias
    plain = torch.stack([(weight * padded[j : j + 3].T).sum((1, 2)) + bias for j in range(4)])
    assert torch.allclose(model(windows, np.array([0]))[0], plain.relu().amax(0), atol=1e-5)


@pytest.mark.parametrize("kind", ["cnn", "paper", "short", "frozen", "roberta"])
def test_a_vector_does_not_depend_on_the_batch(kind, encoder, word_vectors, instances, request):
    if kind == "roberta":
        encoder = str(request.getfixturevalue("tiny_roberta"))
    settings = {
        "cnn": {"encoder": "cnn", "vectors": word_vectors},
        "paper": {"recipe": "paper"},
        "frozen": {"pretraining": "frozen"},
    }
    model = make(**{"encoder": encoder} | settings.get(kind, {}))
    rows = [*instances, locate(instances[0].text, instances[0].tail, instances[0].head)]
    together = model.encode(rows)
    assert np.concat([model.encode([each]) for each in rows]) == pytest.approx(together, abs=4e-3)
    assert (together[0] != together[-1]).any(), "the direction matters"


def test_one_foreign_name_does_not_choose_the_encoder():
    config, english = SnowballConfig.resolve("tuned"), ["Ann is the chair of Acme."] * 4
    korean = ["한빛전자의 회장은 김민준이다."]
    assert (
        encoder_name(config, [*english, "Ann leads Громадянська позиція."], english)
        == SMALL_ENGLISH
    )
    assert (
        encoder_name(config, korean, english)
        == encoder_name(config, english, korean)
        != SMALL_ENGLISH
    )


def test_masked_names_make_no_difference(encoder):
    rows = [locate(f"{name} leads Quillsoft", "Quillsoft", name) for name in ("Anika Rao", "Theo")]
    first, second = make(encoder=encoder, mask_names=True).encode(rows)
    assert (first == second).all()


def test_only_missing_parts_are_encoded_again(encoder, instances, monkeypatch, tmp_path):
    monkeypatch.setenv("REPRO_CACHE", str(tmp_path))
    monkeypatch.setattr(cache, "PART_SIZE", 5)
    monkeypatch.setattr("nlprepro.snowball.vectors.PART_SIZE", 5)
    model = make(encoder=encoder)
    stored = cache.CachedEncoder(model).encode(instances, "")
    first = stored[:]
    assert first == pytest.approx(model.encode(instances), abs=5e-3)
    for rows in ([6, 0, 5, 6], slice(3, 8), slice(8, 10**6), []):
        assert np.array_equal(stored[rows], first[rows])
    next(tmp_path.rglob("*.npy")).write_bytes(b"cut short")
    sizes, encode = [], model.encode
    model.encode = lambda rows, bar: sizes.append(len(rows)) or encode(rows)
    assert (cache.CachedEncoder(model).encode(instances, "")[:] == first).all()
    assert sizes == [5]


def test_a_later_rank_follows_the_first_and_writes_nothing(prepared, monkeypatch, tmp_path):
    """The second run plays a slow rank, which finds the cache filled by the time it looks."""
    monkeypatch.setenv("REPRO_CACHE", str(tmp_path))
    sent, calls, forward = [], [], BertEncoder.forward

    def counted(self, windows, rows):
        calls[-1].append(rows.tolist())
        return forward(self, windows, rows)

    def run(rank, from_first):
        for module in (cache, pretraining):
            monkeypatch.setattr(module, "rank", lambda: rank)
            monkeypatch.setattr(module, "from_first", from_first)
        calls.append([])
        prepared("short", pretrain_steps=2)
        return {path: path.stat().st_ino for path in tmp_path.rglob("*")}

    monkeypatch.setattr(BertEncoder, "forward", counted)
    written = run(0, lambda value: sent.append(value) or value)
    assert run(1, lambda _: sent.pop(0)) == written
    assert calls[0] == calls[1] != []
    assert not sent


@pytest.mark.parametrize("recipe", ["paper", "short"])
def test_pretraining_learns_and_is_done_once(recipe, prepared, word_vectors, monkeypatch):
    settings = {"encoder": "cnn", "vectors": word_vectors, "pretrain_epochs": 12}
    settings |= {
        "pretrain_steps": 60,
        "pair_batch_size": 32,
        "pretrain_rate": 0.1 if recipe == "paper" else 0.01,
    }
    ground = prepared(recipe, **settings)[1].ground
    assert (
        next(iter(ground.pretrained.stages.values()))["validation_accuracy"] > 0.15
    )  # chance: 0.08
    assert (ground.corpus.siamese is ground.corpus.vectors) == (recipe == "short")
    monkeypatch.setattr(pretraining, "_train", None)
    again = prepared(recipe, **settings)[1].ground
    assert (again.siamese.weights == ground.siamese.weights).all()
    assert (again.corpus.siamese == ground.corpus.siamese).all()


@pytest.mark.parametrize("content", ["a 1 2\nb 1\n", "a 1 2\nb 1 x\n", "a 1 2\nb 1 nan\n"])
def test_bad_word_vectors_are_named(tmp_path, content):
    (tmp_path / "v.txt").write_text(content)
    with pytest.raises(InputError, match=r"v\.txt, line 2: expected a word and 2 numbers"):
        read_word_vectors(tmp_path / "v.txt")


def test_rewinding_undoes_its_share_whether_trained_or_cached(prepared, monkeypatch, tmp_path):
    monkeypatch.setenv("REPRO_CACHE", str(tmp_path))

    def weights(rewind):
        ground = prepared("short", pretrain_steps=2, pretrain_rate=0.01, rewind=rewind)[1].ground
        return parameters_to_vector(ground.encoder.parameters()).detach()

    quarter, trained, half, again = map(weights, (0.25, 0, 0.5, 0.25))
    assert (half - trained).abs().max() > 1e-3
    assert (half - trained).numpy() == pytest.approx(2 * (quarter - trained).numpy(), abs=1e-6)
    assert again.equal(quarter)


def test_rewinding_leaves_the_siamese_network_as_strict(prepared):
    def mean_logit(rewind):
        ground = prepared("short", pretrain_rate=0.01, rewind=rewind)[1].ground
        return 2 * ground.negatives.vectors.var(axis=0) @ ground.siamese.weights

    assert mean_logit(0.8) == pytest.approx(mean_logit(0), rel=0.2)


def test_after_brief_pretraining_no_difference_makes_sentences_more_alike(prepared, monkeypatch):
    monkeypatch.setattr("nlprepro.snowball.encoders.objectives.SHARED_HEAD_RATE", 0.5)
    weights = prepared("short", seed=7)[1].ground.siamese.weights
    assert weights.min() < weights.max() == 0
