"""One self-contained HTML page: a finding, the evidence, and how to reproduce it."""

import base64
from collections.abc import Sequence
from importlib.metadata import version

import attrs
import jinja2

from manyarms.report.style import Drawing, render
from manyarms.text import Table


@attrs.frozen
class Chart:
    """A plot, with a caption that says how to read it."""

    title: str
    draw: Drawing
    caption: str = ""

    def address(self) -> str:
        # Drawn small, so that its text can still be read on a phone.
        image = render([("", self.draw)], "svg", width=5.0)
        return f"data:image/svg+xml;base64,{base64.b64encode(image).decode()}"


@attrs.frozen(kw_only=True)
class Section:
    """A heading, then paragraphs, tables and charts. Any of them may be left out."""

    heading: str = ""
    paragraphs: Sequence[str] = ()
    tables: Sequence[Table] = ()
    charts: Sequence[Chart] = ()


@attrs.frozen(kw_only=True)
class Page:
    """A report. All of its text is escaped, and it loads nothing from elsewhere.

    Attributes:
        title: Its heading.
        finding: The result, in a sentence.
        sections: The evidence.
        reproduce: Blocks of preformatted text, such as a command and a study file.
    """

    title: str
    finding: str
    sections: Sequence[Section]
    reproduce: Sequence[str]

    def html(self) -> str:
        """The whole page."""
        templates = jinja2.Environment(
            loader=jinja2.PackageLoader(__package__, "."),
            autoescape=True,
            trim_blocks=True,
            lstrip_blocks=True,
            undefined=jinja2.StrictUndefined,
        )
        return templates.get_template("page.html").render(page=self, version=version("manyarms"))
