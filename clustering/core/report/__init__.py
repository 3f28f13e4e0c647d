"""A run as one page that opens offline, and as a notebook's output."""

from clustering.core.report.clusters import notebook_html, write_report

__all__ = ["notebook_html", "write_report"]
