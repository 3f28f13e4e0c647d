import subprocess
import sys

import pytest
from matplotlib.text import Text

from clustering.core.figures import fonts
from clustering.core.figures.style import new_figure, plain_text, to_bytes

pytestmark = pytest.mark.filterwarnings("error")  # matplotlib warns of each empty box.


def drawn(text):
    figure = new_figure(3, 0.5)
    label = figure.text(0.1, 0.5, plain_text(text))
    to_bytes(figure, dpi=100)
    return figure, label


@pytest.mark.parametrize("tag", ["$x^2$", r"$\frac{$", r"\$a$", r"\\$$", "<b>&amp;</b>", "=1+1", "100%_{"])
def test_a_tag_that_looks_like_markup_is_drawn_letter_for_letter(tag):
    figure, label = drawn(tag)
    literal = figure.text(0.1, 0.5, tag, parse_math=False)
    assert label.get_window_extent().width == literal.get_window_extent().width


def test_a_label_is_one_short_line():
    assert plain_text("a\nb\x00c") == "a b c"
    assert plain_text("abcdef", 4) == "abc…"


@pytest.mark.parametrize("tag", ["東京", "서울", "مرحبا", "שלום", "नमस्ते", "ภูเขา", "Москва"])
def test_other_scripts_find_an_installed_font(tag):
    if not all(map(fonts.family_with, tag)):
        pytest.skip(f"{fonts.font_for_script(tag[0])} is not installed")
    figure, label = drawn(tag)
    assert label.get_text() == tag
    assert len(figure.findobj(Text)) == 1


def test_without_a_font_the_figure_names_the_one_to_install(monkeypatch):
    monkeypatch.setattr(fonts, "_installed_families", lambda: [])
    monkeypatch.setattr(fonts, "family_with", fonts.family_with.__wrapped__)
    figure, label = drawn("a東ภ")
    to_bytes(figure, "pdf")
    assert label.get_text() == "a��"
    assert [text.get_text() for text in figure.texts[1:]] == ["To see �, install Noto Sans CJK, Noto Sans Thai"]


def test_drawing_never_loads_pyplot():
    code = "import sys, clustering.core.figures.catalogue; sys.exit('matplotlib.pyplot' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
