"""Text as blocks of UTF-8 that end at line ends."""

import codecs
import re
from collections.abc import Iterator

import numpy as np

from clustering.core.reading import limits
from clustering.core.reading.problems import FileProblem
from clustering.core.reading.sources import Source, Span, Stream

BLOCK_BYTES = 16 * limits.MB
HEAD_BYTES = 1 << 16
TAIL_BYTES = 1 << 18
CUT_ANYWHERE = r"utf-8|ascii|cp125\d|iso8859-\d+"  # encodings in which any line can be decoded by itself


def utf8_pieces(stream: Stream, encoding: str, size: int) -> Iterator[bytes]:
    """The stream in UTF-8, with no byte-order mark, cut anywhere between characters."""
    decoder = codecs.getincrementaldecoder(encoding)()
    first = not stream.span.start
    while True:
        piece = stream.read(size, TAIL_BYTES)  # `line_blocks` need not copy whole lines
        ended = not piece
        if encoding != "utf-8" or decoder.getstate()[0] or not piece.isascii():
            try:
                piece = decoder.decode(piece, final=ended).encode()
            except UnicodeError as error:
                raise _undecodable(error, encoding, first, stream.name) from None
        if ended:
            return
        yield piece.removeprefix(codecs.BOM_UTF8) if first else piece
        first = False


def line_blocks(stream: Stream, encoding: str, size: int) -> Iterator[bytes]:
    """Whole lines, each ending in LF or CRLF."""
    rest = b""
    old_mac = False if stream.span.start else None
    for piece in utf8_pieces(stream, encoding, size):
        if old_mac is None:
            old_mac = _is_old_mac(piece)
        if old_mac:
            piece = piece.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        end = piece.rfind(b"\n") + 1
        lines = piece if end == len(piece) else memoryview(piece)[:end]
        block, rest = (rest + lines, piece[end:]) if end else (b"", rest + piece)
        _check_lines(block)
        _check_lines(rest)
        if block:
            yield block
    if rest:
        yield rest + b"\n"


def block_ends(source: Source, encoding: str, start: int, end: int) -> Iterator[tuple[int, bytes]]:
    """Where `line_blocks` ends its blocks, each with the last lines before it. Nothing if a file cannot be cut."""
    if not source.is_plain or not re.fullmatch(CUT_ANYWHERE, encoding):
        return
    with source.open() as stream:
        if _is_old_mac(stream.read(HEAD_BYTES)):
            return
    for edge in range(max(round(start / BLOCK_BYTES), 1) * BLOCK_BYTES, min(end, source.size), BLOCK_BYTES):
        first = edge - min(TAIL_BYTES, BLOCK_BYTES)
        with source.open(Span(first)) as stream:
            tail = stream.read(edge, TAIL_BYTES)
        if (lines := tail[tail.find(b"\n") + 1 :]).endswith(b"\n"):
            yield first + len(tail), lines


def count_lines(block: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))  # far quicker than bytes.count


def _is_old_mac(start: bytes) -> bool:
    return re.match(rb"[^\r\n]*\r+[^\r\n]", start[:HEAD_BYTES]) is not None


def _check_lines(block: bytes) -> None:
    start = 0
    while len(block) - start > limits.LINE_BYTES:
        end = block.rfind(b"\n", start, start + limits.LINE_BYTES + 1)
        if end < 0:
            raise FileProblem(
                f"the line that starts {block[start : start + 40].decode(errors='replace')!r} is longer than the "
                f"limit of {limits.size_text(limits.LINE_BYTES)}. Put one record on each line."
            )
        start = end + 1


def _undecodable(error: UnicodeError, encoding: str, first: bool, name: str) -> FileProblem:
    line, near = None, ""
    if isinstance(error, UnicodeDecodeError):
        line = error.object.count(b"\n", 0, error.start) + 1 if first else None
        near = f" near {error.object[max(error.start - 20, 0) : error.end + 10]!r}".replace(" b", " ", 1)
    return FileProblem(
        f"the text is not {encoding.upper()}{near}. Save it as UTF-8, or name its encoding, as in "
        f"--encoding '{name}=cp1252'. Excel on Windows writes cp1252, or utf-16 for 'Unicode text'.",
        line,
    )
