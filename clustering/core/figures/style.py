"""The look that all figures share. Nothing here touches pyplot, so any thread may draw."""

import io
import threading
import unicodedata
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure, SubFigure
from matplotlib.lines import Line2D
from matplotlib.text import Text

from clustering.core.figures import fonts
from clustering.core.methods import METHOD_NAMES
from tagstudy.common.errors import InputError

INK = "#1c2430"
MUTED = "#566170"
GRID = "#e2e6eb"
RED = "#c8281e"
BLUE = "#0072b2"
# Okabe and Ito's colours, which colour-blind readers can tell apart.
PALETTE = (BLUE, "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#7f7f7f")
METHOD_COLOURS = dict(zip(METHOD_NAMES, PALETTE, strict=False))
FONT_SIZE = 8
SMALL_FONT_SIZE = 6.5
MEDIA_TYPES = {"png": "image/png", "svg": "image/svg+xml", "pdf": "application/pdf"}
PRINT_DPI = 300

Panel = Figure | SubFigure

_NO_METADATA: dict[str, dict[str, None]] = {
    "png": {"Software": None},
    "svg": {"Creator": None, "Date": None},
    "pdf": {"Creator": None, "Producer": None, "CreationDate": None},
}
_saving = threading.Lock()


class TagFigure(Figure):
    """A figure that finds fonts for its own labels and shows itself in a notebook."""

    def draw(self, renderer: RendererBase) -> None:
        self.fit_fonts(self.findobj(Text))
        super().draw(renderer)

    def fit_fonts(self, labels: list[Text]) -> None:
        if missing := set().union(*map(fonts.fit_fonts, labels)):
            paper = {"facecolor": "white", "edgecolor": RED, "linewidth": 0.5, "pad": 2}
            self.text(0.015, 0.02, fonts.advice(missing), size=SMALL_FONT_SIZE, color=RED, bbox=paper, zorder=9)

    def savefig(self, *args: Any, **options: Any) -> None:
        # These settings exist only globally, hence the lock. Publishers refuse matplotlib's default Type 3 fonts.
        fit_for_print: Any = {"svg.hashsalt": "tagstudy", "pdf.fonttype": 42, "ps.fonttype": 42, "savefig.bbox": None}
        with _saving, matplotlib.rc_context(fit_for_print):
            super().savefig(*args, **{"dpi": PRINT_DPI, **options})

    def _repr_png_(self) -> bytes:
        return to_bytes(self, "png", dpi=150)


def new_figure(width: float = 6.4, height: float = 4.0, *, layout: str = "constrained") -> TagFigure:
    """An empty figure; sizes are in inches. With the layout "none", axes stay where they are put."""
    figure = TagFigure(figsize=(width, height), layout=layout, facecolor="white")  # type: ignore[arg-type]
    FigureCanvasAgg(figure)
    return figure


def tidy(axes: Axes) -> Axes:
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set(color=MUTED, linewidth=0.6)
    axes.tick_params(which="both", color=MUTED, labelcolor=INK, labelsize=FONT_SIZE, width=0.6, length=2.5, pad=2)
    for label in (axes.xaxis.label, axes.yaxis.label):
        label.set(size=FONT_SIZE, color=INK)
    axes.set_axisbelow(True)
    return axes


def inches_of(figure: Panel) -> np.ndarray:
    return np.array(figure.bbox.size) / figure.dpi


def key_above(axes: Axes, lines: list[Line2D], names: list[str], columns: int) -> None:
    # Names are set afterwards, since a legend would skip one that starts with an underscore.
    look: dict[str, Any] = {"fontsize": 7, "frameon": False, "borderaxespad": 0.1, "columnspacing": 1, "ncols": columns}
    legend = axes.legend(lines, ["name"] * len(lines), loc="lower left", bbox_to_anchor=(-0.12, 1), **look)
    for label, name in zip(legend.get_texts(), names, strict=True):
        label.set_text(name)


def plain_text(text: str, limit: int = 80) -> str:
    """Users' text as a label: one line of at most `limit` characters, never read as TeX."""
    line = "".join(" " if unicodedata.category(letter) in {"Cc", "Zl", "Zp"} else letter for letter in text)
    if len(line) > limit:
        line = line[: limit - 1] + "…"
    return line.replace("$", r"\$")


def stamp(figure: Figure, note: str) -> None:
    """A small note in the corner, such as that the data is generated."""
    figure.text(0.995, 0.995, note, size=5.5, color=MUTED, ha="right", va="top", style="italic")


def to_bytes(figure: Figure, format: str = "png", *, dpi: int = PRINT_DPI) -> bytes:
    """The figure as a file with no metadata, so that the same figure gives the same bytes."""
    if format not in MEDIA_TYPES:
        raise InputError(f"Figures can't be saved as {format!r}. Choose from {', '.join(MEDIA_TYPES)}.")
    file = io.BytesIO()
    figure.savefig(file, format=format, dpi=dpi, metadata=_NO_METADATA[format])
    return file.getvalue()
