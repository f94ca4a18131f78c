"""Checking the figures in a report whose wording another version chose."""

import html
import re
from collections.abc import Iterator

from forensic_l1.case.layout import DOCUMENT, HTML
from forensic_l1.case.result import NO_CONCLUSION, Result
from forensic_l1.evidence.verbal import lr_text
from forensic_l1.report.document import Block, Document
from forensic_l1.report.wording import signed

_NUMBER = re.compile(r"[+−]?\d+(?:[.,]\d+)*")


def printed_differences(document: Document, page: bytes, result: Result) -> Iterator[str]:
    """The report must print the result's likelihood ratios, and the HTML the report's numbers."""
    printed = [number for block in document.blocks for number in _NUMBER.findall(_text(block))]
    body = page.decode(errors="replace").partition("<main>")[2].partition("</main>")[0]
    if sorted(_NUMBER.findall(html.unescape(re.sub(r"<[^>]*>", " ", body)))) != sorted(printed):
        yield f"{HTML} was edited: its numbers are not those of {DOCUMENT}."
    conclusion = result.conclusion
    ratio = lr_text(conclusion.log10_lr) if conclusion and conclusion.verbal != NO_CONCLUSION else "1"
    lead = " ".join(each.text for each in document.blocks if each.kind == "paragraph" and each.style == "lead")
    if set(re.findall(r"([\d.,]+) times", lead)) | {"1"} != {ratio, "1"}:
        yield f"{DOCUMENT}: the conclusion does not give the result's likelihood ratio, {ratio}."
    in_order = " ".join(printed)
    for name, system in result.systems.items():
        pairs = " ".join(signed(value) for row in system.pairwise.values() for value in row.values())
        if pairs not in in_order or (system.log10_lr is not None and signed(system.log10_lr) not in printed):
            yield f"{DOCUMENT} does not give the result's likelihood ratios for {name}."


def _text(block: Block) -> str:
    if block.kind == "table":
        return " ".join([block.caption, *block.header, *(cell for row in block.rows for cell in row)])
    return block.text if block.kind == "heading" or block.kind == "paragraph" else block.caption
