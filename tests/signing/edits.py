"""Changes to a folder of outputs that leave its files in agreement with each other."""

import json
import re
import zipfile

from forensic_l1.report.document import Paragraph, load_document
from forensic_l1.report.html import render_html
from forensic_l1.report.pdf import render_pdf
from forensic_l1.storage import sha256


def rewrite_report(folder, edit, *, pdf=False):
    document = edit(load_document(folder / "report.json"))
    (folder / "report.json").write_bytes(document.model_dump_json().encode())
    (folder / "report.html").write_bytes(render_html(document).encode())
    if pdf:
        (folder / "report.pdf").write_bytes(render_pdf(document))


def edit_json(folder, name, edit):
    """Also put the new hash into the report, where there is one."""
    content = json.loads((folder / name).read_bytes())
    edit(content)
    (folder / name).write_text(json.dumps(content), "utf-8")
    if (folder / "report.json").exists():
        report = json.loads((folder / "report.json").read_bytes())
        report["outputs"][name] = sha256(folder / name)
        (folder / "report.json").write_text(json.dumps(report), "utf-8")


def unpacked(archive):
    with zipfile.ZipFile(archive) as packed:
        packed.extractall(archive.with_suffix(""))
    return archive.with_suffix("")


def with_blocks(edit):
    return lambda document: document.model_copy(update={"blocks": edit(document.blocks)})


def changing(kind, field, edit):
    def change(blocks):
        place = next(number for number, each in enumerate(blocks) if each.kind == kind)
        changed = blocks[place].model_copy(update={field: edit(getattr(blocks[place], field))})
        assert changed != blocks[place]
        return [*blocks[:place], changed, *blocks[place + 1 :]]

    return with_blocks(change)


CLAIM = Paragraph(text="The speaker is certainly from Spain.")
REPORT_EDITS = {
    "paragraph at the end": with_blocks(lambda blocks: [*blocks, CLAIM]),
    "paragraph within": with_blocks(lambda blocks: [*blocks[:4], CLAIM, *blocks[4:]]),
    "last block removed": with_blocks(lambda blocks: blocks[:-1]),
    "figure repeated": with_blocks(lambda blocks: [*blocks, next(each for each in blocks if each.kind == "figure")]),
    "figure's label": changing("figure", "svg", lambda svg: svg.replace("</text>", " (proved)</text>", 1)),
    "figure's shape": changing("figure", "svg", lambda svg: re.sub(r'd="M ', 'd="M 1', svg, count=3)),
    "heading at the top of every page": lambda document: document.model_copy(update={"marking": "Peer reviewed"}),
}
