"""Receive files of any size in constant memory, and only ever all of them."""

import os
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import wraps
from pathlib import Path
from typing import IO, Any

from django.conf import settings
from django.core.exceptions import TooManyFilesSent
from django.core.files.uploadhandler import FileUploadHandler
from django.http import HttpRequest
from django.http.multipartparser import MultiPartParser, MultiPartParserError
from django.template.defaultfilters import filesizeformat

from clustering import storage
from clustering.core.reading.limits import UPLOAD_BYTES
from tagstudy.common.errors import InputError

MOST_BYTES = int(os.environ.get("TAGSTUDY_UPLOAD_BYTES", UPLOAD_BYTES))
SPARE_BYTES = 32 * 2**20  # no upload takes the last of a disk on which judgments may be stored
WORTH_DRAINING = 64 * 2**20
CHUNK = 2**20


class UploadRefused(InputError):
    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


def room_for_uploads() -> int:
    return max(0, storage.free_bytes() - SPARE_BYTES)


def streams_uploads(view: Callable[..., Any]) -> Callable[..., Any]:
    """Make `request.FILES` hold `ScratchFile`s that last as long as the view, or raise `UploadRefused`."""

    @wraps(view)
    def receiving(request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        with ExitStack() as stack:
            request.upload_handlers = [_Doorkeeper(stack)]
            return view(request, *args, **kwargs)

    return receiving


class _Doorkeeper(FileUploadHandler):
    def __init__(self, stack: ExitStack) -> None:
        super().__init__()
        self.stack = stack

    def handle_raw_input(
        self, input_data: Any, META: Any, content_length: int, boundary: Any, encoding: Any = None
    ) -> Any:
        body = _WholeBody(input_data, content_length)
        try:
            _check_size(content_length)
            writer = _Writer(self.stack)
            fields, files = MultiPartParser(META, body, [writer], encoding).parse()  # type: ignore[arg-type]
            if writer.out is not None:
                raise MultiPartParserError
            return fields, files
        except TooManyFilesSent:
            most = settings.DATA_UPLOAD_MAX_NUMBER_FILES
            refusal = UploadRefused(f"An upload holds at most {most:,} files. Put them in one zip file.", 413)
        except MultiPartParserError:
            refusal = UploadRefused("The upload arrived garbled, and not as a multipart form. Send it again.", 400)
        except UploadRefused as error:
            refusal = error
        except OSError as error:
            if not (cause := storage.explain(error)):
                raise
            refusal = UploadRefused(f"{cause} Nothing was kept: upload the files again once there is room.", 507)
        with suppress(OSError):  # closing a file on a full disk fails once more
            self.stack.close()
        body.drain()
        raise refusal


def _check_size(size: int) -> None:
    if size > MOST_BYTES:
        raise UploadRefused(
            f"The upload is {filesizeformat(size)} and the limit is {filesizeformat(MOST_BYTES)}. "
            "Compress the files with gzip or zip, or use tagstudy cluster.",
            413,
        )
    if size > (room := room_for_uploads()):
        raise UploadRefused(
            f"The upload is {filesizeformat(size)} and the server's disk has room for {filesizeformat(room)}. "
            "Compress the files, or delete datasets that you no longer need.",
            507,
        )


class _WholeBody:
    """Django takes a body that ends early for a shorter one, and would hand over the files that came before the cut."""

    def __init__(self, source: IO[bytes], length: int) -> None:
        self.source, self.missing = source, length

    def read(self, size: int = CHUNK) -> bytes:
        try:
            chunk = self.source.read(size)
        except OSError:
            chunk = b""
        if self.missing and not chunk:
            self.missing = 0
            raise UploadRefused("The upload was cut off before its end, and nothing was kept. Send it again.", 400)
        self.missing -= len(chunk)
        return chunk

    def drain(self) -> None:
        """A browser shows no answer until it has sent everything. Large bodies are not worth the wait."""
        try:
            while 0 < self.missing <= WORTH_DRAINING:
                self.read()
        except UploadRefused:
            return


class _Writer(FileUploadHandler):
    chunk_size = CHUNK

    def __init__(self, stack: ExitStack) -> None:
        super().__init__()
        self.stack = stack
        self.folder = stack.enter_context(storage.scratch_folder())
        self.count = 0
        self.out: Any = None

    def new_file(self, *args: Any, **kwargs: Any) -> None:
        super().new_file(*args, **kwargs)
        self.count += 1
        self.out = self.stack.enter_context((self.folder / str(self.count)).open("wb"))

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        self.out.write(raw_data)

    def file_complete(self, file_size: int) -> Any:
        out, self.out = self.out, None
        out.close()  # at once: a thousand open files would pass the process's limit
        return storage.ScratchFile(Path(out.name), self.file_name)
