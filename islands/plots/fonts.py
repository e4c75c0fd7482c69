"""Labels in any script: letters that the figure's font lacks are taken from other installed fonts."""

import unicodedata
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

FAR_EASTERN = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL")  # the first words of their letters' Unicode names
advised: set[str] = set()  # the fonts that the user was told to install


def add_fonts(figure: Figure) -> None:
    """Give the figure's texts the further fonts that their letters need, or say once which font to install."""
    texts = figure.findobj(Text)
    for ax in figure.axes:
        texts += ax.get_xticklabels() + ax.get_yticklabels()  # these get their words only when asked for
    letters = {letter for text in texts for letter in text.get_text() if _is_drawn(letter)}
    if all(letter.isascii() for letter in letters):
        return
    usual = FT2Font(font_manager.findfont(font_manager.FontProperties()))
    found = {letter: family_with(letter) for letter in sorted(letters) if not usual.get_char_index(ord(letter))}
    if families := list(dict.fromkeys(filter(None, found.values()))):
        for text in texts:
            text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *families])))
    if needed := {_font_for(letter) for letter, family in found.items() if family is None} - advised:
        advised.update(needed)
        warnings.warn(
            f"No installed font has all the letters of your labels, so figures show boxes for some. Install "
            f"{' and '.join(sorted(needed))} (on Debian, fonts-noto and fonts-noto-cjk), then restart Python.",
            stacklevel=1,
        )


def _is_drawn(letter: str) -> bool:
    return unicodedata.category(letter)[0] not in "CZ"  # neither a control nor a space


def _font_for(letter: str) -> str:
    script = unicodedata.name(letter, "symbol").split()[0]
    if script.startswith(FAR_EASTERN):
        return "Noto Sans CJK"
    return f"Noto Sans {script.title()}" if unicodedata.category(letter)[0] in "LM" else "Noto Sans Symbols"


@cache
def family_with(letter: str) -> str | None:
    return next((family for family, letters in _installed().items() if ord(letter) in letters), None)


@cache
def _installed() -> dict[str, set[int]]:
    """The letters of each font family, those without serifs first."""
    manager = font_manager.fontManager
    for path in set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}:
        with suppress(OSError, RuntimeError):  # matplotlib's saved list lacks new fonts, and it cannot use every font
            manager.addfont(path)
    upright = {font.name for font in manager.ttflist if font.style == "normal" and font.weight in (400, "normal")}
    families = {}
    for name in sorted(upright, key=lambda name: ("Sans" not in name, name)):
        if "lastresort" not in name.replace(" ", "").lower():  # it has a box for every letter
            with suppress(OSError, RuntimeError, ValueError):
                path = manager.findfont(font_manager.FontProperties(family=[name]), fallback_to_default=False)
                families[name] = set(FT2Font(path).get_charmap())
    return families


@contextmanager
def without_glyph_warnings() -> Iterator[None]:
    """matplotlib warns for each missing letter at each drawing, where `add_fonts` has said it once."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        yield
