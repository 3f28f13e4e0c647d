import io
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import cache
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from matplotlib.collections import PolyCollection
from scipy.spatial.distance import pdist

from clustering.core.figures import cluster_picture
from clustering.core.figures.catalogue import FIGURES, drawing
from clustering.core.figures.places import MARK, MOST_MARKS, spread_out
from clustering.core.figures.style import to_bytes
from tagstudy.common.errors import InputError
from tests.support.figures import cluster_with, pixels, run_of, themed_records, themed_run

pytestmark = pytest.mark.filterwarnings("error")
SUBJECT = {"tags": ["$\\frac{1}$", "_under"], "relevant": {1: True, 2: False}}


@cache
def full_run():
    return run_of(
        themed_records(),
        generated=True,
        algorithm="kmeans",
        choose_tags=True,
        stability=1,
        weekday=True,
        grid="equal-area",
    )


def table(name, **subject):
    return pl.read_csv(io.BytesIO(drawing(themed_run(), name, **subject).file("csv")))


@pytest.mark.parametrize("name", FIGURES)
def test_every_figure_prints_as_it_shows_and_says_that_its_data_is_generated(name):
    drawn = drawing(full_run(), name, **SUBJECT)
    figure = drawn.figure()
    shown, printed = pixels(drawn.picture(100)), pixels(to_bytes(figure, dpi=100))
    assert shown.std() > 10
    assert np.abs(shown - printed[: len(shown)]).mean() < 2.5
    assert "Generated data" in [text.get_text() for text in figure.texts]
    assert pl.read_csv(io.BytesIO(drawn.file("csv")))["note"][0] == "Generated data"


def test_vector_files_are_well_formed_and_repeatable():
    drawn = drawing(themed_run(), "top-clusters", method="cooccurrence")
    assert ElementTree.fromstring(drawn.file("svg")).tag.endswith("svg")
    assert drawn.file("svg") == drawn.file("svg")
    pdf = drawn.file("pdf")
    assert pdf.startswith(b"%PDF") and b"/Type3" not in pdf and b"CreationDate" not in pdf
    drawn.figure().savefig(own := io.BytesIO(), format="pdf")
    assert b"/FontFile2" in own.getvalue() and b"/Type3" not in own.getvalue()


def test_one_map_marks_each_cluster_in_view_and_counts_the_others():
    run, west = themed_run(), (30, 45, -130, -115)
    fog = cluster_with(run, "geo", "fog")
    assert table("places")["shown"].to_list() == [1] * 4
    assert table("places", view=west).filter(shown=1)["cluster"].to_list() == [fog]
    texts = [text.get_text() for text in drawing(run, "places", view=west).figure().axes[0].texts]
    assert texts.count(str(fog)) == 2 and any("fog" in text for text in texts)
    assert texts[-1].endswith("Not shown: 3 clusters outside this view.")


def test_marks_in_one_place_move_apart_and_a_lone_one_stays():
    spots = spread_out(np.array([[1.0, 1.0]] * (MOST_MARKS - 1) + [[3.0, 3.0]]))
    assert pdist(spots).min() > MARK and spots[[0, -1]].tolist() == [[1, 1], [3, 3]]


@pytest.mark.parametrize("name", ["tag-series", "top-clusters"])
def test_a_tag_in_a_figure_s_table_is_no_formula(name):
    marked = themed_records().with_columns(pl.col("tags").list.eval("=" + pl.element()))
    written = pl.read_csv(drawing(run_of(marked), name, tags=["=fog"]).file("csv"))
    tags = written.select("^tags?$").to_series()
    assert len(tags) and tags.str.starts_with("'=").all()


def test_tables_hold_the_numbers_drawn():
    place = table("tag-map", tags="fog").row(0, named=True)
    assert (place["users"], place["lat"], place["lon"]) == pytest.approx((30, 37.8, -122.4), abs=0.3)
    assert table("tag-map", tags="fog", period=3).is_empty()
    # In its period, fog has 30 users among 30 of its own records and 30 untagged ones.
    series = table("tag-series", tags="fog").filter(pl.col("users") > 0)
    assert series.rows() == [("fog", 2, "Jan 15 – Jan 28", 30, 500, 1)]
    motion = table("cluster", method="motion", cluster=cluster_with(themed_run(), "motion", "fog"))
    assert motion.select("period", "weight", "weight_per_1000_records").rows() == [(2, 1, pytest.approx(1000 / 60))]
    assert table("users-per-period")["records"].sum() == 30 * 30


def test_top_clusters_carry_their_labels_and_only_rejected_ones_make_the_sheet():
    assert table("top-clusters", relevant={1: True, 3: False})["relevant"].to_list() == [1, None, 0, None]
    assert table("not-relevant", relevant={1: True, 3: False, 4: False})["cluster"].to_list() == [3, 4]


def test_threads_get_the_pictures_that_one_thread_gets():
    run = themed_run()
    clusters = run.clusters.select("method", "cluster").unique(maintain_order=True).rows()
    alone = {cluster: cluster_picture(run, *cluster) for cluster in clusters}
    assert len(set(alone.values())) >= 16
    with ThreadPoolExecutor(4) as pool:
        together = pool.map(lambda cluster: cluster_picture(run, *cluster), clusters[::-1])
    assert list(together) == [alone[cluster] for cluster in clusters[::-1]]


@pytest.mark.parametrize(
    ("name", "subject", "message"),
    [
        ("pie", {}, "Choose from cluster, "),
        ("cluster", {"cluster": 99}, "no geo cluster 99"),
        ("cluster", {"colour": "red"}, "has no 'colour'"),
        ("tag-map", {"tags": ["fogg"]}, "Did you mean fog"),
        ("tag-map", {}, "Name at least one"),
        ("tag-map", {"tags": ["fog"], "period": 27}, "1 to 26"),
        ("tag-series", {"tags": ["fog"] * 9}, "up to 8"),
        ("not-relevant", {"relevant": {1: True}}, "nothing to draw"),
        ("stability", {}, "--stability"),
        ("cluster-choice", {}, "left empty"),
    ],
)
def test_a_figure_that_cannot_be_drawn_says_why(name, subject, message):
    with pytest.raises(InputError, match=message):
        drawing(themed_run(), name, **subject)


def test_a_motion_cluster_s_bars_do_not_follow_the_busy_season():
    visits = [datetime(2012, 1, 5)] * 10 + [datetime(2012, 7, 5)] * 40
    towns = [{"lat": 37.8, "lon": -122.4, "tags": ["fog", "bay"]}, {"lat": 25.8, "lon": -80.2, "tags": ["palm", "sun"]}]
    records = pl.DataFrame([town | {"taken": day} for town in towns for day in visits]).with_row_index("user")
    run = run_of(records, clusters=2)
    drawn = run.figure("cluster", method="motion", cluster=1).findobj(PolyCollection)
    (bars,) = (each.get_paths() for each in drawn if len(each.get_paths()) == 26)
    heights = [bar.vertices[:, 1].max() for bar in bars]
    assert heights[0] == pytest.approx(heights[13]) and heights[0] > 0
