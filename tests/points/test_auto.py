import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mottle
from mottle.core.scores import adjusted_rand_index
from mottle.points import simulate
from mottle.points.auto.regions import surprise
from mottle.points.scores import score
from mottle.report.points_methods import methods_of, why_auto


def labels_of(data, **options):
    return mottle.cluster_points(data, **options).labels


def places(simulation):
    return simulation.data.filter(["x_nm", "y_nm", "z_nm"]).to_numpy()


@pytest.mark.parametrize(
    ("scenario", "most"),
    [
        ({}, 1),
        ({"cell_shaped": True}, 2),
        ({"cell_shaped": True, "dimensions": 3}, 2),
        ({"molecules": 5000, "blinks": 5}, 5),
        ({"molecules": 5000, "blinks": 5, "dark_frames": 100}, 5),
    ],
)
def test_scatter_gives_almost_no_clusters(scenario, most):
    assert labels_of(simulate.scatter(seed=50, **scenario).data).max() <= most


def test_a_flat_membrane_in_3d_is_scatter():
    data = simulate.scatter(seed=50).data
    data["z_nm"] = np.random.default_rng(0).normal(0, 25, len(data))
    result = mottle.cluster_points(data)
    assert result.labels.max() <= 1 and result.run.findings["auto"]["as_sheet"]


def test_clusters_in_a_cell_are_found_against_the_cells_own_background():
    rng, cell = np.random.default_rng(0), places(simulate.scatter(seed=50, cell_shaped=True))
    spots = rng.normal(np.repeat(rng.uniform(4000, 6000, (8, 2)), 60, axis=0), 25)
    labels = labels_of(np.vstack([spots, cell, rng.uniform(0, 10_000, (500, 2))]))
    assert 7 <= labels.max() <= 9 and (labels[: len(spots)] > 0).mean() > 0.85


@pytest.mark.parametrize("extra", [0, 4])
def test_ovals_stay_whole(extra):
    planted = simulate.mixed_ovals(seed=50, clusters=6, extra_detections=extra)
    labels = labels_of(planted.data)
    assert labels.max() == 6 and adjusted_rand_index(planted.truth, labels) > 0.95


@pytest.mark.parametrize("scenario", [{}, {"blinks": 1}, {"noise_per_um2": 0}, {"dimensions": 3}])
@pytest.mark.parametrize("with_frames", [True, False])
def test_rings_are_counted(scenario, with_frames):
    planted = simulate.pore_rings(seed=50, **scenario)
    assert 96 <= labels_of(planted.data if with_frames else places(planted)).max() <= 104


def test_filaments_stay_whole():
    planted = simulate.filaments(seed=50)
    labels = labels_of(planted.data)
    for number in range(1, 13):
        assert np.bincount(labels[planted.truth == number])[1:].max() > 0.9 * 600


@pytest.mark.parametrize("dimensions", [2, 3])
def test_gaussians_are_found_with_their_size_and_a_calibrated_confidence(dimensions):
    planted = simulate.gaussian_clusters(seed=50, dimensions=dimensions)
    result = mottle.cluster_points(planted.data)
    found = result.run.findings["auto"]
    assert found["model"] == "gaussians"
    assert "posterior" not in methods_of(result.run)
    radius = result.clusters["gyration_radius_nm"].median()
    assert radius == pytest.approx(25 * dimensions**0.5, rel=0.1)
    assert adjusted_rand_index(planted.truth, result.labels) > 0.85
    doubtful = (result.labels > 0) & (result.confidence < 0.9)
    right = (planted.truth[doubtful] > 0).mean()
    assert right == pytest.approx(result.confidence[doubtful].mean(), abs=0.15)
    assert result.clusters["confidence"].between(0.25, 1).all()


@pytest.mark.parametrize("make", [simulate.pore_rings, simulate.gaussian_clusters])
def test_row_order_threads_and_scale_leave_the_clusters_alone(make):
    data = make(seed=51).data
    labels, shuffled = labels_of(data), data.sample(frac=1, random_state=0)
    np.testing.assert_array_equal(labels_of(shuffled, threads=1), labels[shuffled.index])
    for factor in (0.2, 5):
        scaled = data * [factor if name.endswith("_nm") else 1 for name in data]
        assert adjusted_rand_index(labels, labels_of(scaled)) > 0.99


def test_a_far_stray_changes_little():
    xy = places(simulate.gaussian_clusters(seed=50, points=5000))
    with_stray = labels_of(np.vstack([xy, [1e9, -1e9]]))
    assert with_stray[-1] == 0 and adjusted_rand_index(labels_of(xy), with_stray[:-1]) > 0.95


def test_blobs_with_no_background_are_found():
    blobs = np.random.default_rng(0).normal(np.repeat([[0, 0], [500, 0], [0, 700]], 300, 0), 20)
    assert adjusted_rand_index(np.repeat([1, 2, 3], 300), labels_of(blobs)) > 0.95


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.integers(1, 400),
    st.lists(st.sampled_from([0, 1e-3, 3, 1000]), min_size=2, max_size=3),
    st.sampled_from([0, 1, 50]),
    st.booleans(),
)
def test_few_repeated_or_collinear_points_get_labels(count, spreads, frames, on_a_grid):
    rng = np.random.default_rng(count)
    xyz = rng.standard_t(2, (count, len(spreads))) * spreads
    table = pd.DataFrame(
        xyz.round() if on_a_grid else xyz, columns=["x_nm", "y_nm", "z_nm"][: len(spreads)]
    )
    result = mottle.cluster_points(table.assign(frame=rng.integers(0, frames + 1, count)))
    assert np.array_equal(result.labels > 0, result.confidence > 0)
    assert result.confidence.max() <= 1


def test_the_run_says_what_it_chose():
    run = mottle.cluster_points(simulate.pore_rings(seed=50).data).run
    found = run.findings["auto"]
    assert run.parameters["method"] == "auto" and found["model"] == "shapes"
    assert found["detections_per_burst"] == pytest.approx(4, abs=0.5)
    assert "kept whole" in why_auto(found) and "counted as one" in methods_of(run)


def test_the_public_benchmark(data):
    path = data / "points/nieves/plain-02/01.csv"
    table = mottle.read_points(path, unit="nm")
    scores = score(table[["x_nm", "y_nm"]].to_numpy(), table["index"], labels_of(table))
    assert scores["ari"] > 0.8 and scores["iou"] > 0.7


def test_the_nine_origami_are_told_apart(data):
    assert labels_of(data / "points/picasso/raw_movie_locs.hdf5").max() == 9


def test_a_ring_that_spans_the_field_is_no_background():
    rng = np.random.default_rng(0)
    ring = rng.uniform(900, 1000, 4000) * np.exp(2j * np.pi * rng.random(4000))
    labels = labels_of(np.column_stack([ring.real, ring.imag]))
    assert labels.max() == 1 and labels.mean() > 0.95


@pytest.mark.parametrize(("clusters", "gap"), [(1, 0), (2, 300), (4, 250)])
def test_large_blobs_keep_their_tails(clusters, gap):
    truth = np.repeat(np.arange(clusters), 1500)
    xy = np.random.default_rng(0).normal(gap * np.column_stack(np.divmod(truth, 2)), 30)
    labels = labels_of(xy)
    assert labels.max() == clusters and np.mean(labels > 0) > 0.99


def test_molecules_that_return_after_long_are_no_clusters():
    rng = np.random.default_rng(0)
    molecule = np.repeat(np.arange(1500), rng.geometric(1 / 5, 1500))
    dark = pd.Series(np.ceil(rng.lognormal(5, 2, len(molecule)))).groupby(molecule).cumsum()
    table = pd.DataFrame(
        rng.normal(rng.uniform(0, 5500, (1500, 2))[molecule], 15), columns=["x_nm", "y_nm"]
    )
    frame = rng.integers(0, 10_000, 1500)[molecule] + dark
    assert labels_of(table.assign(frame=frame, precision_nm=15)).max() <= 2


@pytest.mark.parametrize("dimensions", [2, 3])
def test_faint_clusters_are_found_among_repeats_with_no_frames(dimensions):
    rng, box = np.random.default_rng(0), np.array([2500, 2500, 600][:dimensions])
    truth = np.pad(np.repeat(np.arange(1, 26), 12), (0, 400))
    molecules = rng.random((len(truth), dimensions)) * box
    molecules[:300] = rng.normal((rng.random((25, dimensions)) * box)[truth[:300] - 1], 30)
    repeats = rng.geometric(1 / 3, len(truth))
    xyz = rng.normal(np.repeat(molecules, repeats, axis=0), [9, 9, 18][:dimensions])
    result, truth = mottle.cluster_points(xyz), np.repeat(truth, repeats)
    assert 20 <= result.labels.max() <= 28 and adjusted_rand_index(truth, result.labels) > 0.72
    assert "posterior" in methods_of(result.run)
    found = result.labels > 0
    assert result.confidence[found].mean() == pytest.approx(np.mean(truth[found] > 0), abs=0.1)


def test_a_few_clusters_in_a_large_field_are_found():
    rng = np.random.default_rng(0)
    spots = rng.normal(np.repeat(rng.uniform(500, 5500, (3, 2)), 40, axis=0), 25)
    labels = labels_of(np.vstack([spots, rng.uniform(0, 6000, (10_000, 2))]))
    assert labels.max() == 3 and np.mean(labels[:120] > 0) > 0.85


def test_discs_are_not_given_tails():
    result = mottle.cluster_points(simulate.borders(seed=50, field_nm=4000).data)
    assert result.labels.max() == 10 and result.run.findings["auto"]["model"] == "shapes"


@pytest.mark.parametrize("noise", [0, 2])
@pytest.mark.parametrize("share", [0.2, 0.4])
def test_sparsely_labelled_pores_are_counted(share, noise):
    planted = simulate.pore_rings(seed=50, labelled_share=share, noise_per_um2=noise)
    labels = labels_of(planted.data)
    assert 95 <= labels.max() <= 104 and adjusted_rand_index(planted.truth, labels) > 0.85


def small_groups(count):
    rng, truth = np.random.default_rng(0), np.repeat(np.arange(100), count)
    xy = rng.normal(700 * np.column_stack(np.divmod(truth, 10)), 20)
    return pd.DataFrame(xy, columns=["x_nm", "y_nm"])


@pytest.mark.parametrize(("precision", "found"), [(5, 100), (20, 0)])
def test_the_precision_tells_small_clusters_from_repeats(precision, found):
    result = mottle.cluster_points(small_groups(5).assign(precision_nm=precision))
    assert result.labels.max() == found
    assert ("linkage" in methods_of(result.run)) == (found > 0)


def test_a_dozen_points_each_are_clusters_with_no_precision():
    assert labels_of(small_groups(12)).max() == 100


def test_a_large_object_among_small_groups_stays_whole():
    rod = np.random.default_rng(0).uniform([0, 330], [600, 370], (50, 2))
    table = pd.concat([pd.DataFrame(rod, columns=["x_nm", "y_nm"]), small_groups(6)])
    labels = labels_of(table.assign(precision_nm=5))
    assert labels.max() == 101 and (labels[:50] == 1).all()


def traces(molecules):
    """Of 2 to 60 detections each."""
    rng = np.random.default_rng(0)
    tid = np.repeat(np.arange(len(molecules)), rng.integers(2, 60, len(molecules)))
    return pd.DataFrame(rng.normal(molecules[tid], 5), columns=["x_nm", "y_nm"]).assign(tid=tid)


def test_a_trace_is_one_molecule():
    scattered = traces(np.random.default_rng(0).uniform(0, 5000, (800, 2)))
    result = mottle.cluster_points(scattered)
    assert result.labels.max() == 0 and "traces of" in why_auto(result.run.findings["auto"])
    grouped = traces(small_groups(6).to_numpy())
    labels = labels_of(grouped)
    assert adjusted_rand_index(grouped["tid"] // 6, labels) > 0.98
    shuffled = grouped.sample(frac=1, random_state=0)
    np.testing.assert_array_equal(labels_of(shuffled), labels[shuffled.index])


def test_a_trace_that_jumps_is_cut():
    table = traces(small_groups(6).to_numpy())
    truth = table["tid"] // 6
    labels = labels_of(table.assign(tid=table["tid"].replace(599, 0)))
    assert adjusted_rand_index(truth, labels) > 0.98 and labels[0] != labels[-1] > 0


def test_ids_that_are_no_traces_are_ignored():
    table = simulate.gaussian_clusters(seed=50, points=3000).data
    np.testing.assert_array_equal(labels_of(table.assign(tid=1)), labels_of(table))


def test_a_flattering_precision_does_not_cut_bursts_into_clusters():
    table = simulate.scatter(seed=50, molecules=2000, blinks=5).data
    assert labels_of(table.assign(precision_nm=table["precision_nm"] / 2)).max() <= 1


def test_repeats_in_a_crowd_are_found_from_the_precision():
    rng = np.random.default_rng(0)
    xy = rng.normal(np.repeat(rng.uniform(0, 2500, (2500, 2)), rng.geometric(0.2, 2500), 0), 22)
    result = mottle.cluster_points(
        pd.DataFrame(xy, columns=["x_nm", "y_nm"]).assign(precision_nm=22)
    )
    assert result.labels.max() <= 1 and result.run.findings["auto"]["repeats"] > 2


@pytest.mark.parametrize(("last_frame", "found"), [(1500, 0), (20_000, 1)])
def test_a_spot_that_is_lit_only_once_is_an_emitter(last_frame, found):
    rng = np.random.default_rng(0)
    spot = pd.DataFrame(rng.normal(5000, 60, (150, 2)), columns=["x_nm", "y_nm"])
    spot = spot.assign(frame=rng.permutation(last_frame)[:150], precision_nm=10)
    scatter = simulate.scatter(seed=50, molecules=3000, blinks=3).data
    result = mottle.cluster_points(pd.concat([spot, scatter]))
    assert result.labels.max() == found
    assert any("one short stretch" in each for each in result.run.warnings) == (found == 0)


def test_short_rods_on_an_empty_field_are_not_cut():
    planted = simulate.filaments(
        seed=50, count=40, length_nm=250, bend_radians=0, molecules_per_um=250, noise_per_um2=0
    )
    assert labels_of(planted.data).max() == 40


def test_dense_filaments_on_an_empty_field_stay_apart():
    planted = simulate.filaments(seed=50, molecules_per_um=800, noise_per_um2=0)
    assert labels_of(planted.data).max() == 12


def test_the_minflux_pores_are_counted_whole(data):
    result = mottle.cluster_points(data / "points/minflux/3D_ValidOnly.npy.zip")
    assert 64 <= result.labels.max() <= 72 and np.mean(result.labels > 0) > 0.9
    spans = result["points"].query("cluster > 0").groupby("cluster")["x_nm"].agg(np.ptp)
    assert 90 < spans.median() < 160


def test_the_fgfr1_emitter_that_bleaches_in_one_step_is_no_cluster(data):
    table = mottle.read_points(data / "points/fgfr1/FGFR1_MCF7_AF647_4.csv", unit="nm")
    on_it = np.hypot(table["x_nm"] - 500, table["y_nm"] - 1800) < 100
    assert on_it.sum() > 1000 and not labels_of(table)[on_it].any()


def test_surprise_stays_finite_at_any_contrast():
    odds = surprise(np.full(4, 22.0), np.array([1, 1e-6, 1e-13, 0]), 5)
    assert np.isfinite(odds).all() and (np.diff(odds) >= 0).all()


@pytest.mark.parametrize("blinks", [1, 4])
def test_the_report_shows_the_times_where_there_are_bursts(blinks, tmp_path):
    table = simulate.pore_rings(seed=50, rings=20, blinks=blinks).data
    table.loc[0, "x_nm"] = np.nan
    mottle.cluster_points(table).save(tmp_path / "out")
    assert (tmp_path / "out/figures/times.png").exists() == (blinks > 1)
