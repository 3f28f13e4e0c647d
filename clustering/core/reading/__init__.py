"""Read the files that researchers have into batches of records: see docs/input-files.md."""

from clustering.core.reading.ledger import Ledger
from clustering.core.reading.options import ReadOptions
from clustering.core.reading.records import Records, Sources, column_names, open_records

__all__ = ["Ledger", "ReadOptions", "Records", "Sources", "column_names", "open_records"]
