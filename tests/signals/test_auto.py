from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter

import mottle
from mottle import estimators
from mottle.core.scores import accuracy


def analysed(scenario, seed=0, k="auto", settings=None, **options):
    simulation = mottle.simulate(scenario, seed=seed, **settings or {})
    return simulation, mottle.cluster_video(simulation.data, k=k, **options)


@pytest.mark.parametrize(("scenario", "k"), [("sigmoid", 6), ("cbf", 3), ("spikes", 5)])
def test_one_default_passes_the_papers_three_tests(scenario, k):
    simulation, result = analysed(scenario, k=k)
    assert accuracy(simulation.truth, result.labels) >= 0.99
    assert result.run.findings["spatial_strength"] > 1


@pytest.mark.parametrize(("scenario", "k"), [("sigmoid", 6), ("cbf", 3), ("spikes", 5)])
def test_shuffled_pixels_lose_nothing_against_pca(scenario, k):
    simulation = mottle.simulate(scenario)
    order = np.random.default_rng(0).permutation(simulation.truth.size)
    movie = simulation.data.values.reshape(len(simulation.data), -1)[:, order]
    movie, truth = movie.reshape(simulation.data.shape), simulation.truth.ravel()[order]
    default, plain = (mottle.cluster_video(movie, k=k, method=m) for m in ("auto", "pca"))
    assert accuracy(truth, default.labels) >= accuracy(truth, plain.labels) - 0.01
    assert default.run.findings["spatial_strength"] < 0.2


@pytest.mark.parametrize("signal", ["auto", "dff"])
def test_small_bodies_survive(signal):
    simulation, result = analysed("small-bodies", signal=signal)
    assert (result.k, result.structure) == (2, "distinct")
    found, planted = result.labels == 2, simulation.truth == 2
    assert (found & planted).sum() / (found | planted).sum() >= 0.85
    assert result.clusters["stability"].min() > 0.8


@pytest.mark.parametrize("settings", [{}, {"brightness_range": 20}, {"blur_px": 2}])
@pytest.mark.parametrize("metric", [None, "css"])
def test_noise_is_one_cluster(settings, metric):
    _, result = analysed("noise", settings=settings, metric=metric)
    assert (result.k, result.structure) == (1, "none")


def test_clusters_forced_on_noise_are_unstable():
    _, result = analysed("noise", k=3)
    assert (result.k, result.structure) == (3, "none")
    assert result.clusters["stability"].max() < 0.6


@pytest.mark.parametrize("k", range(2, 9))
def test_a_planted_k_is_found_whatever_the_largest_k(k):
    simulation, result = analysed("regions", seed=k, settings={"k": k}, max_k=3)
    assert (result.k, result.structure) == (k, "distinct")
    assert accuracy(simulation.truth, result.labels) > 0.99


def test_a_gradient_is_a_continuum_with_a_map():
    _, result = analysed("gradient")
    columns = np.broadcast_to(np.arange(64), (64, 64)).ravel()
    assert result.structure == "continuum"
    assert 3 <= result.k <= 5
    assert abs(np.corrcoef(result["gradient"].values.ravel(), columns)[0, 1]) > 0.97
    assert max(columns[result.labels.ravel() == c].std() for c in range(1, result.k + 1)) < 9


def test_confidence_is_the_chance_of_being_right():
    simulation, result = analysed("regions", k=4, settings={"k": 4, "separation": 2, "size": 96})
    assert result.confidence.mean() == pytest.approx(
        accuracy(simulation.truth, result.labels), abs=0.015
    )


def test_regions_without_noise():
    simulation = mottle.simulate("sigmoid", noise=0)
    result = mottle.cluster_video(simulation.data, signal="raw", mask="none")
    assert accuracy(simulation.truth, result.labels) == 1


@given(
    st.integers(0, 999), st.integers(3, 12), st.integers(1, 9), st.integers(1, 9), st.integers(0, 3)
)
def test_any_small_movie_gets_whole_labels(seed, frames, height, width, k):
    movie = np.random.default_rng(seed).gamma(5, size=(frames, height, width))
    result = mottle.cluster_video(
        movie, k=min(k, height * width) or "auto", mask="none", axes="TYX"
    )
    assert set(result.labels.ravel()) == set(range(1, result.k + 1))
    assert ((result.confidence >= 0) & (result.confidence <= 1)).all()
    assert result.clusters["stability"].between(0, 1).all()


@pytest.mark.parametrize("options", [{}, {"metric": "css"}, {"method": "pca"}])
def test_labels_are_the_same_at_any_thread_count_and_from_threads(options):
    movie = mottle.simulate("sigmoid", size=200, frames=60).data

    def labels(threads):
        return mottle.cluster_video(movie, k=6, threads=threads, **options).labels

    with ThreadPoolExecutor(2) as pool:
        np.testing.assert_array_equal(*pool.map(labels, [1, 3]))


@pytest.mark.parametrize("n", [5, 20, 50, 300])
def test_a_list_whose_noise_differs_by_channel_is_one_cluster(n):
    peak = 500 / (1 + np.linspace(-40, 40, 512) ** 2) + 2
    assert (
        estimators.SignalMixture().fit(np.random.default_rng(n).poisson(peak, (n, 512))).n_clusters_
        == 1
    )


def test_rounding_is_no_structure():
    response = 1 + 0.5 * np.sin(np.linspace(0, 6, 40))[:, None, None]
    movie = response * np.linspace(500, 2000, 900).reshape(30, 30)
    assert [mottle.cluster_video(each).k for each in (movie, movie.round())] == [1, 1]


def test_one_wild_pixel_does_not_hide_a_gradient():
    rows = mottle.simulate("gradient").data.values.reshape(150, -1).T.copy()
    rows[100, 40] = 500
    assert np.sort(np.bincount(estimators.SignalMixture().fit_predict(rows)))[0] > 300


@pytest.mark.parametrize(("size", "frames"), [(256, 20), (64, 10)])
def test_noise_that_differs_between_frames_is_one_cluster(size, frames):
    step = np.where(np.arange(frames) < frames / 2, 200, 300)[:, None, None]
    brightness = 1.2 + np.sin(np.arange(size) / 9) * np.ones((size, 1))
    assert mottle.cluster_video(np.random.default_rng(0).poisson(step * brightness)).k == 1


@pytest.mark.parametrize("frames", [3, 4, 6])
def test_a_few_frames_of_noise_are_one_cluster(frames):
    for seed in range(5):
        movie = mottle.simulate("noise", seed=seed, frames=frames, brightness_range=10).data
        assert mottle.cluster_video(movie).k == 1


@pytest.mark.parametrize("frames", [3, 4, 150])
def test_blurred_or_striped_noise_over_a_baseline_is_one_cluster(frames):
    found = []
    for seed in range(10):
        random = np.random.default_rng(seed)
        noise = random.normal(100, 5, (frames, 64, 64))
        blurred = gaussian_filter(noise, (0, 2, 2))
        striped = noise + random.normal(0, 4, (frames, 64, 1))
        found += [mottle.cluster_video(each).k for each in (blurred, striped)]
    assert found.count(1) >= 18


def test_read_noise_under_uneven_brightness_is_one_cluster():
    for seed in range(4):
        random = np.random.default_rng(seed)
        texture = gaussian_filter(random.normal(size=(40, 40)), 4)
        light = 200 * np.exp(texture / texture.std() / 2 - np.linspace(0, 1, 300)[:, None, None])
        assert mottle.cluster_video(random.normal(light, 5)).k == 1


@pytest.mark.parametrize("shape", [(60, 80, 1), (60, 1, 80)])
def test_noise_that_rows_or_columns_share_is_one_cluster(shape):
    random = np.random.default_rng(0)
    movie = random.normal(100, 5, (60, 80, 80)) + random.normal(0, 2, shape)
    assert mottle.cluster_video(movie).k == 1


@pytest.mark.parametrize("k", [2, 4, 6])
def test_blurred_borders_are_not_clusters(k):
    truth = mottle.simulate("regions", k=k).truth
    waves = 1 + 0.3 * np.sin(np.linspace(0, 2 * np.pi, 80)[:, None, None] * truth)
    movie = np.random.default_rng(k).poisson(gaussian_filter(200 * waves, (0, 0.8, 0.8)))
    result = mottle.cluster_video(movie)
    assert (result.k, result.structure) == (k, "distinct")
    assert accuracy(truth, result.labels) > 0.99


def test_a_thin_layer_with_a_signal_of_its_own_is_a_cluster():
    truth = np.tile(np.repeat([1, 3, 2], [20, 1, 20]), (40, 1))
    waves = 1 + 0.3 * np.sin(np.linspace(0, 2 * np.pi, 80)[:, None, None] * truth)
    result = mottle.cluster_video(np.random.default_rng(0).poisson(200 * waves))
    assert accuracy(truth, result.labels) == 1


def test_confidence_allows_for_noise_that_neighbours_share():
    stated, right = [], []
    for seed in range(4):
        simulation = mottle.simulate("regions", seed=seed, k=3, separation=1e4)
        noise = np.random.default_rng(seed).normal(size=simulation.data.shape)
        noise = gaussian_filter(noise, (0, 2, 2))
        result = mottle.cluster_video(simulation.data * 4e-4 + noise / noise.std(), k=3)
        stated.append(result.confidence.mean())
        right.append(accuracy(simulation.truth, result.labels))
    assert np.mean(stated) == pytest.approx(np.mean(right), abs=0.02)
