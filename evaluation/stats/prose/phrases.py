"""A table's cells as parts of a sentence."""

from collections.abc import Callable, Mapping
from typing import Any

from clustering.core.methods import method_name
from evaluation.stats.inputs.scales import Scale
from evaluation.stats.prose.notices import in_words
from evaluation.stats.tables.measures import FAMILIAR, SCORE
from evaluation.stats.tables.table import Table

MOST_LISTED = 5

Row = Mapping[str, Any]
Tables = Callable[[str], Table]


def name(row: Row, key: str = "method") -> str:
    return method_name(row[key]).lower()


def percent(value: float, low: float | None, high: float | None) -> str:
    return f"{value:.0%} ({'no interval' if low is None else f'{100 * low:.0f}–{high:.0%}'})"


def number(value: float, low: float | None, high: float | None) -> str:
    return f"{value:.2f} ({'no interval' if low is None else f'{low:.2f} to {high:.2f}'})".replace("-", "−")


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def gap(row: Row, interval: str, p: str, scale: Scale) -> str:
    """A difference with its interval and test: of shares in points, and of scores in their own units."""
    is_score = row.get("measure") in (SCORE, FAMILIAR) and not scale.is_share

    def signed(key: str) -> str:
        text = f"{row[key]:+.2f}" if is_score else f"{100 * row[key]:+.0f}"
        return text.replace("-", "−") if float(text) else text[1:]

    ends = f"{signed(f'{interval}_low')} to {signed(f'{interval}_high')}"
    size = signed("difference")
    unit = "" if is_score else " point" if size[1:] == "1" else " points"
    return f"{size}{unit} ({ends}; {p_value(row[p])})"


def falling(parts: list[str]) -> str:
    """All of a few, or the ends of many."""
    return f"from {parts[0]} down to {parts[-1]}" if len(parts) > MOST_LISTED else in_words(parts)
