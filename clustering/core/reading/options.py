"""What a researcher can say about a file. Every default means "find out from the file"."""

import codecs
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

COLUMN = "A column's name, or its number counting from 1"
TagSeparator = Literal["auto", "space", "comma", "wide-comma", "semicolon", "bar", "slash", "list", "hashtags", "whole"]


class TableOptions(BaseModel):
    """How to get rows and columns out of any file: records, judgments or clusters."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    encoding: str = Field("utf-8", title="Encoding", description="The text's encoding, such as cp1252 or utf-16.")
    separator: Literal["auto", "comma", "semicolon", "tab", "bar", "space"] = Field(
        "auto", title="Column separator", description="What stands between the columns of a text file."
    )
    sheet: str | None = Field(None, title="Sheet", description="The workbook's sheet, by name.")

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            "".encode(name)
        except (LookupError, ValueError):
            raise ValueError(f"{name!r} is no known encoding; try cp1252, latin-1 or utf-16") from None
        return codecs.lookup(name).name


class ReadOptions(TableOptions):
    """How to read records."""

    columns: str | None = Field(
        None,
        title="Column names",
        description="Names for the columns of a file with no header, in order, such as lat,lon,time,,user,tags.",
    )
    user_column: str | None = Field(
        None, title="User column", description=f"{COLUMN}; 'none' makes each record a user."
    )
    tags_column: str | None = Field(None, title="Tags column", description=f"{COLUMN}; join several with +.")
    time_column: str | None = Field(
        None, title="Time column", description=f"{COLUMN}; join a date and a time with +; 'none' ignores times."
    )
    lat_column: str | None = Field(None, title="Latitude column", description=f"{COLUMN}; 'none' ignores places.")
    lon_column: str | None = Field(None, title="Longitude column", description=f"{COLUMN}.")
    accuracy_column: str | None = Field(
        None, title="Accuracy column", description=f"Flickr's scale of 1 to 16. {COLUMN}; 'none' ignores it."
    )
    id_column: str | None = Field(
        None, title="Record id column", description=f"Records with one id count once. {COLUMN}; 'none' ignores it."
    )
    tag_separator: TagSeparator = Field(
        "auto",
        title="Tag separator",
        description="What stands between tags. 'hashtags' picks them out of text; 'whole' takes the cell as one tag.",
    )
    time_format: Literal["auto", "day-first", "month-first", "year-first", "unix", "unix-ms", "excel"] = Field(
        "auto", title="Time format", description="How to read a date such as 01/02/2024, or a number."
    )
    coordinate_order: Literal["auto", "lat-lon", "lon-lat"] = Field(
        "auto",
        title="Coordinate order",
        description="The order of two numbers in one column. For two columns, lon-lat swaps them.",
    )
