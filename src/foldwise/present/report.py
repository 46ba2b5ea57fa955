"""One self-contained HTML page, made of display blocks and figures."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import jinja2
from markupsafe import Markup

from foldwise import __version__
from foldwise.display import Block, Paragraph, to_html
from foldwise.files import PathLike, write_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Chart:
    """A figure, with the caption that says how to read it."""

    figure: "Figure"
    caption: str


@dataclass(frozen=True)
class Section:
    """A titled part of a report. The first section is the conclusion, and is set apart."""

    title: str
    parts: Sequence[Block | Chart]


def write_report(
    path: PathLike, title: str, sections: Sequence[Section], command: str | None = None
) -> None:
    """Write the page. It ends with `command`, which reproduces it. Empty sections are left out."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("foldwise.present"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = templates.get_template("report.html").render(
        title=title,
        sections=[
            (section.title, [_markup(part) for part in section.parts])
            for section in sections
            if section.parts
        ],
        command=command,
        version=__version__,
    )
    write_text(path, page)


def _markup(part: Block | Chart) -> Markup:
    if not isinstance(part, Chart):
        return Markup('<div class="block">{}</div>').format(Markup(to_html([part])))
    # As an image, an SVG can run no script and its element ids cannot clash with another's.
    return Markup(
        '<figure><img alt="{}" src="data:image/svg+xml;base64,{}">'
        "<figcaption>{}</figcaption></figure>"
    ).format(part.caption, _svg(part.figure), Markup(to_html([Paragraph(part.caption)])))


def _svg(figure: "Figure") -> str:
    """The figure in base 64, without the date and the random ids that would make runs differ."""
    import matplotlib

    drawing = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "foldwise"}):
        figure.savefig(drawing, format="svg", metadata={"Date": None})
    return base64.b64encode(drawing.getvalue()).decode("ascii")
