import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.interpolate import PchipInterpolator

import foldwise as fw

EXAMPLES = [
    ([0.68, 0.58, 0.53, 0.515, 0.512, 0.511], [0.025, 0.02, 0.015, 0.012, 0.013, 0.014]),
    ([0.602, 0.6, 0.601], [0.018, 0.02, 0.019]),
    ([0.7, 0.6, 0.55, 0.54, 0.539], None),
    ([0.5, 0.5], [0.0071, 0.0152]),
]


def halving(mean, se, metric="mse", **options):
    return fw.Curve.from_summary(0.5 ** np.arange(len(mean)), mean, se, metric, **options)


def initials(curve):
    return "".join(step[0].upper() for step in curve.read().steps)


def random_curve(seed):
    rng = np.random.default_rng(seed)
    return rng.normal(-0.5, 2, 9).cumsum(), rng.uniform(0.5, 1.3, 9)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(0, 10**6), st.sampled_from([1e-9, 100, 1e12]), st.sampled_from([0, 1000]))
def test_labels_do_not_depend_on_units_or_direction(seed, scale, shift):
    mean, se = random_curve(seed)
    expected = initials(halving(mean, se))
    assert initials(halving((mean + shift) * scale, se * scale)) == expected
    assert initials(halving(-mean, se, "auc")) == expected
    assert initials(halving(mean, se, "auc")) == expected


@pytest.mark.parametrize(("mean", "se"), EXAMPLES + [random_curve(seed) for seed in range(20)])
def test_labels_do_not_depend_on_a_denser_grid(mean, se):
    coarse = np.arange(len(mean))
    fine = np.linspace(0, coarse[-1], 20 * coarse[-1] + 1)
    errors = None if se is None else np.interp(fine, coarse, se)
    dense = fw.Curve.from_summary(0.5**fine, np.interp(fine, coarse, mean), errors)
    assert initials(dense) == "".join(20 * step for step in initials(halving(mean, se)))


@pytest.mark.parametrize(("mean", "se"), EXAMPLES)
def test_labels_survive_smooth_resampling(mean, se):
    coarse = np.arange(len(mean))
    fine = np.linspace(0, coarse[-1], 20 * coarse[-1] + 1)
    errors = None if se is None else PchipInterpolator(coarse, se)(fine)
    dense = fw.Curve.from_summary(0.5**fine, PchipInterpolator(coarse, mean)(fine), errors)
    assert initials(dense)[::20] == initials(halving(mean, se))


def test_regions_tell_improvement_from_overfitting():
    regions = halving([10, 6, 5, 5, 6, 7, 8], [0.5] * 7).read().regions
    assert [(each.label, each.direction, each.change) for each in regions] == [
        ("sharp", "improving", -4),
        ("gradual", "improving", -1),
        ("flat", None, 0),
        ("gradual", "worsening", 3),
    ]


def test_zigzags_within_the_bars_are_noise():
    assert initials(halving([5, 6, 5, 6, 5], [1] * 5)) == "NNNN"


def test_a_clear_paired_gain_is_not_called_noise():
    hardness = np.linspace(-9, 9, 10)[:, None]
    curve = fw.Curve.from_folds([4, 2, 1], np.add(hardness, [24, 19, 19]))
    assert initials(curve) == "SF"
    assert initials(halving(curve.mean, curve.se)) == "NF"


def test_many_small_steps_are_not_all_flat():
    labels = initials(halving(20 - 0.4 * np.arange(15), [1] * 15))
    assert (labels.count("F"), labels.count("G")) == (5, 9)


def test_a_blow_up_does_not_hide_an_earlier_sharp_gain():
    assert initials(halving([20, 3, 3, 1e6], [2, 0.4, 0.4, 1e5])) == "SFS"


def test_an_error_rate_is_no_more_precise_than_a_binomial():
    mean, se = [0.30, 0.29, 0.28], [0.001] * 3
    assert initials(halving(mean, se, "class")) == "SS"
    assert initials(halving(mean, se, "class", n_rows=100)) == "FF"
