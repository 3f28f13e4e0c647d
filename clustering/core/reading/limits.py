"""Limits on input, each well above what real files hold. docs/input-files.md states them."""

MB = 1 << 20
GB = 1 << 30

UPLOAD_BYTES = 20 * GB
UNPACKED_BYTES = 200 * GB
# Real records pack about 5 to 1. Small files may pack as well as they like.
UNPACKED_RATIO = 200
UNPACKED_FREELY = 256 * MB
# A JSON document, a workbook or a packed Parquet file is held in memory whole.
DOCUMENT_BYTES = 2 * GB
SHEET_CELLS = 100_000_000
LINE_BYTES = 4 * MB
COLUMNS = 5_000
NESTING = 50
TAGS_PER_RECORD = 1_000
FILES = 65_535


def size_text(size: int) -> str:
    return f"{size // GB} GB" if size >= GB else f"{size // MB} MB"
