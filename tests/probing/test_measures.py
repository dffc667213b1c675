import numpy as np
import pytest
from scipy import stats

from nlprepro.probing import measures
from nlprepro.probing.observations import observe, rank_agreement
from nlprepro.probing.published import BERT_BASE_SCORES


@pytest.mark.parametrize("task", BERT_BASE_SCORES)
def test_the_published_rows_give_the_published_figures(task):
    row = BERT_BASE_SCORES[task]
    assert measures.expected_layer(row.f1_by_layer) == pytest.approx(row.expected_layer, abs=0.03)
    assert measures.kl_delta(row.f1_by_layer) == pytest.approx(row.kl_delta, abs=0.03)


def test_a_loss_counts_in_the_expected_layer_and_not_in_the_divergence():
    f1 = [0.5, 0.8, 0.7, 0.8]  # Δ = 0.3, −0.1, 0.1
    assert measures.expected_layer(f1) == pytest.approx((0.3 - 0.2 + 0.3) / 0.3)
    assert measures.kl_delta(f1) == pytest.approx(stats.entropy([3, 0, 1], [1, 1, 1], base=2))
    assert measures.kl_delta([0.5, 0.5, 0.4]) is None


def test_flat_weights_are_centred_and_one_layer_has_all_the_bits():
    assert measures.center_of_gravity(np.full(13, 1 / 13)) == pytest.approx(6)
    assert measures.center_of_gravity([0.5, 0, 0.25, 0.25]) == 1.25
    assert measures.kl_from_uniform(np.full(13, 1 / 13)) == pytest.approx(0)
    assert measures.kl_from_uniform([0, 0, 1, 0]) == pytest.approx(2)


def counts_with(accuracies, n, seed=0):
    """Count `n` one-target sentences, with each cap right by its own chance."""
    right = np.random.default_rng(seed).random((n, len(accuracies))) < accuracies
    return np.stack([right, ~right, ~right], axis=-1).astype(int)


def test_f1s_interval_is_the_binomial_one():
    figures = measures.cumulative_figures(counts_with([0.5, 0.7, 0.9], 2000), [0.9], seed=0)
    for f1, ends in zip(figures["f1_by_layer"], figures["f1_intervals"], strict=True):
        exact = stats.binomtest(round(2000 * f1), 2000).proportion_ci()
        assert ends == pytest.approx(exact, abs=0.003)
    low, high = figures["expected_layer_interval"]
    assert 1.3 < low < figures["expected_layer"] < high < 1.7


@pytest.mark.parametrize(
    ("accuracies", "n", "by_seed"),
    [
        ([0.8, 0.9, 0.81], 200, [0.8]),
        ([1, 1, 1], 200, [1]),
        ([0.9, 0.7, 0.5], 200, [0.5]),
        ([0.8, 0.8, 0.85], 3000, [0.85, 0.75]),
        ([0, 0, 1], 1, [1]),
    ],
    ids=["small gain", "no gain", "loss", "seeds disagree", "one sentence"],
)
def test_the_expected_layer_is_undefined_where_the_gain_is_within_noise(accuracies, n, by_seed):
    figures = measures.cumulative_figures(counts_with(accuracies, n), by_seed, seed=0)
    assert figures["expected_layer"] is figures["expected_layer_interval"] is None


def test_the_centres_interval_is_students():
    by_seed = np.array([[0.2, 0.3, 0.5], [0.2, 0.32, 0.48], [0.16, 0.3, 0.54]])
    figures, centres = measures.mixing_figures(by_seed), [1.3, 1.28, 1.38]
    assert figures["center_of_gravity"] == pytest.approx(np.mean(centres))
    wanted = stats.ttest_1samp(centres, 0).confidence_interval()
    assert figures["center_of_gravity_interval"] == pytest.approx(wanted)
    assert measures.mixing_figures(by_seed[:1])["center_of_gravity_interval"] is None


def task(layer=1.0, centre=3.0, kl=0.5, peak=2, gaining=2, noise=0.01):
    def around(value):
        return None if value is None else [value - noise, value + noise]

    delta = [0.3 if each == gaining else 0.0 for each in range(1, 5)]
    figures = {"expected_layer": layer, "center_of_gravity": centre, "kl_mixing": kl}
    return {
        **figures,
        **{f"{key}_interval": around(value) for key, value in figures.items()},
        "mixing_weights": [0.6 if each == peak else 0.1 for each in range(5)],
        "delta": delta,
        "delta_intervals": list(map(around, delta)),
        "steps": 10,
    }


@pytest.mark.parametrize(
    ("number", "metrics", "verdict"),
    [
        (0, {"pos": task(1), "srl": task(2), "coref": task(2.5)}, "holds"),
        (0, {"pos": task(1), "srl": task(2), "coref": task(1.5)}, "does not hold"),
        (0, {"pos": task(1), "srl": task(2), "coref": task(1.99)}, "within noise"),
        (0, {"pos": task(1), "srl": task(None)}, "within noise"),
        (0, {"pos": task(1), "spr": task(2)}, "not tested"),
        (1, {"pos": task(kl=0.5), "spr": task(kl=0.02)}, "holds"),
        (1, {"pos": task(kl=0.5), "spr": task(kl=0.3)}, "does not hold"),
        (1, {"pos": task(kl=0.02), "spr": task(kl=0.01)}, "does not hold"),
        (1, {"pos": task(kl=0.105), "spr": task(kl=0.02)}, "within noise"),
        (1, {"pos": task()}, "not tested"),
        (1, {"pos": task(kl=0.19), "srl": task(kl=0.46)}, "not tested"),
        (2, {"pos": task(1, 3), "spr": task(2, 3)}, "holds"),
        (2, {"pos": task(1, 3), "spr": task(3, 2)}, "does not hold"),
        (2, {"pos": task(1, 3), "spr": task(None)}, "within noise"),
        (3, {"pos": task(peak=2, gaining=2), "srl": task(peak=3, gaining=2)}, "holds"),
        (3, {"pos": task(peak=1, gaining=2)}, "does not hold"),
        (3, {"pos": task(peak=4, gaining=2)}, "does not hold"),
        (3, {"pos": task(noise=0.3)}, "within noise"),
        (3, {"pos": task(kl=0.01)}, "within noise"),
    ],
)
def test_a_verdict_follows_the_figures(number, metrics, verdict):
    assert observe(metrics, None)[number].verdict == verdict


def test_a_verdict_on_part_of_the_pipeline_names_the_rest():
    evidence = observe({"pos": task(1), "srl": task(2)}, None)[0].evidence
    assert evidence.endswith("Not in this run: constituents, dependencies, coref.")


@pytest.mark.parametrize(
    ("ends", "errors", "verdict"),
    [
        ([0.1, 0.3], 50, "holds"),
        ([-0.3, -0.1], 50, "does not hold"),
        ([-0.1, 0.3], 50, "within noise"),
        ([0.1, 0.3], 3, "within noise"),
    ],
)
def test_the_verdict_on_repairs_follows_their_interval(ends, errors, verdict):
    group = {"repaired": 1, "errors": errors}
    repairs = {"middle_cap": 6, "guided": group, "unguided": group, "difference_interval": ends}
    assert observe({"pos": task()}, repairs)[4].verdict == verdict


def test_rank_agreement_leaves_out_undefined_layers():
    metrics = {"a": task(1, 3), "b": task(2, 2), "c": task(3, 1), "d": task(None, 9)}
    assert rank_agreement(metrics) == pytest.approx(-1)
    assert rank_agreement({"a": task()}) is None
