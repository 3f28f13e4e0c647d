"""Sources that come with no header, known by the shape of their rows."""

import polars as pl

from clustering.core.reading.options import ReadOptions
from clustering.core.reading.tables import Table

# By number of columns: how far the user and later fields are pushed right, and the column of the photo's id.
YFCC100M = {23: (0, 1), 25: (2, 2)}


def yfcc100m_options(table: Table, sample: pl.DataFrame, options: ReadOptions) -> ReadOptions | None:
    """The columns of YFCC100M, under whatever the researcher has said."""
    if table.has_header or options.columns or len(table.columns) not in YFCC100M:
        return None
    shift, photo = YFCC100M[len(table.columns)]
    if sample[table.columns[1 + shift]].str.contains("^[0-9]+@N[0-9]+$").sum() <= sample.height / 2:
        return None
    fields = {"user": 2, "time": 4, "tags": 9, "lon": 11, "lat": 12, "accuracy": 13}
    known = {f"{field}_column": str(number + shift) for field, number in fields.items()}
    known |= {"id_column": str(photo), "tag_separator": "comma"}
    return options.model_copy(update=known | options.model_dump(exclude_defaults=True))
