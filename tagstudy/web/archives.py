"""A folder as a zip download, sent as it is packed."""

import io
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header


class _Pipe(io.RawIOBase):
    def __init__(self) -> None:
        self.parts: list[bytes] = []

    def write(self, data: Any) -> int:
        self.parts.append(bytes(data))
        return len(data)

    def take(self) -> bytes:
        parts, self.parts = self.parts, []
        return b"".join(parts)


def zip_response(folder: Path, name: str) -> StreamingHttpResponse:
    """`name`.zip, which unpacks to a folder `name`."""
    headers = {"Content-Disposition": content_disposition_header(True, f"{name}.zip")}
    return StreamingHttpResponse(_packed(folder, name), content_type="application/zip", headers=headers)


def _packed(folder: Path, name: str) -> Iterator[bytes]:
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for path in sorted(path for path in folder.rglob("*") if path.is_file()):
            member = f"{name}/{path.relative_to(folder).as_posix()}"
            large = path.stat().st_size > 2**30
            with path.open("rb") as source, archive.open(member, "w", force_zip64=large) as packed:
                while chunk := source.read(2**20):
                    packed.write(chunk)
                    yield pipe.take()
    yield pipe.take()
