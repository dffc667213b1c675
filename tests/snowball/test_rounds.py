from dataclasses import replace

import numpy as np
import pytest

from nlprepro.benchmarks.peers.snowball import PlainLoop
from nlprepro.snowball import SnowballConfig
from nlprepro.snowball.calibration import practice
from nlprepro.snowball.data.job import Request
from nlprepro.snowball.instances import CorpusIndex, Instance
from nlprepro.snowball.linear import Linear
from nlprepro.snowball.rounds import Ball, roll
from nlprepro.snowball.vectors import StoredVectors

# Pair, wording, score and g's logit. The example has the pair A B.
ROWS = [
    ("A B", "one", 0.9, -9),
    ("A B", "two", 0.8, -9),
    ("A B", "noise", 0.4, 9),
    ("B A", "reversed", 0.99, -9),
    ("C D", "new", 0.7, 9),
    ("C D", "new", 0.7, 9),
    ("C D", "again", 0.6, -9),
    ("E F", "unsure", 0.95, 2),
]


class ScriptedBall(Ball):
    def fit(self):
        return Linear(np.ones(1, np.float32), 0.0)

    fit_with = None

    def score(self, rows):
        return np.array([row[2] for row in ROWS])[rows]


def rolled(**settings):
    corpus = CorpusIndex([Instance.joining(pair[0], words, pair[2]) for pair, words, *_ in ROWS])
    example, config = Instance.joining("A", "seed", "B"), SnowballConfig(**settings)
    ball = ScriptedBall([example], corpus, np.ones(len(ROWS), bool), config)
    roll([ball], np.array([[row[3]] for row in ROWS], np.float32))
    return [phase.rows for phase in ball.phases]


def test_both_phases_by_hand():
    assert rolled(rounds=3) == [[0, 1], [4], [6], [], [], []]


def test_quotas_and_stopping_rules():
    assert rolled(rounds=3, k1=1) == [[0], [4], [1], [], [6], []]
    assert rolled(rounds=2, k1=1, per_pair=True) == [[0], [4], [1, 6], []]
    assert rolled(rounds=1, theta=0.8, k2=1) == [[0, 1], [7]]
    assert rolled(max_accepted=2) == [[0], []]
    assert rolled(rounds=0) == []


def test_an_episode_equals_the_plain_pytorch_loop(prepared):
    settings = {"rounds": 2, "finetune_epochs": 10, "batch_size": 4, "theta": 0.5, "beta": 0.3}
    _, learner, lessons = prepared("short", **settings)
    (ball,), plain = learner.learn(lessons), PlainLoop(learner.ground).episode(lessons[0])
    assert len(ball.added) > 5
    assert ball.classifier.weights == pytest.approx(plain.weights, abs=2e-3)
    assert ball.classifier.bias == pytest.approx(plain.bias, abs=2e-3)


@pytest.mark.parametrize("recipe", ["short", "tuned"])
def test_episodes_do_not_touch_each_other(prepared, recipe):
    _, learner, lessons = prepared(recipe, Request(episodes=3))
    together = [ball.added for ball in learner.learn(lessons)]
    assert [learner.learn([lesson])[0].added for lesson in lessons] == together
    assert any(together)


def test_the_target_and_the_queries_are_kept_out(prepared, sample_folder, tmp_path):
    leaky = tmp_path / "corpus.csv"  # has every labelled sentence too
    leaky.write_text("".join(path.read_text() for path in sample_folder.glob("*.csv")))
    job, learner, (lesson,) = prepared("tuned", Request(relation="Founder", corpus=str(leaky)))
    ground = learner.ground
    assert "founder" not in {*ground.old.part_a.relations, *ground.old.part_b.relations}
    assert "founder" not in {*ground.negatives.relations, *learner.space.old_prototypes}
    hidden = {each.text for each in job.pool.queries}
    assert hidden >= {each.text for each in lesson.examples.instances}
    assert not hidden & {e.text for t in practice(learner, 5) for e in t.queries().instances} - {
        each.text for each in ground.old.part_b.instances
    }
    searched = np.union1d(np.flatnonzero(ground.open_for(lesson)), ground.background)
    assert len(searched) > 400
    assert not hidden & {job.corpus.instances[row].text for row in searched}


def test_thresholds_are_set_on_relations_that_the_encoder_never_saw(prepared):
    job, learner, _ = prepared("short")
    unseen = job.old.held_out(learner.config.held_out)
    label_of = dict(zip(job.old.part_b.instances, job.old.part_b.relations, strict=True))
    trials = practice(learner, 5)
    assert 0 < len(unseen) < 12
    assert {label_of[trial.lesson.examples.instances[0]] for trial in trials} == set(unseen)
    assert {trial.lesson.unknown for trial in trials} == {tuple(unseen)}


def test_the_tuned_method_leaves_the_raw_corpus_on_the_disk(prepared):
    _, learner, _ = prepared("tuned")
    corpus = learner.ground.corpus
    assert isinstance(corpus.vectors, StoredVectors)
    whitened = learner.view(learner.ground.encode(corpus.instances))
    assert np.array_equal(learner.corpus_vectors, whitened)


def test_an_episode_has_the_papers_mix(prepared):
    job, *_ = prepared("tuned", Request(episodes=8))
    assert [each.relation for each in job.episodes[:4]] == sorted(
        {e.relation for e in job.episodes}
    )
    for episode in job.episodes:
        assert not {*episode.examples} & {*episode.queries}
        assert len({job.pool.rows.relations[row] for row in episode.queries}) == 18
    (ten,) = job.pool.draw([job.episodes[0].relation], 10, 1, seed=0)
    assert ten.examples[:5].tolist() == job.episodes[0].examples.tolist()


def test_diverse_selection_takes_less_alike_sentences(prepared):
    _, learner, (lesson,) = prepared("tuned", rounds=1, k1=0, threshold=-1.0)
    likeness = []
    for diversity in (0.0, 5.0):
        learner.ground.config = replace(learner.config, diversity=diversity)
        added = learner.corpus_vectors[learner.learn([lesson])[0].added].astype(np.float32)
        likeness.append((added @ learner.view(lesson.examples).T).max(axis=1).mean())
    assert likeness[1] < likeness[0]
