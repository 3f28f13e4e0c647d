"""A small generated run whose groups are known, and ways to look at pictures."""

import io
import tempfile
from datetime import datetime, timedelta
from functools import cache

import numpy as np
import polars as pl
from PIL import Image

from clustering.core.pipeline import cluster_records
from clustering.core.settings import RunSettings

# Each theme's latitude, longitude, day of the year and tags.
THEMES = [
    (40.7, -74.0, 185, ["fireworks", "liberty", "<img src=x>"]),
    (37.8, -122.4, 15, ["fog", "$\\frac{1}$", "_under"]),
    (25.8, -80.2, 290, ["palm", "東京", "a/b&c=d"]),
    (47.6, -100.3, 100, ["prairie", "bison", "مرحبا"]),
]


def themed_records(themes=THEMES, users=30):
    rows = []
    for user in range(users):
        for lat, lon, day, tags in themes:
            time = datetime(2019, 1, 1, user % 24) + timedelta(day + user % 3)
            rows.append((f"u{user}", time, lat, lon, [tag for place, tag in enumerate(tags) if user % 7 >= place]))
        rows += [
            (f"u{user}", datetime(2019, 1, 5) + timedelta(14 * period), *themes[0][:2], []) for period in range(26)
        ]
    return pl.DataFrame(rows, schema=["user", "time", "lat", "lon", "tags"], orient="row")


def run_of(records, generated=False, **settings):
    with tempfile.TemporaryDirectory() as folder:
        return cluster_records(records, folder, RunSettings(**settings), generated=generated)


@cache
def themed_run():
    return run_of(themed_records(), clusters=4)


def cluster_with(run, method, tag):
    return run.clusters.filter(method=method, tag=tag)["cluster"].item()


def pixels(picture):
    return np.asarray(Image.open(io.BytesIO(picture)).convert("RGB")).astype(int)


def red_pixels(picture):
    """Rows and columns of the peaks and bars."""
    red, green, blue = np.moveaxis(pixels(picture), -1, 0)
    return np.nonzero((red > 140) & (green < 110) & (blue < 100))
