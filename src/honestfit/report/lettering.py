"""Users' names in a plot: in any script that an installed font has, and without control characters."""

import functools
import warnings

from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.text import Text

from honestfit.core.text import printable

PLACEHOLDERS = "Last Resort"  # a font that has a box for every character


def make_legible(ax: Axes, own_fonts: bool) -> None:
    """Without `own_fonts` the reader's will draw the text, so a letter that none here has can stay."""
    rows = ax.get_yticklabels()
    texts = [text for text in ax.findobj(Text) if not _is_plain(text.get_text())]
    lacking: set[str] = set()
    for text in texts:
        words = printable(text.get_text())
        usual = font_manager.get_font(font_manager.findfont(text.get_fontproperties()))
        letters = [letter for letter in words if letter != "\n" and not usual.get_char_index(ord(letter))]
        families = {letter: _family_with(letter) for letter in letters}
        text.set_fontfamily([*text.get_fontfamily(), *dict.fromkeys(filter(None, families.values()))])
        absent = [letter for letter, family in families.items() if own_fonts and not family]
        text.set_text("".join("?" if letter in absent else letter for letter in words))
        lacking.update(absent)
    if any(row in texts for row in rows):  # an axis writes its labels anew whenever it is drawn
        limits = ax.get_ylim()
        ax.set_yticks(ax.get_yticks(), [row.get_text() for row in rows])
        ax.set_ylim(limits)  # which ticks beyond them would have widened
    if lacking:
        warnings.warn(
            f"No installed font has {''.join(sorted(lacking)[:10])!r}, so the plot shows question marks. "
            "Save it as SVG, which uses the reader's fonts.",
            stacklevel=2,
        )


def _is_plain(words: str) -> bool:
    """A negative tick, or a title of two lines, needs no other font."""
    usual = words.replace("\N{MINUS SIGN}", "").replace("\n", "")
    return usual.isascii() and usual.isprintable()


@functools.cache
def _family_with(letter: str) -> str | None:
    fonts = font_manager.fontManager.ttflist
    for font in sorted(fonts, key=lambda font: (font.weight != 400, "Sans" not in font.name, font.name)):
        is_usable = font.style == "normal" and not font.name.startswith(PLACEHOLDERS)
        if is_usable and ord(letter) in _codes(font.fname):
            return font.name
    return None


@functools.cache
def _codes(path: str) -> frozenset[int]:
    try:
        return frozenset(font_manager.get_font(path).get_charmap())
    except OSError, RuntimeError:  # removed or damaged since matplotlib listed it
        return frozenset()
