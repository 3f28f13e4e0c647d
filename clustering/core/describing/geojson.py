"""Clusters and cells for a GIS, by RFC 7946: outer rings run anticlockwise, and shapes are cut at the date line."""

from collections.abc import Iterable, Mapping
from typing import Any

import msgspec
import numpy as np
import polars as pl
import shapely

from clustering.core.describing.patterns import Describer, Key
from clustering.core.describing.where import Atlas
from clustering.core.geography.globe import wrapped
from tagstudy.common.errors import InputError

DIGITS = 6


def places_geojson(describer: Describer, patterns: pl.DataFrame, note: str = "") -> bytes:
    return collection(place_features(describer, patterns, extents(describer), note)["feature"])


def extents(describer: Describer) -> dict[Key, msgspec.Raw]:
    """The shape of each cluster that has a place."""
    wheres = {key: describer.place(*key) for key in describer.clusters}
    return {key: _extent(describer.atlas, where.extent) for key, where in wheres.items() if where.peaks}


def place_features(
    describer: Describer, patterns: pl.DataFrame, shapes: Mapping[Key, msgspec.Raw], note: str
) -> pl.DataFrame:
    """The `method` and the `feature` as JSON, for each cluster's extent and for each of its peaks."""
    features: list[tuple[dict[str, Any], Any]] = []
    for row in patterns.iter_rows(named=True):
        if (key := (row["method"], row["cluster"])) not in shapes:
            continue
        about = {name: value for name, value in row.items() if name not in ("lat", "lon")}
        about["tags"] = ", ".join(describer.leading_tags(*key))
        features.append((about | {"kind": "extent"}, shapes[key]))
        for rank, (site, height, share) in enumerate(describer.place(*key).peaks, 1):
            peak = {"kind": "peak", "peak": rank, "place": site.name}
            peak |= {"height": round(float(height), 4), "share": round(float(share), 4)}
            features.append((about | peak, {"type": "Point", "coordinates": [site.lon, site.lat]}))
    columns = {"method": [about["method"] for about, _ in features], "feature": _encoded(features, note)}
    return pl.DataFrame(columns, schema={"method": pl.String, "feature": pl.Binary})


def _extent(atlas: Atlas, cells: np.ndarray) -> msgspec.Raw:
    edges = _edges(*(each[cells] for each in (atlas.lat, atlas.lon, atlas.height, atlas.width)))
    union = shapely.disjoint_subset_union_all(_boxes(_joined_along_rows(edges)))
    return msgspec.Raw(shapely.to_geojson(shapely.multipolygons(shapely.get_parts(shapely.orient_polygons(union)))))


def cells_geojson(cells: pl.DataFrame, *, equal_area: bool, note: str = "") -> bytes:
    """A feature for each row of a map's table, which has `lat`, `lon` and `cell_degrees`."""
    if "cell_degrees" not in cells.columns:
        raise InputError("Only a map can be saved as GeoJSON. Choose CSV for this figure's numbers.")
    lat, lon, height = (cells[name].to_numpy() for name in ("lat", "lon", "cell_degrees"))
    edges = _edges(lat, lon, height, height / np.cos(np.radians(lat)).clip(0.05) if equal_area else height)
    shapes = map(msgspec.Raw, shapely.to_geojson(_boxes(edges)))
    return collection(_encoded(zip(cells.iter_rows(named=True), shapes, strict=True), note))


def _edges(lat: np.ndarray, lon: np.ndarray, height: np.ndarray, width: np.ndarray) -> np.ndarray:
    """(cells, 4): west, south, east and north. East passes 180 where a cell lies across the date line."""
    west, south, north = wrapped((lon - width / 2).round(DIGITS)), lat - height / 2, lat + height / 2
    return np.column_stack([west, south.clip(-90), west + width.clip(max=360), north.clip(max=90)]).round(DIGITS)


def _joined_along_rows(edges: np.ndarray) -> np.ndarray:
    """Fewer boxes for the same ground, since a union is slow."""
    west, south, east, north = edges[np.lexsort((edges[:, 0], edges[:, 1]))].T
    first = np.append(True, (south[1:] != south[:-1]) | (west[1:] > east[:-1]))
    return np.column_stack([west[first], south[first], east[np.roll(first, -1)], north[first]])


def _boxes(edges: np.ndarray) -> np.ndarray:
    west, south, east, north = edges.T
    boxes = shapely.box(west, south, east.clip(max=180), north)
    for cut in np.flatnonzero(east > 180):
        beyond = shapely.box(-180, south[cut], round(east[cut] - 360, DIGITS), north[cut])
        boxes[cut] = shapely.orient_polygons(boxes[cut].union(beyond))
    return boxes


def _encoded(features: Iterable[tuple[dict[str, Any], Any]], note: str) -> list[bytes]:
    noted = {"note": note} if note else {}
    listed = ({"type": "Feature", "properties": about | noted, "geometry": shape} for about, shape in features)
    return list(map(msgspec.json.encode, listed))


def collection(features: Iterable[bytes]) -> bytes:
    return msgspec.json.encode({"type": "FeatureCollection", "features": list(map(msgspec.Raw, features))}) + b"\n"
