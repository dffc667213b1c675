"""The house style of figures, and their way into files and pages."""

import io
import warnings
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

lazy import matplotlib.style
lazy from matplotlib import font_manager
lazy from matplotlib.figure import Figure
lazy from matplotlib.text import Text

from ..errors import InputError
from ..files import replacing
from ..training.progress import printable

INK = "#1f2933"
GREY = "#8a949e"

# Neighbours differ in hue and in lightness, and the first ten are the strongest.
PALETTE = (
    *("#2563b0", "#e8801a", "#23976b", "#cf3b4c", "#8659c0"),
    *("#8c5a3c", "#e377c2", "#3c4650", "#b5b520", "#17b4cf"),
    *("#96bdea", "#f7c067", "#8fd694", "#f59c94", "#c5aee0"),
    *("#14306b", "#7d1738", "#4d6b12", "#a5abb2", "#c4a184"),
)
_MARKERS = "o^sDvPX<>*"

# What Windows, macOS and Linux have for Korean. Those that are installed back the main font up.
_KOREAN_FONTS = (
    *("Malgun Gothic", "Apple SD Gothic Neo", "AppleGothic"),
    *("Noto Sans CJK KR", "Noto Sans CJK JP", "Noto Sans KR", "NanumGothic"),
)

_STYLE = {
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.prop_cycle": f"cycler(color={list(PALETTE)})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "figure.constrained_layout.use": True,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],  # alike in width, and viewers have one of them
    "figure.constrained_layout.wspace": 0.06,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "savefig.bbox": "tight",
    "savefig.dpi": 160,
    "svg.fonttype": "none",  # text stays text, so the viewer finds a font for any script
    "svg.hashsalt": "nlprepro",  # ids are random otherwise
    "xtick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.color": GREY,
    "ytick.labelcolor": INK,
}

# Leaving out dates makes the same figure give the same bytes.
_METADATA = {
    "svg": {"Date": None, "Creator": None, "Format": None, "Type": None},
    "png": {},
    "pdf": {"CreationDate": None},
}


def new_figure(
    width: float = 6.4, height: float = 3.6, *, rows: int = 1, columns: int = 1, **options: Any
) -> tuple[Figure, Any]:
    """Return a figure, sized in inches, and its axes as `Figure.subplots` gives them."""
    with _house_style():
        figure = Figure(figsize=(width, height))
        return figure, figure.subplots(rows, columns, **options)


def class_style(index: int) -> dict[str, Any]:
    """Return the colour and marker of a class. When the colours run out, the marker changes."""
    turn, colour = divmod(index, len(PALETTE))
    return {"color": PALETTE[colour], "marker": _MARKERS[turn % len(_MARKERS)]}


def plain_label(text: str, width: int = 28) -> str:
    """Make a user's text into a short label that matplotlib shows as it stands."""
    text = printable(" ".join(text.split()))
    if len(text) > width:  # long labels often differ only at their ends
        text = f"{text[: width - width // 3 - 1]}…{text[len(text) - width // 3 :]}"
    if text.startswith("_"):  # a legend would skip it
        text = "\N{ZERO WIDTH SPACE}" + text
    return text.replace("$", r"\$")


def to_svg(figure: Figure) -> str:
    """Return an `<svg>` element to put in a page."""
    document = _render(figure, "svg").decode()
    return document[document.index("<svg") :]


def save_figure(figure: Figure, path: str | Path) -> None:
    """Write a figure as SVG, PNG or PDF, by the extension of `path`."""
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in _METADATA:
        raise InputError(f"Cannot write a figure to {path}. End its name in .svg, .png or .pdf.")
    with replacing(path) as temporary:
        temporary.write_bytes(_render(figure, kind))


@contextmanager
def _house_style() -> Generator[None]:
    with matplotlib.style.context(["default", _STYLE]):
        yield


def _render(figure: Figure, kind: str) -> bytes:
    output = io.BytesIO()
    with _house_style(), warnings.catch_warnings():
        fonts = ["sans-serif"]
        if kind == "svg":
            warnings.filterwarnings("ignore", "Glyph .* missing")  # the viewer draws them
        else:
            fonts += filter(set(font_manager.get_font_names()).__contains__, _KOREAN_FONTS)
        for text in figure.findobj(Text):
            text.set_fontfamily(fonts)
        for axes in figure.axes:
            for layer in axes.collections:
                if len(layer.get_offsets()) > 200:  # pyright: ignore[reportArgumentType]
                    layer.set_rasterized(True)
        figure.savefig(output, format=kind, metadata=_METADATA[kind])
        # The layout is iterative, so drawing it again would move everything slightly.
        figure.set_layout_engine("none")
    return output.getvalue()
