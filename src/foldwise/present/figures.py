"""What every plot shares: colours, axes, the user's text, and saving."""

from pathlib import Path
from typing import TYPE_CHECKING

from foldwise.display import visible
from foldwise.errors import InputError
from foldwise.files import PathLike, replacing

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY = PALETTE = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#E69F00",
    "#CC79A7",
    "#56B4E9",
)
INK, GREY = "#222222", "#777777"
SIZE = (7.5, 4.8)
FORMATS = (".png", ".svg", ".pdf", ".jpg", ".jpeg")


def plain(text: object, limit: int = 60) -> str:
    """The user's text, shortened if need be, in a form that matplotlib will not read as TeX."""
    shown = visible(str(text))
    if len(shown) > limit:  # Cut the middle: related names differ at the end, in their level.
        shown = f"{shown[: limit // 2]}…{shown[len(shown) - (limit - 1) // 2 :]}"
    return shown.replace("$", r"\$")


def new_figure(size: tuple[float, float] = SIZE) -> "Figure":
    """A figure for a file or a report. It needs no display, and pyplot does not hold on to it."""
    from matplotlib.figure import Figure

    return Figure(figsize=size, layout="constrained")


def styled_axes(ax: "Axes | None" = None, size: tuple[float, float] = SIZE) -> "Axes":
    """`ax` in the house style; without one, new axes that pyplot or a notebook will show."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=size, layout="constrained").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize=9)
    return ax


def check_figure_path(path: PathLike | None) -> None:
    """Refuse, before any work is done, a file name that does not say which format to write."""
    if path is not None and Path(path).suffix.lower() not in FORMATS:
        raise InputError(
            f"Cannot tell which kind of image {path} is. End it in .png, .svg or .pdf."
        )


def save_figure(figure: "Figure", path: PathLike) -> None:
    """Write the figure atomically, in the format that its suffix names."""
    check_figure_path(path)
    with replacing(path) as scratch:
        figure.savefig(scratch, dpi=150, format=Path(path).suffix[1:].lower())
