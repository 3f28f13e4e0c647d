"""Installed fonts for tags in any script, and the name of the font to install when there is none."""

from contextlib import suppress
from functools import cache, lru_cache

from fontTools import unicodedata as scripts
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

BASE_FAMILY = "DejaVu Sans"  # Ships with matplotlib, so figures look alike everywhere.
CJK_SCRIPTS = {"Hani", "Hira", "Kana", "Hang", "Bopo"}
FIRST_EMOJI = 0x1F000


def font_for_script(character: str) -> str:
    """The Noto family that covers a character."""
    script = scripts.script(character)
    if script in CJK_SCRIPTS or scripts.script_extension(character) & CJK_SCRIPTS:
        return "Noto Sans CJK"
    if script in {"Zyyy", "Zinh", "Zzzz"}:
        return "Noto Emoji" if ord(character) >= FIRST_EMOJI else "Noto Sans Symbols"
    if script in {"Latn", "Grek", "Cyrl"}:
        return "Noto Sans"
    return f"Noto Sans {scripts.script_name(script)}"


@cache
def _installed_families() -> list[str]:
    manager = font_manager.fontManager
    # matplotlib lists fonts once per installation, so it would never see one added on our advice.
    for path in set(font_manager.findSystemFonts()) - {entry.fname for entry in manager.ttflist}:
        with suppress(OSError, RuntimeError, NotImplementedError):  # Bitmap fonts can't be drawn.
            manager.addfont(path)
    upright = {entry.name for entry in manager.ttflist if entry.style == "normal" and entry.weight == 400}
    return sorted(name for name in upright if not name.startswith("Last Resort"))


@lru_cache(maxsize=16)
def _characters(family: str) -> frozenset[int]:
    path = font_manager.findfont(font_manager.FontProperties(family=[family]))
    return frozenset(FT2Font(path.path, face_index=path.face_index).get_charmap())


@lru_cache(maxsize=8192)
def family_with(character: str) -> str | None:
    """An installed family that can draw the character."""
    if ord(character) in _characters(BASE_FAMILY):
        return BASE_FAMILY
    wanted = font_for_script(character)
    families = sorted(_installed_families(), key=lambda name: (not name.startswith(wanted), "Sans" not in name))
    return next((family for family in families if ord(character) in _characters(family)), None)


def fit_fonts(text: Text) -> set[str]:
    """Give a label the fonts that its characters need. Returns the fonts to install for those that have none."""
    content = text.get_text()
    if content.isascii():
        return set()
    families = {character: family_with(character) for character in content}
    text.set_fontfamily(list(dict.fromkeys([BASE_FAMILY, *filter(None, families.values())])))
    text.set_text("".join(character if families[character] else "\N{REPLACEMENT CHARACTER}" for character in content))
    return {font_for_script(character) for character, family in families.items() if family is None}


def advice(fonts: set[str]) -> str:
    return f"To see \N{REPLACEMENT CHARACTER}, install {', '.join(sorted(fonts))}"
