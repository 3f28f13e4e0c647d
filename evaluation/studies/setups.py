"""A study as one JSON file: its settings and examples and, unless left out, its clusters and pictures."""

import io
import json
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl
from PIL import Image
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from evaluation.models import Study
from evaluation.protocol import Protocol
from evaluation.stats.inputs.files import read_clusters
from evaluation.studies.clusters import clusters_from
from evaluation.studies.drafting import Source, create_study, save_draft
from evaluation.studies.drafting.sources import add_source
from evaluation.studies.extras import MOST_EXTRAS, Extra, extras_of
from evaluation.studies.items import Draft, discarding_unused_counts, require_whole
from evaluation.studies.origin import Origin, origin_of
from evaluation.studies.pictures import discard_pictures, draw_pictures, pictures_of, read_picture, store_picture
from tagstudy.common.errors import InputError, require_format
from tagstudy.common.reasons import reason_for

FORMAT = 3
LARGEST_FILE = 500 * 2**20
COLUMNS = ("method", "cluster", "second_moment", "rank", "tag")


class SavedCluster(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    method: str
    cluster: str
    second_moment: float | None = None
    statistics: dict[str, float] = {}
    tags: list[str] = Field(min_length=1)


class Setup(BaseModel):
    model_config = ConfigDict(extra="forbid", ser_json_bytes="base64", val_json_bytes="base64")

    format: int
    name: str = ""
    protocol: Protocol = Protocol()
    extras: list[Extra] = Field([], max_length=MOST_EXTRAS)
    generated: bool = False
    origin: Origin = Origin()
    clusters: list[SavedCluster] = []
    pictures: dict[str, bytes] = {}


def setup_json(study: Study, *, whole: bool = True) -> str:
    """Unless `whole`, only what can be used again on other clusters. Neither form holds a link, a judge or a vote."""
    setup = Setup(format=FORMAT, name=study.name, protocol=study.protocol, extras=map(Extra.of, extras_of(study)))
    if not whole:
        return setup.model_dump_json(indent=1, include={"format", "name", "protocol", "extras"}) + "\n"
    require_whole(study)
    draw_pictures(study)
    setup.generated, setup.origin = study.generated, origin_of(study).portable()
    setup.clusters = [
        SavedCluster.model_validate(row | {"cluster": row.pop("name")})
        for row in map(
            dict, study.clusters.order_by("pk").values("method", "name", "second_moment", "statistics", "tags")
        )
    ]
    setup.pictures = {key: read_picture(name) for key, name in sorted(pictures_of(study).items())}
    return setup.model_dump_json(indent=1, exclude={"origin": {"counts_folder", "unfinished", "once"}}) + "\n"


def read_setup(file: Any, file_name: str) -> Setup:
    """Read and check an open binary file."""
    content = file.read(LARGEST_FILE + 1)
    if len(content) > LARGEST_FILE:
        raise InputError(
            f"{file_name}: a study file may have {LARGEST_FILE >> 20} MB at most. Save its settings alone."
        )
    cure = "Correct it, or save the study again from its Settings page."
    try:
        text = content.decode(json.detect_encoding(content))
        setup = Setup.model_validate_json(text)
    except UnicodeDecodeError:
        raise InputError(f"{file_name}: this is not UTF-8 text, so it is no study file. {cure}") from None
    except ValidationError as error:
        first = error.errors()[0]
        if first["loc"]:
            require_format(file_name, json.loads(text).get("format"), FORMAT)
        place = f", key {'.'.join(map(str, first['loc']))}" if first["loc"] else ""
        raise InputError(f"{file_name}{place}: {reason_for(first)}. {cure}") from None
    require_format(file_name, setup.format, FORMAT)
    for key, picture in setup.pictures.items():
        try:
            Image.open(io.BytesIO(picture), formats=["PNG"]).verify()
        except (OSError, SyntaxError, Image.DecompressionBombError):
            raise InputError(f"{file_name}, key pictures.{key}: this is no intact PNG picture. {cure}") from None
    return setup


def study_from_setup(
    setup: Setup,
    source: Source | None = None,
    owner: Any = None,
    *,
    name: str = "",
    changes: Mapping[str, Any] | None = None,
    added: Sequence[Source] = (),
    once: str = "",
) -> Study:
    """A draft of the file's own clusters or, given a source, of that source's under the file's settings.

    `changes` to the protocol override the file.
    """
    name = name or setup.name or "Study"
    changed = dict(changes or {})
    if source is not None:
        chosen = setup.protocol.changed({"methods": ()} | changed)
        saved = setup.protocol.methods
        return create_study(
            name, source, chosen, owner, added=added, extras=setup.extras, saved_methods=saved, once=once
        )
    if not setup.clusters:
        raise InputError("This study file holds settings but no clusters. Give a run or a file of clusters with it.")
    study = Study(name=name, owner=owner, generated=setup.generated)
    clusters = clusters_from(read_clusters(_frame(setup.clusters)))
    draft = Draft(study, setup.protocol.changed(changed), setup.origin.portable(), clusters)
    pictures = {key: store_picture(content) for key, content in setup.pictures.items()}
    try:
        with discarding_unused_counts(draft):
            for each in added:
                add_source(draft, each)
            return save_draft(draft, setup.extras, pictures, once=once)
    finally:
        discard_pictures(pictures.values())


def _frame(clusters: list[SavedCluster]) -> pl.DataFrame:
    rows = [
        each.statistics | dict(zip(COLUMNS, (each.method, each.cluster, each.second_moment, rank, tag), strict=True))
        for each in clusters
        for rank, tag in enumerate(each.tags, 1)
    ]
    return pl.DataFrame(rows, infer_schema_length=None, schema_overrides={"second_moment": pl.Float64})
