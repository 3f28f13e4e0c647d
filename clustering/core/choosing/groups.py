"""The groups that `--by` puts records in.

A group travels among its record's tags, under a mark that no tag has. So a record can be in several, as when it is
in the files of two parks, and the rows of a repeated record join their groups as they join their tags.
"""

import numpy as np
import polars as pl

from clustering.core.choosing.subset import comparable
from clustering.core.geography.layer import Layer
from clustering.core.reading.fields.tag_lists import as_lists
from clustering.core.reading.file_reader import further_column
from clustering.core.settings import RunSettings
from tagstudy.common.errors import InputError

MARK = "\0group "
MOST_GROUPS = 5000
NO_GROUP = 0  # the others are numbered from 1, in the order of their names


class Groups:
    def __init__(self, settings: RunSettings, layer: Layer | None) -> None:
        self._by, self._layer = settings.by, settings.groups_by(layer)
        if self._layer:
            if not self._layer.areas.any():
                raise InputError(f"{self._layer.title}: it has no areas to count by. Give --by a layer of polygons.")
            self._areas = pl.Series([MARK + (name or f"Feature {n}") for n, name in enumerate(self._layer.names, 1)])
            self._require_few(self._areas.n_unique())

    def among_tags(self, frame: pl.DataFrame) -> pl.Series:
        """The records' tags, followed by their groups."""
        if not self._by:
            return frame["tags"]
        frame = frame.with_columns(as_lists(frame["tags"]))
        if self._layer:
            return frame.select(pl.concat_list("tags", self._areas_of(frame, self._layer))).to_series()
        cells = frame[further_column(self._by)]
        self._require_few(cells.n_unique() // 2)  # each may have several spellings
        return frame.select(pl.concat_list("tags", MARK + cells).list.drop_nulls()).to_series()

    def _areas_of(self, frame: pl.DataFrame, layer: Layer) -> pl.Series:
        """For each record, a list of the areas that hold it."""
        found = list(layer.holding(frame["lat"].to_numpy(), frame["lon"].to_numpy()))
        rows = np.concatenate([np.empty(0, np.intp), *(rows for _, rows in found)])
        features = np.repeat(np.array([feature for feature, _ in found], np.intp), [len(rows) for _, rows in found])
        lists = pl.DataFrame({"row": rows, "area": self._areas.gather(features)}).group_by("row").agg("area")
        every_row = pl.DataFrame({"row": np.arange(frame.height)})
        return every_row.join(lists, on="row", how="left", maintain_order="left")["area"].fill_null([])

    def numbered(self, spellings: pl.Series) -> tuple[list[str], np.ndarray]:
        """The groups' names, and the number of each spelling's group."""
        number_of_code = np.full(len(spellings), NO_GROUP, np.uint16)
        if not self._by:
            return [], number_of_code
        codes = spellings.str.starts_with(MARK).arg_true()
        written = spellings.gather(codes).str.strip_prefix(MARK)
        found = pl.DataFrame({"written": written, "key": comparable(written)})
        names = found.group_by("key").agg(pl.min("written")).sort("key")["written"].to_list()
        self._require_few(len(names))
        if self._layer and not names:
            raise InputError(
                f"{self._layer.title}: no record lies in any of its areas. "
                "Check that it covers the records, and that its longitudes come before its latitudes."
            )
        if not names:
            raise InputError(f"{self._by!r} is empty in every record that is used. Give --by another column.")
        number_of_code[codes.to_numpy()] = found["key"].rank("dense").to_numpy()
        return names, number_of_code

    def _require_few(self, groups: int) -> None:
        if groups > MOST_GROUPS:
            raise InputError(
                f"{self._by!r} has more than {MOST_GROUPS:,} different values, which is the limit for groups. "
                "Give --by a column such as a park, a district or a kind of visitor."
            )
