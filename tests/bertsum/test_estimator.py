import shutil

import pytest
import torch
from sklearn.base import clone

from nlprepro.bertsum import BertSum, Ranker
from nlprepro.bertsum.objectives import Extraction
from nlprepro.common.errors import InputError
from nlprepro.common.training.checkpoints import Checkpoints

QUICK = {"sentences": 1, "learning_rate": 3e-3, "extractor_epochs": 3}


@pytest.fixture(scope="module")
def model(tiny_bert, pairs):
    model = BertSum(encoder=str(tiny_bert), rerank=True, learning_rate=3e-3)
    return model.fit(pairs[0][:40], pairs[1][:40])


@pytest.fixture(scope="module", params=["trained", "ranker"])
def summarizer(request, tiny_bert):
    if request.param == "ranker":
        return Ranker(encoder=str(tiny_bert))
    return request.getfixturevalue("model")


@pytest.mark.parametrize("head", ["transformer", "linear", "lstm"])
def test_each_head_learns_what_lead_cannot(tiny_bert, pairs, head):
    texts, summaries = pairs
    model = BertSum("short", encoder=str(tiny_bert), head=head, pooling="mean", **QUICK)
    model.set_params(extractor_epochs=6).fit(texts[:60], summaries[:60])
    assert model.score(texts[60:], summaries[60:]) > 0.8


def test_every_family_trains_past_its_positions_and_loads(tiny_encoder, pairs, tmp_path):
    texts = [sentences * 4 for sentences in pairs[0][:8]]  # over the 128 positions
    model = BertSum("short", encoder=str(tiny_encoder), epochs=1, rerank=True, max_length=200)
    model.fit(texts, pairs[1][:8]).save(tmp_path / "model")
    shutil.move(tmp_path / "model", tmp_path / "moved")
    assert model.summarizer_.extractor.encoder.max_length == 200
    assert BertSum.load(tmp_path / "moved").summarize(texts) == model.summarize(texts)


@pytest.mark.parametrize("length", [1, 3])
def test_tuned_chooses_the_length_on_validation_data(tiny_bert, pairs, length):
    texts = pairs[0][:20]
    summaries = [" ".join(sentences[-length:]) for sentences in texts]
    model = BertSum(encoder=str(tiny_bert), extractor_epochs=0).fit(texts, summaries)
    assert model.summary_["data"] == {"train": 17, "validation": 3}
    assert model.predict(pairs[0][70:71]) == ["\n".join(pairs[0][70][-length:])]


def test_tuned_predicts_the_same_after_loading(model, pairs, tmp_path):
    model.save(tmp_path / "model")
    assert BertSum.load(tmp_path / "model").summarize(pairs[0][:9]) == model.summarize(pairs[0][:9])


def test_the_seed_decides(model, pairs):
    def summaries(**changes):
        return (
            clone(model).set_params(**changes).fit(*(p[:40] for p in pairs)).summarize(pairs[0][:3])
        )

    assert summaries() == model.summarize(pairs[0][:3]) != summaries(seed=1)


def test_an_interrupted_fit_goes_on(tiny_bert, pairs, tmp_path, monkeypatch):
    texts, summaries = pairs[0][:30], pairs[1][:30]
    model, loss, calls = BertSum(encoder=str(tiny_bert), **QUICK), Extraction.loss, []
    expected = model.fit(texts, summaries).summarize(texts)

    def interrupted(self, rows):
        calls.append(rows)
        if len(calls) == 6:
            raise KeyboardInterrupt
        return loss(self, rows)

    monkeypatch.setattr(Extraction, "loss", interrupted)
    with pytest.raises(KeyboardInterrupt):
        model.fit(texts, summaries, checkpoints=Checkpoints(tmp_path, 0))
    model.fit(texts, summaries, checkpoints=Checkpoints(tmp_path, 0))
    assert model.summarize(texts) == expected
    assert len(calls) == 3 * 4 + 1


def test_frozen_layers_stay_and_random_weights_differ(tiny_bert, pairs):
    def weights(**settings):
        model = BertSum("short", encoder=str(tiny_bert), **settings)
        return model.fit(pairs[0][:10], pairs[1][:10]).summarizer_.extractor.encoder.model

    start, trained = weights(extractor_epochs=0), weights(epochs=1, frozen_share=0.5)
    blank = weights(extractor_epochs=0, pretrained=False, seed=1)
    for other, layer, same in ((trained, 0, True), (trained, 1, False), (blank, 0, False)):
        left, right = (each.encoder.layer[layer].output.dense.weight for each in (start, other))
        assert torch.equal(left, right) == same


@pytest.mark.parametrize(
    "text",
    [
        "One sentence.",
        "no full stop at all",
        "Hi. No. Ok. Go.",
        "[SEP]",
        "?!",
        "\u200b",
        "a " * 900,
    ],
    ids=lambda text: ascii(text[:12]),
)
@pytest.mark.parametrize("budget", [{}, {"sentences": 99}, {"words": 1}])
def test_text_that_is_not_empty_gets_a_summary(summarizer, text, budget):
    [summary] = summarizer.summarize([text], **budget)
    found = summary.to_dict()
    assert found["summary"]
    assert found["summary"] == "\n".join(text[s["start"] : s["end"]] for s in found["sentences"])
    assert all(0 <= each["score"] <= 1 for each in found["sentences"])


def test_empty_texts_keep_their_places(summarizer):
    assert summarizer.predict(["", None, " \n", "Here."]) == ["", "", "", "Here."]


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_a_summary_does_not_depend_on_the_batch(model, tiny_bert, pairs, precision, monkeypatch):
    monkeypatch.setattr(model.summarizer_.extractor.encoder, "precision", precision)
    texts = [pairs[0][50], pairs[0][51] * 9, pairs[0][52][:2]]
    for each in (model, Ranker(encoder=str(tiny_bert), precision=precision)):
        assert each.summarize(texts) == [each.summarize([text])[0] for text in texts]


def test_budgets_hold(summarizer, pairs):
    assert len(summarizer.summarize(pairs[0][:1], sentences=4)[0].picks) == 4
    assert len(str(summarizer.summarize(pairs[0][:1], words=20)[0]).split()) == 14


def test_the_last_of_many_sentences_can_be_chosen(tiny_bert, pairs):
    texts, summaries = pairs
    settings = QUICK | {"head": "linear", "pooling": "mean", "extractor_epochs": 6}
    model = BertSum("short", encoder=str(tiny_bert), **settings).fit(texts, summaries)
    long = [s for own in texts for s in own if s not in summaries] + summaries[:1]
    assert model.summarize([long])[0].picks == [400]
    assert model.summarize([long], truncate=True)[0].picks != [400]


def test_dropped_rows_are_counted_by_reason(tiny_bert, pairs):
    texts, summaries = pairs
    faulty = [("", "a"), (texts[9], None), (texts[9], " "), ("One only.", "One"), (texts[9], "zzz")]
    model = BertSum(encoder=str(tiny_bert), extractor_epochs=0)
    model.fit(texts[:5] + [t for t, _ in faulty], summaries[:5] + [s for _, s in faulty])
    assert model.summary_["dropped"]["train"] == {
        "no text": 1,
        "no summary": 2,
        "fewer than 2 sentences": 1,
        "no word in common between text and summary": 1,
    }
    with pytest.raises(InputError, match="no usable pair to train on: 2 with no summary, 1 with"):
        model.fit(*zip(*faulty, strict=True))
    with pytest.raises(InputError, match="at least two usable pairs"):
        model.fit(texts[:1], summaries[:1])
    with pytest.raises(InputError, match="2 texts and 1 summaries"):
        model.fit(texts[:2], summaries[:1])


def test_an_encoder_that_cannot_read_is_never_quiet(tiny_english_bert, sample_texts, pairs):
    korean, name = [sample_texts["ko"][n : n + 4] for n in range(4)], str(tiny_english_bert)
    model = BertSum(encoder=name, extractor_epochs=0)
    with pytest.raises(InputError, match="cannot read"):
        model.fit(korean, [sentences[0] for sentences in korean])
    with pytest.raises(InputError, match="cannot read"):
        Ranker(encoder=name).summarize(korean)
    found = model.fit(pairs[0][:9], pairs[1][:9]).summarize([korean[0], pairs[0][0]])
    assert [each.to_dict().get("unreadable") for each in found] == [True, None]


def test_new_positions_are_trained_below_frozen_layers(tiny_bert, pairs):
    settings = {"epochs": 1, "frozen_share": 0.5, "max_length": 200}
    model = BertSum("short", encoder=str(tiny_bert), **settings)
    model.fit([sentences * 4 for sentences in pairs[0][:8]], pairs[1][:8])
    table = model.summarizer_.extractor.encoder.model.embeddings.position_embeddings.weight
    assert not torch.equal(table[130], table[131])
