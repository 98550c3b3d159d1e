import json
import tomllib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mottle
from mottle.points import measure, simulate

METHODS = ["diinamic-r", "diinamic-v", "dbscan"]
LOOSE = {
    "diinamic-r": {"min_points": 0},
    "diinamic-v": {"min_points": 0},
    "dbscan": {"min_samples": 1},
}
LINE = np.linspace(0, 100, 60)[:, None]
AWKWARD = {
    "one": np.array([[1.0, 2]]),
    "two": np.array([[1.0, 2, 0], [3, 4, 5]]),
    "identical": np.full((60, 2), 7.0),
    "collinear": LINE * [1, 2],
    "collinear 3D": LINE * [1, 2, 3],
    "flat 3D": np.random.default_rng(0).uniform(0, 50, (60, 2)) @ [[1, 0, 1], [0, 1, 1]],
    "lattice": np.indices((9, 9)).reshape(2, -1).T * 5.0,
    "stray": np.vstack([np.random.default_rng(0).normal(0, 20, (60, 3)), [[1e12] * 3]]),
}


def test_the_command_on_e_coli(command, data, tmp_path):
    path = data / "points/thunderstorm/colicoords_03_storm.csv"
    assert command("points", path, "-o", "out").code == 0
    points, clusters = (pd.read_csv(f"out/{name}.csv") for name in ("points", "clusters"))
    np.testing.assert_allclose(points["x_nm"], pd.read_csv(path)["x [nm]"])
    np.testing.assert_array_equal(np.bincount(points["cluster"])[1:], clusters["n_points"])
    assert clusters["n_points"].is_monotonic_decreasing
    # The six cells are whole, and the areas of the two brightest leave out their insides.
    assert len(clusters) == 6 and (points["cluster"] > 0).mean() > 0.99
    assert (clusters["n_points"][:2] > 6000).all()
    assert (clusters["area_nm2"][:2] < 0.7 * clusters["convex_area_nm2"][:2]).all()


def test_a_result_with_every_part_loads_again(command):
    table = simulate.drifting_clusters(points=6000, beads=2, frames=300).data
    table.assign(channel=np.arange(len(table)) % 2, cluster="mine").to_csv("in.csv", index=False)
    flags = "--drift beads --merge-radius-nm 20 --subdomains --ripley --min-points 20"
    flags += " --points-format parquet --export thunderstorm picasso"
    assert (
        command("points", "in.csv", "-o", "out", "--filter", "frame<290", *flags.split()).code == 0
    )
    result = mottle.load("out")
    assert {"drift", "overlap", "ripley", "subdomains", "rendering"} < set(result.parts)
    assert (result["points"]["input_cluster"] == "mine").all()
    assert all(result.plot(name).axes for name in ("map", "close-ups", "sizes", "drift", "ripley"))
    for exported in ("thunderstorm.csv", "picasso.hdf5"):
        again = mottle.read_points(f"out/{exported}")
        assert np.ptp(again["x_nm"] - result["points"]["x_nm"]) < 0.01


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_points_are_measured(name, method):
    result = mottle.cluster_points(
        AWKWARD[name], method=method, subdomains=True, ripley=True, **LOOSE[method]
    )
    assert all(result[part] is not None for part in result.parts)
    assert result.clusters["n_points"].sum() == np.count_nonzero(result.labels)
    assert result.summary()


@pytest.mark.parametrize(
    ("name", "clusters"), [("one", 0), ("identical", 1), ("collinear 3D", 1), ("stray", 1)]
)
def test_awkward_points_reach_their_report(name, clusters, tmp_path):
    loaded = mottle.load(
        mottle.cluster_points(AWKWARD[name], method="diinamic-r").save(tmp_path / "out")
    )
    assert len(loaded.clusters) == clusters
    assert (mottle.cluster_points(AWKWARD[name]).save(tmp_path / "auto") / "report.html").exists()


@settings(max_examples=12)
@given(
    seed=st.integers(0, 1000), method=st.sampled_from(METHODS), dimensions=st.sampled_from([2, 3])
)
def test_row_order_whole_pixel_shifts_and_strays_change_nothing(seed, method, dimensions):
    xyz = simulate.gaussian_clusters(seed=seed, points=6000, dimensions=dimensions).data.to_numpy()
    order = np.random.default_rng(seed).permutation(len(xyz))
    labels = mottle.cluster_points(xyz, method=method).labels
    np.testing.assert_array_equal(mottle.cluster_points(xyz + 1e6, method=method).labels, labels)
    xyz = xyz.round()
    labels = mottle.cluster_points(xyz, method=method).labels
    np.testing.assert_array_equal(
        mottle.cluster_points(xyz[order], method=method).labels, labels[order]
    )
    strayed = mottle.cluster_points(np.vstack([xyz, xyz[:1] + 1e9]), method=method).labels
    assert np.mean(strayed[:-1] == labels) > 0.999


@pytest.mark.parametrize("method", METHODS)
def test_threads_change_nothing(method):
    table = simulate.gaussian_clusters(points=100_000).data
    one, three = (mottle.cluster_points(table, method=method, threads=n) for n in (1, 3))
    pd.testing.assert_frame_equal(one["points"], three["points"], check_exact=True)
    assert 0 < one.confidence[one.labels > 0].mean() <= one.confidence.max() <= 1
    assert not one.confidence[one.labels == 0].any()


def test_missing_coordinates_keep_their_place_and_the_input_is_unchanged():
    table = simulate.gaussian_clusters(points=2000).data
    table.loc[[3, 50], "y_nm"] = np.nan, np.inf
    before = table.copy()
    result = mottle.cluster_points(table)
    complete = mottle.cluster_points(table.drop([3, 50])).labels
    np.testing.assert_array_equal(result.labels, np.insert(complete, [3, 49], 0))
    assert result.run.left_out == {"missing coordinates": 2}
    pd.testing.assert_frame_equal(table, before)


def test_labels_need_no_measuring(monkeypatch):
    monkeypatch.setattr(measure, "shapes_of", None)
    assert mottle.cluster_points(simulate.gaussian_clusters(points=2000).data).labels.max() > 5


def test_z_separates_clusters_unless_told_otherwise():
    xyz = np.random.default_rng(0).normal(np.repeat([[0, 0, 0], [0, 0, 500]], 100, axis=0), 15)
    for method in METHODS:
        assert mottle.cluster_points(xyz, method=method).labels.max() == 2
        assert mottle.cluster_points(xyz, method=method, dimensions=2).labels.max() == 1


@pytest.mark.parametrize(
    "options",
    [
        {"method": "diinamic-r", "eps_nm": 30},
        {"method": "dbscan", "min_points": 5},
        {"method": "diinamic-v", "intensity_percent": 5},
        {"eps_nm": 30, "pixel_nm": 5},
        {"merge_gap_frames": 3},
        {"molecule_size_nm": 10},
        {"min_area_nm2": 10, "max_area_nm2": 5},
        {"render_nm": 1e-4},
    ],
)
def test_options_at_odds_are_refused(options):
    with pytest.raises(mottle.OptionError):
        mottle.cluster_points(AWKWARD["lattice"], **options)


@pytest.mark.parametrize(
    ("options", "method"),
    [
        ({}, "auto"),
        ({"min_points": 20}, "diinamic-r"),
        ({"eps_nm": 20}, "dbscan"),
        ({"max_cell_area_nm2": 500}, "diinamic-v"),
    ],
)
def test_a_run_repeats_from_its_record(options, method):
    table = simulate.gaussian_clusters(points=3000).data
    first = mottle.cluster_points(table, **options)
    assert first.run.parameters["method"] == method
    again = mottle.cluster_points(table, **json.loads(json.dumps(first.run.parameters)))
    np.testing.assert_array_equal(again.labels, first.labels)


@pytest.mark.parametrize("method", METHODS)
def test_tuning_against_a_truth_writes_a_config_that_works(command, method, tmp_path):
    for seed in range(2):
        small = simulate.borders(seed=seed, diameter_nm=60, density_per_um2=7000, field_nm=2000)
        small.data.assign(index=small.truth).to_csv(f"{seed}.csv", index=False)
    assert (
        command("tune", "0.csv", "1.csv", "--truth", "index", "--method", method, "-o", "out").code
        == 0
    )
    config = tmp_path / "out/config.toml"
    assert tomllib.loads(config.read_text())["method"] == method
    assert mottle.score(mottle.cluster_points("1.csv", config=config), small.truth)["ari"] > 0.85
    assert mottle.load("out").plot("sweep").axes


def test_tuning_without_a_truth_finds_the_plateau_and_holds_what_is_given():
    planted = simulate.borders(diameter_nm=100, density_per_um2=8000, field_nm=3000)
    tuned = mottle.tune(planted.data, min_samples=10)
    assert tuned["sweep"]["min_samples"].unique().tolist() == [10]
    assert mottle.cluster_points(planted.data, **tuned.options).labels.max() == 10
