"""Paths, folders and archives as a flat list of byte streams. Nothing is ever unpacked to disk."""

import hashlib
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

from isal import igzip, isal_zlib

from clustering.core.reading import limits
from clustering.core.reading.problems import FileProblem, naming
from tagstudy.common.errors import InputError
from tagstudy.common.outputs import outputs_under

ZIP = b"PK\x03\x04"
DAMAGE: tuple[Any, ...] = (
    OSError,
    EOFError,
    zlib.error,
    isal_zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    NotImplementedError,
)
NOT_DATA = re.compile(
    r"(^|/)(\.[^./]|~\$|__MACOSX/|_SUCCESS$)|(^|/)(readme|licen[cs]e|citations?|rights)(\.\w+)?$"
    r"|\.(md|rst|pdf|docx?|html?|png|jpe?g|gif|svg|py|r|ipynb|log|ini|cfg|toml|ya?ml|crc|md5|sha\d*)$",
    re.IGNORECASE,
)
HASHED_WHOLE = 64 * limits.MB


@dataclass(frozen=True)
class Span:
    """Some whole lines of a file that is not packed, by their offsets."""

    start: int = 0
    end: int | None = None  # None at the file's end
    lines_before: int = 0


WHOLE_FILE = Span()


class Stream:
    """Unpacked bytes, within the limit on unpacked size."""

    def __init__(
        self, source: "Source", file: IO[bytes], stored: IO[bytes], packed_size: int | None, span: Span
    ) -> None:
        self.name, self.span, self._end = source.name, span, span.end or source.size
        self._file, self._stored, self._packed_size = file, stored, packed_size
        self._given = 0
        self.is_packed = file is not stored

    def read(self, size: int, line_bytes: int = 0) -> bytes:
        """Up to the next multiple of `size`, so that a span comes in the same pieces as its whole file.

        A plain file is read on to the end of that line, but for no more than `line_bytes`.
        """
        position = self.span.start + self._given
        size -= position % size
        if line_bytes and self._packed_size is None:
            self._file.seek(position + size)
            size += len(self._file.readline(line_bytes))
            self._file.seek(position)
        data = self._file.read(size if self.span.end is None else min(size, self.span.end - position))
        self._given += len(data)
        if self._packed_size is not None:
            check_unpacked(self._given, round(self._packed_size * self.progress))
        return data

    @property
    def progress(self) -> float:
        return min((self._stored.tell() - self.span.start) / max(self._end - self.span.start, 1), 1.0)


@dataclass(frozen=True)
class Source:
    """A file, or a member of a zip archive."""

    name: str
    path: Path
    size: int
    member: zipfile.ZipInfo | None = None

    @contextmanager
    def open(self, span: Span = WHOLE_FILE) -> Iterator[Stream]:
        with _readable(), ExitStack() as stack:
            stored: Any = stack.enter_context(self.path.open("rb"))
            packed_size = None
            if self.member:
                stored = stack.enter_context(stack.enter_context(zipfile.ZipFile(stored)).open(self.member))
                packed_size = self.member.compress_size
            file = stored
            if unpack := _unpacker(stored.peek(16)):
                file = stack.enter_context(unpack(stored))
                packed_size = packed_size or self.size
            if span.start:
                file.seek(span.start)
            yield Stream(self, file, stored, packed_size, span)

    @property
    def is_plain(self) -> bool:
        """Neither packed nor in an archive, so that it can be read from any place."""
        with _readable(), self.path.open("rb") as file:
            return not self.member and not _unpacker(file.read(16))

    def is_called(self, name: str) -> bool:
        """By its own name, or with as much of its path as tells it from others."""
        path = self.path.absolute() / (self.member.filename if self.member else "")
        return path.as_posix().endswith(f"/{Path(name).as_posix().lstrip('./')}")

    def check_packing(self) -> None:
        """Unpack, without parsing, for as long as the file packs suspiciously well, so that it is refused at once."""
        with self.open() as stream:
            unpacked = 0
            while stream.is_packed and (block := stream.read(16 * limits.MB)):
                unpacked += len(block)
                if unpacked < limits.UNPACKED_RATIO / 10 * stream.progress * self.size:
                    return

    def path_or_bytes(self) -> Path | bytes:
        """For libraries that must seek."""
        if self.is_plain:
            return self.path
        with self.open() as stream:
            return whole(iter(lambda: stream.read(16 * limits.MB), b""))

    def fingerprint(self) -> str:
        """Changes with the content. Large files are known by size and time of change, as reading them is the cost."""
        if self.member:
            return f"{self.member.CRC} {self.size}"
        with self.path.open("rb") as file:
            if self.size <= HASHED_WHOLE:
                return hashlib.file_digest(file, "sha256").hexdigest()
            return f"{hashlib.sha256(file.read(limits.MB)).hexdigest()} {self.size} {self.path.stat().st_mtime_ns}"


def find_sources(paths: Iterable[str | Path]) -> list[Source]:
    sources: list[Source] = []
    for path in map(Path, paths):
        with naming(str(path)), _readable():
            if path.is_dir():
                files = set(path.rglob("*")) - outputs_under(path)  # as when a run's folder lies among its records
                names = sorted(p.relative_to(path).as_posix() for p in files if p.is_file())
                found = [source for name in data_names(names) for source in _in_file(path / name, name)]
            elif path.exists() and not path.is_file():
                raise FileProblem("this is a pipe or a device, and input is read twice. Save it as a file first.")
            else:
                found = _in_file(path, path.name)
            if not found:
                raise FileProblem("there is no data file in it. Give CSV, JSON, Parquet, XML or xlsx files.")
        sources += found
        if len(sources) > limits.FILES:
            raise InputError(f"{path}: the limit is {limits.FILES:,} files at once. Join them into fewer.")
    if not sources:
        raise InputError("No file was given. Name at least one file or folder.")
    return sources


def check_unpacked(size: int, packed_size: int) -> None:
    if size > min(max(packed_size * limits.UNPACKED_RATIO, limits.UNPACKED_FREELY), limits.UNPACKED_BYTES):
        raise FileProblem(
            f"it unpacks to more than the limit: {limits.UNPACKED_RATIO} times its packed size, and "
            f"{limits.size_text(limits.UNPACKED_BYTES)} at most. If it really holds records, unpack it first."
        )


def whole(blocks: Iterable[bytes]) -> bytes:
    buffer = io.BytesIO()
    for block in blocks:
        buffer.write(block)
        if buffer.tell() > limits.DOCUMENT_BYTES:
            raise FileProblem(
                f"a file of this kind is read whole, and the limit is {limits.size_text(limits.DOCUMENT_BYTES)}. "
                "Split it, or save it as CSV, JSON Lines or plain Parquet."
            )
    return buffer.getvalue()


def is_workbook(archive: zipfile.ZipFile) -> bool:
    names = set(archive.namelist())
    return bool(names & {"xl/workbook.xml", "xl/workbook.bin"}) or {"mimetype", "content.xml"} <= names


def _in_file(path: Path, name: str) -> list[Source]:
    with path.open("rb") as file:
        if file.read(4) == ZIP:
            with zipfile.ZipFile(file) as archive:
                if not is_workbook(archive):
                    return _in_archive(archive, path, name)
    return [Source(name, path, path.stat().st_size)]


def _in_archive(archive: zipfile.ZipFile, path: Path, name: str) -> list[Source]:
    members = {member.filename: member for member in archive.infolist() if not member.is_dir()}
    wanted = [members[inner] for inner in data_names(sorted(members))]
    if any(member.flag_bits & 1 for member in wanted):
        raise FileProblem("the archive has a password. Unpack it first.")
    check_unpacked(sum(member.file_size for member in wanted), path.stat().st_size)
    return [Source(f"{name}/{member.filename}", path, member.file_size, member) for member in wanted]


def data_names(names: list[str]) -> list[str]:
    # A Darwin Core archive repeats its occurrences in verbatim.txt and multimedia.txt.
    present = set(names)
    cores = [
        n for n in names if n.endswith("occurrence.txt") and str(PurePosixPath(n).with_name("meta.xml")) in present
    ]
    folders = tuple(core.removesuffix(PurePosixPath(core).name) for core in cores)
    return [n for n in names if n in cores or not (n.startswith(folders) or NOT_DATA.search(n))]


def _unpacker(head: bytes) -> Any:
    known = {rb"\x1f\x8b": igzip.open, rb"BZh[1-9]1AY&SY": _Bzip2, rb"\xfd7zXZ": lzma.open}
    return next((unpack for magic, unpack in known.items() if re.match(magic, head)), None)


class _Bzip2(io.RawIOBase):
    """Several times faster than the standard library's reader, and with its errors."""

    def __init__(self, stored: IO[bytes]) -> None:
        import indexed_bzip2

        self._file = indexed_bzip2.open(stored, parallelization=1)

    def read(self, size: int = -1) -> bytes:
        try:
            return self._file.read(size)
        except (RuntimeError, ValueError) as error:
            raise OSError("its bz2 data is not whole") from error

    def close(self) -> None:
        self._file.close()


@contextmanager
def _readable() -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise FileProblem("there is no such file or folder. Check the path.") from None
    except PermissionError:
        raise FileProblem("you may not read it. Check its permissions.") from None
    except DAMAGE as error:
        raise FileProblem(f"it is damaged or cut short ({error}). Download or pack it again.") from None
