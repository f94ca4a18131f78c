"""A report as one HTML file, with no scripts and no outside requests."""

import base64
from functools import cache

import jinja2

from forensic_l1.report.document import Document
from forensic_l1.storage import resource


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["base64"] = lambda text: base64.b64encode(text.encode()).decode()
    return environment.from_string(resource("templates", "report.html").read_text("utf-8"))


def render_html(document: Document) -> str:
    return _template().render(document=document)
