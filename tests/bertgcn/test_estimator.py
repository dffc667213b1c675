import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

import nlprepro
from nlprepro import InputError
from nlprepro.bertgcn import BertGCN
from nlprepro.bertgcn.stages import PROBE_C, EncoderBranch, GraphAlone, JointTraining
from nlprepro.common.classify.evaluation import evaluate
from nlprepro.common.classify.task import Labelled
from nlprepro.common.data.corpus import load_corpus
from nlprepro.common.encoder.encoder import Encoder
from nlprepro.common.encoder.names import SMALL_MULTILINGUAL
from nlprepro.common.training.checkpoints import Checkpoints

# A tiny random encoder has to learn its words from nothing.
LEARNING = {"finetune_rate": 1e-2, "finetune_epochs": 4, "pooling": "mean", "precision": "fp32"}
SHORT = {"recipe": "short", "min_count": 1, "drop_stop_words": False, "hidden_size": 8, **LEARNING}
VARIANTS = {
    "gcn": SHORT,
    "gat": SHORT | {"gnn": "gat", "heads": 2},
    "learned-3": SHORT | {"gnn": "learned", "layers": 3},
    "tuned": LEARNING,
}


@pytest.fixture(scope="module", params=VARIANTS)
def scored(request, sample, tiny_bert):
    model = BertGCN(encoder=str(tiny_bert), **VARIANTS[request.param])
    return model, evaluate(model, sample, baselines="none")


def test_it_learns_and_records_each_stage(scored):
    model, result = scored
    assert result.record.metrics["accuracy"] > 0.35  # chance is 0.2
    assert result.record.baselines["encoder"]["accuracy"] > 0.3
    stages = result.record.details["stages"]
    assert len(stages["finetune"]["history"]["train_loss"]) == 4
    assert list(stages)[1:] == ["graph", "joint"][: 1 if result.record.recipe == "tuned" else 2]
    assert all(stage["seconds"] > 0 for stage in stages.values())
    assert model.top_words(3).keys() == set(model.classes_)


def test_a_saved_model_gives_the_graphs_answers_text_by_text(scored, sample, tmp_path):
    model, result = scored
    model.save(tmp_path / "here")
    loaded = nlprepro.load(shutil.move(tmp_path / "here", tmp_path / "there"))
    texts = sample.texts[:12]
    np.testing.assert_allclose(loaded.predict_proba(texts), result.probabilities[:12], atol=1e-4)
    alone = np.concatenate([loaded.predict_proba([text]) for text in texts])
    np.testing.assert_allclose(alone, result.probabilities[:12], atol=1e-4)
    assert loaded.knows_words([texts[0], "", "..."]).tolist() == [True, False, False]
    assert np.isfinite(loaded.predict_proba([""])).all()


def test_test_labels_change_nothing_but_the_score(scored, sample):
    model, result = scored
    pairs = zip(sample.labels, sample.splits, strict=True)
    hidden = replace(sample, labels=["?" if split == "test" else label for label, split in pairs])
    again = evaluate(clone(model), hidden, baselines="none")
    assert (again.probabilities == result.probabilities).all()


def test_a_graph_that_only_harms_leaves_the_encoder_alone(sample, tiny_bert, tmp_path):
    rates = {"graph_alone_rate": 1e3, "graph_rate": 1e3, "encoder_rate": 1}
    model = BertGCN(encoder=str(tiny_bert), graph_epochs=1, validation_share=0.3, **SHORT | rates)
    result = evaluate(model, sample, baselines="none")
    stages = result.record.details["stages"]
    assert [stages[name]["best_epoch"] for name in ("graph", "joint")] == [1, 0]
    alone, warmed_up, to_beat = (each["best"]["validation_accuracy"] for each in stages.values())
    assert warmed_up < alone == to_beat
    assert result.record.metrics["accuracy"] == result.record.baselines["encoder"]["accuracy"]
    assert any("the model is the encoder alone" in note for note in result.record.notes)
    assert not any(model.top_words().values())
    model.save(tmp_path / "model")
    loaded = nlprepro.load(tmp_path / "model")
    np.testing.assert_allclose(loaded.predict_proba(sample.texts), result.probabilities, atol=1e-4)


@pytest.mark.parametrize(("graph_epochs", "n_fits"), [(0, 0), (2, 3)])
def test_a_warmed_up_graph_is_fitted_to_each_refilled_bank(
    sample, tiny_bert, monkeypatch, graph_epochs, n_fits
):
    banks, groups = [], GraphAlone.parameter_groups

    def watched(self):
        banks.append(self.bank.vectors.numpy().tobytes())
        return groups(self)

    monkeypatch.setattr(GraphAlone, "parameter_groups", watched)
    model = BertGCN(encoder=str(tiny_bert), graph_epochs=graph_epochs, **SHORT)
    model.fit(sample.texts, sample.labels)
    assert len(set(banks)) == n_fits


@pytest.mark.parametrize(
    ("given", "rate"),
    [({}, 0.05), ({"gnn": "gat"}, 0.005), ({"gnn": "gat", "graph_alone_rate": 0.05}, 0.05)],
)
def test_gat_warms_up_at_a_lower_rate_unless_one_is_given(given, rate):
    assert BertGCN("short", **given).resolved_config().graph_alone_rate == rate


def test_learned_edges_do_not_move_at_the_warm_ups_high_rate(sample, tiny_bert, monkeypatch):
    rates, groups = [], GraphAlone.parameter_groups

    def watched(self):
        rates.extend(rate for _, rate in groups(self))
        return groups(self)

    monkeypatch.setattr(GraphAlone, "parameter_groups", watched)
    model = BertGCN(encoder=str(tiny_bert), gnn="learned", joint_epochs=0, **SHORT)
    model.fit(sample.texts, sample.labels)
    assert rates == pytest.approx([0.05, 0.05, 0.01])


def test_a_run_resumed_in_stage_2_equals_an_uninterrupted_one(
    sample, tiny_bert, tmp_path, monkeypatch
):
    def fit(checkpoints):
        model = BertGCN(encoder=str(tiny_bert), **SHORT)
        return model.fit(sample.texts, sample.labels, checkpoints=checkpoints).label_distributions_

    whole, loss, steps = fit(None), JointTraining.loss, []

    def interrupted(self, rows):
        steps.append(rows)
        if len(steps) == 10:
            raise KeyboardInterrupt
        return loss(self, rows)

    monkeypatch.setattr(JointTraining, "loss", interrupted)
    with pytest.raises(KeyboardInterrupt):
        fit(Checkpoints(tmp_path, every_seconds=0))
    assert (fit(Checkpoints(tmp_path)) == whole).all()
    assert len(steps) == 2 * 7 + 1


def test_batches_without_a_label_are_skipped(sample, tiny_bert):
    model = BertGCN(
        encoder=str(tiny_bert), **SHORT | {"finetune_epochs": 0}, batch_size=2, epochs=1
    )
    model.fit(sample.texts[:8], sample.labels[:8], unlabelled=sample.texts[8:40])
    assert np.isfinite(model.label_distributions_).all()


def test_a_collapsed_first_stage_is_never_passed_on(sample, tiny_bert):
    texts, labels = ["the coach"] * 200, ["a", "a", "a", "b"] * 50
    for size in (200, 40):  # the second leaves too few texts to validate on
        with pytest.raises(InputError, match="no better than always answering"):
            BertGCN(encoder=str(tiny_bert), **SHORT).fit(texts[:size], labels[:size])

    # The encoder reads just the first word, which says nothing; the n-grams read on.
    texts = [f"the {'coach' if label == 'a' else 'hotel'} {n}" for n, label in enumerate(labels)]
    model = BertGCN(encoder=str(tiny_bert), max_length=3, **LEARNING).fit(texts, labels)
    assert "n-gram branch alone" in model.summary_["notes"][-1]
    assert model.top_words() == {"a": [], "b": []}
    assert "head" not in model.summary_["mixture"]
    assert model.predict(["the coach", "the hotel"]).tolist() == ["a", "b"]


def test_an_encoder_that_cannot_read_the_text_is_refused(tiny_english_bert):
    korean = load_corpus("sample-ko")
    with pytest.raises(InputError, match="cannot read these texts"):
        BertGCN(encoder=str(tiny_english_bert)).fit(korean.texts, korean.labels)


@pytest.mark.parametrize("settings", [LEARNING, SHORT | {"cleaner": "unicode"}])
def test_korean_is_learnt_and_read_whole(every_encoder_is_tiny, settings):
    model = BertGCN(**settings | {"encoder": "auto"})
    record = evaluate(model, load_corpus("sample-ko"), baselines="none").record
    assert record.details["encoder"] == SMALL_MULTILINGUAL.partition("/")[2]
    assert record.metrics["accuracy"] > 1.5 / len(model.classes_)
    assert model.config_.raw_text


@pytest.mark.parametrize(
    ("place", "option"),
    [("stages.FineTuning.loss", "--finetune-batch-size"), ("fitting.make_bank", "--hidden-size")],
)
def test_out_of_memory_names_the_option(sample, tiny_bert, monkeypatch, place, option):
    def refuse(*_):
        raise RuntimeError("DefaultCPUAllocator: can't allocate memory")

    monkeypatch.setattr(f"nlprepro.bertgcn.{place}", refuse)
    with pytest.raises(InputError, match=option):
        BertGCN(encoder=str(tiny_bert), **SHORT).fit(sample.texts, sample.labels)


def test_a_text_with_no_known_word_gets_no_sure_answer(sample, tiny_bert):
    model = BertGCN(encoder=str(tiny_bert), **LEARNING).fit(sample.texts[:80], sample.labels[:80])
    model._frozen.branch.head.bias.data[0], model._weights[1] = 50, 1
    assert (model.predict_proba(["", "the coach"]).max(axis=1) > 0.9).tolist() == [False, True]


def test_the_command(repro, tiny_roberta, tmp_path):
    options = "--encoder", tiny_roberta, "--lambda", "0.5", "--epochs", "1", "--max-length", "16"
    record = json.loads(repro("bertgcn", *options, "--out", "run", "--json").stdout)
    assert (record["recipe"], record["config"]["lambda_"]) == ("tuned", 0.5)
    assert record["baselines"].keys() == {"tfidf_svm", "encoder", "without_graph"}
    assert record["texts_cut"] > 200
    assert str(tiny_roberta.parent) not in json.dumps(record)
    assert "Encoder, fine-tuned alone" in (tmp_path / "run/report.html").read_text()
    (tmp_path / "new.txt").write_text("The coach lost the championship match\n")
    assert json.loads(repro("predict", "run", "new.txt").stdout)["label"] == "sport"
    assert "at most 1" in repro("bertgcn", "--lambda", "2", status=2).stderr


@pytest.mark.cuda
@pytest.mark.parametrize("variant", VARIANTS)
def test_it_learns_on_cuda(variant, sample, tiny_bert):
    model = BertGCN(encoder=str(tiny_bert), device="cuda", **VARIANTS[variant])
    assert evaluate(model, sample, baselines="none").record.metrics["accuracy"] > 0.35


def test_the_first_head_is_a_logistic_regression(sample, tiny_bert):
    labels = np.unique(sample.labels[:100], return_inverse=True)[1]
    branch = EncoderBranch(Encoder.load(tiny_bert, precision="fp32"), labels.max() + 1, "mean")
    tokens = branch.encoder.tokenise(sample.texts[:100])
    branch.probe(tokens, Labelled(np.arange(100), labels))
    vectors = branch.encode(tokens)
    scaled = vectors.double().numpy() / float(vectors.var(dim=0).sum().sqrt())
    expected = LogisticRegression(alpha=1 / PROBE_C, tol=1e-9, max_iter=5000).fit(scaled, labels)
    found = branch.head(vectors).softmax(dim=1).detach().numpy()
    assert found == pytest.approx(expected.predict_proba(scaled), abs=2e-3)
