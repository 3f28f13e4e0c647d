import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances, silhouette_score

from clustering.core.grouping.choices import choose_clusters, silhouette
from clustering.core.grouping.kmeans import kmeans
from clustering.core.pipeline import cluster_records
from clustering.core.relating import gram
from clustering.core.relating.vectors import vectors
from clustering.core.settings import RunSettings
from tests.support.plain_method import dirty_records


def blobs(seed, groups, noise):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(groups, 20))[np.arange(300) % groups] + noise * rng.normal(size=(300, 20))


def gram_of(points):
    return (points @ points.T).astype(np.float32)


def inertia(points, labels):
    return sum(((points[labels == c] - points[labels == c].mean(axis=0)) ** 2).sum() for c in set(labels))


@pytest.mark.parametrize("seed", range(3))
def test_inertia_is_no_worse_than_scikit_learns(seed):
    points = blobs(seed, 12, 1.0)
    labels = kmeans(gram_of(points), 20, seed)
    assert len(set(labels)) == 20
    assert inertia(points, labels) <= KMeans(20, n_init=5, random_state=seed).fit(points).inertia_


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(1, 4), st.integers(0, 3)), min_size=1, max_size=15), st.integers(1, 8))
def test_no_cluster_is_empty_and_equal_vectors_stay_together(points, k):
    labels = kmeans(gram_of(np.array(points) / 7), k, 0).tolist()
    assert set(labels) == set(range(min(k, len(set(points)))))
    assert len(set(zip(points, labels, strict=True))) == len(set(points))


def test_the_silhouette_equals_scikit_learns():
    points, labels = blobs(0, 4, 1.0), np.append(np.arange(299) % 4, 4)
    assert silhouette(pairwise_distances(points), labels) == pytest.approx(silhouette_score(points, labels))


def test_chosen_k_is_the_planted_number_or_the_usual_one_for_noise():
    assert choose_clusters(gram_of(blobs(0, 13, 0.4)), 0)[0] == 13
    assert choose_clusters(gram_of(np.random.default_rng(0).normal(size=(80, 60))), 0)[0] == 10


@pytest.mark.parametrize("norm", ["l1", "l2"])
def test_the_gram_matrix_is_right_across_tiles_and_kinds_of_column(tmp_path, monkeypatch, norm):
    counts = cluster_records(dirty_records(0), tmp_path, RunSettings(clusters=1)).counts
    monkeypatch.setattr(gram, "TILE", 16)
    monkeypatch.setattr(gram, "DENSE_SHARE_IN_GRAM", 0.2)
    for method in ("geo", "temporal", "motion"):
        rows, found = gram.gram_matrix(counts, method, norm)
        points = vectors(counts, method, norm, rows).toarray()
        np.testing.assert_allclose(found, points @ points.T, atol=2e-6)


def test_starts_side_by_side_give_the_same_clusters(monkeypatch):
    products = gram_of(blobs(0, 12, 1.0))
    one_by_one = kmeans(products, 20, 0)
    monkeypatch.setattr("clustering.core.grouping.kmeans.SIDE_BY_SIDE_VECTORS", 0)
    assert kmeans(products, 20, 0).tolist() == one_by_one.tolist()


def test_dense_products_are_rounded_once_whatever_the_size_of_the_counts(monkeypatch):
    monkeypatch.setattr(gram, "TILE", 16)
    counts = np.random.default_rng(0).integers(0, np.repeat([300_000, 2000, 300, 3], 16)[:, None], (64, 500))
    found = np.zeros((64, 64), np.float32)
    gram._add_dense(found, sparse.csc_array(counts))
    np.testing.assert_array_equal(np.triu(found), np.triu(counts @ counts.T).astype(np.float32))
