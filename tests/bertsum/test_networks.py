import math

import numpy as np
import pytest
import torch
from torch import nn

from nlprepro.benchmarks.peers.bertsum import AuthorsWay
from nlprepro.bertsum import BertSumConfig
from nlprepro.bertsum.document import Document, Pair
from nlprepro.bertsum.encoding import new_encoder
from nlprepro.bertsum.extractor import Extractor
from nlprepro.bertsum.heads import make_head, sinusoids
from nlprepro.bertsum.inputs import as_tokens, visible
from nlprepro.bertsum.lessons import make_lesson
from nlprepro.bertsum.matchsum import Matcher, best_candidate, candidates_of, matching_loss
from nlprepro.common.errors import InputError
from nlprepro.common.training.seeding import seeded

SIX = "the the the the the the"


def extractor_of(folder, recipe="paper", **settings):
    config = BertSumConfig.resolve(recipe, precision="fp32", **settings)
    with seeded(0):
        return Extractor(new_encoder(str(folder), config), config)


def test_each_sentence_has_markers_and_segments_alternate(tiny_bert):
    extractor = extractor_of(tiny_bert, max_length=10)
    tokens = as_tokens(
        extractor.read(["the", "a the", "a", "the a"], truncate=False), segments=True
    )
    pieces = extractor.encoder.tokenizer.convert_ids_to_tokens(tokens.ids.tolist())
    assert " ".join(pieces) == "[CLS] the [SEP] [CLS] a the [SEP] [CLS] a [SEP] [CLS] the a [SEP]"
    assert tokens.starts.tolist() == [0, 10, 14]
    assert tokens.segments.tolist() == [0, 0, 0, 1, 1, 1, 1, 0, 0, 0, 0, 0, 0, 0]


def test_a_literal_marker_stays_text(tiny_encoder):
    extractor = extractor_of(tiny_encoder)
    [passage] = extractor.read(["a [SEP] </s> the", "[CLS] <s> a"], truncate=False)
    tokenizer, ids = extractor.encoder.tokenizer, passage.ids.tolist()
    assert (ids.count(tokenizer.cls_token_id), ids.count(tokenizer.sep_token_id)) == (2, 2)


@pytest.mark.parametrize(("max_length", "seen"), [(17, [0, 2]), (18, [0, 2, 3])])
def test_truncation_cuts_labels_with_the_sentences(tiny_bert, max_length, seen):
    extractor = extractor_of(tiny_bert, max_length=max_length)
    sentences = [SIX, "too short", "a a a a a a", SIX, "in in in in in in"]
    lesson = make_lesson(Pair(Document.of_sentences(sentences), ["a a\nin in"]), extractor)
    assert visible(lesson.reading).tolist() == seen
    assert lesson.targets.tolist() == [index == 2 for index in seen]
    assert lesson.reading[0].ids[-1] == extractor.encoder.tokenizer.sep_token_id
    assert len(lesson.reading[0].ids) <= max_length


def test_the_oracle_can_be_kept_to_what_is_read(tiny_bert):
    pair = Pair(
        Document.of_sentences([SIX, "a a a a a in", "a in on at of to"]), ["a in on at of to"]
    )
    settings = {"max_length": 16, "sentences": 1}
    assert make_lesson(pair, extractor_of(tiny_bert, **settings)).targets.tolist() == [0, 0]
    extractor = extractor_of(tiny_bert, visible_oracle=True, **settings)
    assert make_lesson(pair, extractor).targets.tolist() == [0, 1]


def test_scores_equal_the_padded_way_with_transformers_alone(tiny_bert, pairs, tmp_path):
    extractor = extractor_of(tiny_bert)
    extractor.encoder.save(tmp_path)
    documents = [pairs[0][0], pairs[0][1] * 12, pairs[0][2][:2]]
    expected = AuthorsWay(tmp_path, extractor.head).scores(documents)
    for sentences, own in zip(documents, expected, strict=True):
        scores = extractor.score_sentences(sentences, truncate=True)
        assert scores == pytest.approx(own, abs=1e-5)


@pytest.mark.parametrize("head", ["transformer", "linear", "lstm"])
def test_padding_changes_nothing_and_every_weight_is_trained(head):
    with seeded(0):
        network, vectors = make_head(16, BertSumConfig(head=head)).eval(), torch.randn(2, 5, 16)
    mask, positions = torch.arange(5) < torch.tensor([[5], [3]]), torch.arange(5).expand(2, 5)
    logits = network(vectors, mask, positions)
    alone = network(vectors[1:, :3], mask[1:, :3], positions[1:, :3])
    torch.testing.assert_close(logits[1:, :3], alone, atol=1e-5, rtol=0)
    logits[mask].square().sum().backward()
    assert [name for name, p in network.named_parameters() if not p.grad.any()] in (
        [],
        [f"layers.{n}.key.bias" for n in range(2)],  # a softmax ignores it
    )
    vectors[0, 4] += 1 + torch.arange(16)
    assert (network(vectors, mask, positions)[0, 0] == logits[0, 0]) == (head == "linear")


def test_a_later_layer_equals_torchs_own():
    with seeded(0):
        ours, states = make_head(16, BertSumConfig()).layers[1].eval(), torch.randn(2, 4, 16)
    theirs = nn.TransformerEncoderLayer(16, 8, 2048, 0, nn.GELU("tanh"), 1e-6, True, True)
    for kind in ("weight", "bias"):
        joined = torch.cat([getattr(each, kind) for each in (ours.query, ours.key, ours.value)])
        setattr(theirs.self_attn, f"in_proj_{kind}", nn.Parameter(joined))
    theirs.self_attn.out_proj = ours.merge
    theirs.linear1, theirs.linear2 = ours.feed_forward[1], ours.feed_forward[4]
    torch.testing.assert_close(ours(states, torch.ones(2, 4, dtype=torch.bool)), theirs(states))


def test_sinusoids():
    expected = [math.sin(3), math.cos(3), math.sin(0.03), math.cos(0.03)]
    assert sinusoids(torch.tensor(3), 4).tolist() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("update", [1, 5000, 10_000, 50_000])
def test_the_schedule_is_the_papers(update):
    config = BertSumConfig.resolve("paper")
    factor = config.stage(5, 36, start_competes=False).rate_factor(update - 1, 10_000)
    expected = 0.002 * min(update**-0.5, update * 10_000**-1.5)
    assert config.rate(768) * factor == pytest.approx(expected)


def test_a_short_schedule_keeps_the_peak():
    schedule = BertSumConfig().stage(1, 8, start_competes=False)
    assert max(schedule.rate_factor(step, 50) for step in range(50)) == 1


def test_candidates_are_combinations_of_the_shortlist():
    config = BertSumConfig()
    candidates = candidates_of([7, 2, 5, 0, 9, 1], config.sizes(3), config)
    assert len(set(candidates)) == len(candidates) == 20
    assert candidates[0] == (2, 5, 7)
    assert {index for each in candidates for index in each} == {0, 2, 5, 7, 9}
    assert candidates_of([1, 0], [2, 3], config) == [(0, 1)]


def test_the_matching_loss():
    # Above the reference: 0.1 / 3. A gap of one: (0.11 + 0) / 2. A gap of two: 0.015.
    loss = matching_loss(torch.tensor([0.5, 0.6, 0.495]), torch.tensor(0.5))
    assert loss.item() == pytest.approx(0.1 / 3 + 0.055 + 0.015, abs=1e-6)


def test_tied_candidates_go_to_the_extractors_choice():
    scores = np.array([0.1, 0.7, 0.2])
    candidates = candidates_of([1, 2, 0], [1], BertSumConfig())
    assert best_candidate(candidates, np.ones(3), scores, 0) == (1,)
    assert best_candidate(candidates, np.array([0.5, 0.6, 0.4]), scores, 0) == (2,)
    assert best_candidate(candidates, np.array([0.5, 0.6, 0.4]), scores, 1) == (1,)


def test_similarity_is_the_cosine_of_first_tokens(tiny_bert):
    config = BertSumConfig(precision="fp32")
    encoder, sentences = new_encoder(str(tiny_bert), config), ["the a", "in the", "on a"]
    matcher = Matcher(encoder, config)
    found = matcher.similarities(matcher.read(sentences, [(0, 2), (1,)], truncate=True))
    vectors = encoder.encode(encoder.tokenise(["the a in the on a", "the a on a", "in the"]))
    expected = torch.cosine_similarity(vectors[:1], vectors[1:]).numpy()
    assert 1 - found == pytest.approx(1 - expected, abs=3e-7)


@pytest.mark.parametrize(
    "settings", [{"candidate_sizes": "2;3"}, {"shortlist": 40}, {"sentences": 11}]
)
def test_impossible_candidates_are_refused(settings):
    with pytest.raises(InputError, match=r"--candidate-sizes|--sentences"):
        BertSumConfig.resolve("paper", rerank=True, **settings)
