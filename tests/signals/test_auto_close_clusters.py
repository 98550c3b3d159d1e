"""Clusters that lie close together: their number, and the confidence in them."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter

import mottle
from mottle.core.scores import accuracy
from mottle.signals.auto.doubt import noise_share
from mottle.signals.neighbours import Neighbours


def movie_of(levels, seed=0, frames=60, blur_px=0):
    """One response, whose height is `levels` standard deviations of the noise."""
    response = np.sin(np.linspace(0, 2 * np.pi, frames))
    noise = np.random.default_rng(seed).normal(size=(frames, *levels.shape))
    noise = gaussian_filter(noise, (0, blur_px, blur_px))
    return np.multiply.outer(response / np.linalg.norm(response), levels) + noise / noise.std()


def discs(size):
    y, x = np.mgrid[:size, :size]
    return (np.hypot(y - 10, x - 10) < 5) + 2 * (np.hypot(y - 28, x - 25) < 5)


def shuffled(simulation):
    order = np.random.default_rng(0).permutation(simulation.truth.size)
    values = simulation.data.values
    movie = values.reshape(len(values), -1)[:, order].reshape(values.shape)
    return movie, simulation.truth.ravel()[order]


@pytest.mark.parametrize(("size", "apart", "blur_px"), [(40, 3, 0), (40, 5, 1), (180, 4, 0)])
def test_small_discs_without_a_dip_are_found(size, apart, blur_px):
    result = mottle.cluster_video(movie_of(apart * discs(size), blur_px=blur_px))
    assert (result.k, result.structure) == (3, "distinct")
    assert accuracy(discs(size) + 1, result.labels) > 0.99


@pytest.mark.parametrize("seed", range(3))
def test_a_staircase_is_distinct_and_a_ramp_is_not(seed):
    ramp = np.tile(np.arange(40) / 8, (40, 1))
    stairs, slope = (mottle.cluster_video(movie_of(2 * each, seed)) for each in (ramp // 1, ramp))
    assert (stairs.k, stairs.structure) == (5, "distinct")
    assert slope.structure == "continuum"


@pytest.mark.parametrize("k", [2, 5, 8])
def test_scattered_populations_four_sd_apart_are_counted(k):
    truth = np.random.default_rng(k).integers(k, size=(48, 48))
    assert mottle.cluster_video(movie_of(4.0 * truth)).k == k


@settings(max_examples=10)
@given(st.integers(0, 999), st.sampled_from(["uniform", "normal", "rayleigh"]))
def test_a_broad_population_is_never_distinct(seed, shape):
    levels = 6 * getattr(np.random.default_rng(seed), shape)(size=(30, 30))
    assert mottle.cluster_video(movie_of(levels, seed)).structure != "distinct"


@pytest.mark.parametrize(
    ("scenario", "options", "error"), [("regions", {"separation": 1.5}, 0.07), ("cbf", {}, 0.1)]
)
def test_confidence_in_clusters_that_the_data_do_not_show(scenario, options, error):
    stated, right = [], []
    for seed in range(3):
        movie, truth = shuffled(mottle.simulate(scenario, seed=seed, **options))
        result = mottle.cluster_video(movie, k=int(truth.max()))
        stated.append(result.confidence.mean())
        right.append(accuracy(truth, result.labels))
    assert np.mean(right) < 0.8
    assert np.mean(stated) == pytest.approx(np.mean(right), abs=error)


@pytest.mark.parametrize("spike", [0, 1, 4])
def test_the_noise_share_of_a_component_is_that_of_a_simulation(spike):
    random = np.random.default_rng(0)
    rows, signal = random.normal(size=(3000, 600)), np.sqrt(spike) * random.normal(size=3000)
    rows[:, 0] += signal
    variances, axes = np.linalg.eigh(rows.T @ rows / 3000)
    measured = 1 - (signal * axes[0, -1]).var() / variances[-1]
    assert noise_share(variances[-1:], 0.2) == pytest.approx(measured, abs=0.04)


@given(st.integers(0, 999), st.integers(1, 4))
def test_neighbours_a_stride_apart_are_reached_through_the_mask(seed, stride):
    mask = np.random.default_rng(seed).random((7, 9)) < 0.8
    index = np.cumsum(mask).reshape(mask.shape) - 1
    expected = [
        index[y, x + stride] if mask[y, x : x + stride + 1].sum() > stride else -1
        for y, x in np.argwhere(mask)
    ]
    assert Neighbours.of(mask).apart(stride).table[:, 3].tolist() == expected


def test_the_seed_does_not_change_the_clusters_of_a_borderline_map(data):
    spectra = mottle.read_spectra(data / "spectra" / "zebrafish_crop_derived.h5")
    first, *others = (mottle.cluster_spectra(spectra, seed=seed).labels for seed in range(4))
    assert all(np.array_equal(first, each) for each in others)


@given(st.integers(0, 999), st.integers(2, 4), st.sampled_from([0, 1e-6, 1]))
def test_a_forced_k_has_a_confidence_even_without_noise(seed, k, noise):
    random = np.random.default_rng(seed)
    rows = np.outer(random.integers(1, 7, 90), np.arange(8.0)) + random.normal(0, noise, (90, 8))
    result = mottle.cluster_video(rows.T.reshape(8, 9, 10), k=k, signal="raw", mask="none")
    assert ((result.confidence > 0) & (result.confidence <= 1)).all()
