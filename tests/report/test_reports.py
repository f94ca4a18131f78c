import base64
import html
import http.server
import json
import os
import re
import shutil
import subprocess
import threading
from pathlib import Path

import pandas as pd
import pypdf
import pytest
from conftest import NO_ENCODER

from forensic_l1 import analyse
from forensic_l1.analysis.token_table import csv_bytes
from forensic_l1.report.wording import signed

HOSTILE = ["<script>alert(1)</script>", '#panic("x") *b* _i_ @ref', "$x^2$ \\frac", "=SUM(A1)", "王小明"]


def pdf_text(folder):
    return " ".join(page.extract_text() for page in pypdf.PdfReader(folder / "report.pdf").pages)


def html_text(folder):
    body = (folder / "report.html").read_text("utf-8").split("<main>")[1].split("</main>")[0]
    return html.unescape(re.sub(r"<[^>]+>", " ", body))


def test_html_pdf_and_json_agree_on_every_number(drafted):
    result, page, printed = json.loads((drafted / "result.json").read_text()), html_text(drafted), pdf_text(drafted)
    in_html, in_pdf = (re.findall(r"[+−]?\d+\.\d+", text) for text in (page, printed))
    remaining = iter(in_pdf)
    assert all(number in remaining for number in in_html), "the PDF has every number of the HTML, in order"
    for system in result["systems"].values():
        table = " ".join(signed(value) for row in system["pairwise"].values() for value in row.values())
        assert table in " ".join(in_html)
        assert {
            signed(system["log10_lr"]),
            f"{system['performance']['cllr']:.2f}",
            *map(signed, system["log10_likelihood"].values()),
        } <= set(in_html)


def test_the_pdf_is_pdf_a_with_bookmarks_page_numbers_and_no_bitmaps(drafted):
    reader = pypdf.PdfReader(drafted / "report.pdf")
    assert b"<pdfaid:part>2" in reader.xmp_metadata.stream.get_data()
    assert "Conclusion" in [each.title for each in reader.outline if not isinstance(each, list)]
    for number, page in enumerate(reader.pages, 1):
        assert all(words in page.extract_text() for words in (f"Page {number} of", "synthetic", "DRAFT"))
        assert not page.images


def test_users_text_stays_text(recording, tmp_path):
    details = dict(zip(("reference", "analyst", "question", "notes", "opinion"), HOSTILE)) | {
        "declaration": "محمد \x07 ꦲ"
    }
    analyse(recording, tmp_path / "out", systems="vowels", details=details)
    page, printed = html_text(tmp_path / "out"), pdf_text(tmp_path / "out")
    assert all(text in page and text in printed for text in HOSTILE)
    assert "محمد" in page
    assert set("محد") <= set(printed) and "[U+A9B2]" in printed
    assert "<script" not in (tmp_path / "out" / "report.html").read_text("utf-8")
    assert (
        csv_bytes(pd.DataFrame({"word": ["=SUM(A1)", "@U", "ok"], "x": -1.5}))
        == b"word,x\n'=SUM(A1),-1.5\n'@U,-1.5\nok,-1.5\n"
    )


def test_the_html_makes_no_request_in_chromium(drafted, tmp_path):
    if not (browser := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    flags = [
        "--headless",
        "--disable-gpu",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
    ]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    asked = []

    class Server(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write((drafted / "report.html").read_bytes())

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Server) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        # The test's own server is also the proxy, so it sees whatever the page might ask for.
        flags += [f"--user-data-dir={tmp_path}", f"--proxy-server={address}", "--dump-dom", f"{address}/report.html"]
        shown = subprocess.run([browser, *flags], capture_output=True, timeout=120, check=True).stdout.decode()
        server.shutdown()
    assert "Conclusion" in shown
    assert [path for path in asked if "google" not in path] == ["/report.html"]
    assert all(link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="([^"]*)"', shown))


def test_outputs_hold_no_local_path_and_no_audio_unless_asked(drafted, recording, tmp_path):
    for name in ("case.json", "result.json", "report.json", "report.html", "tokens.csv"):
        text = (drafted / name).read_text("utf-8")
        assert not any(secret in text for secret in (str(Path.cwd()), str(drafted.parent), "data:audio"))
    analyse(recording, tmp_path / "out", h1="english", h2="spanish", systems="vowels", clips=True)
    clip = re.search(r"data:audio/wav;base64,([^\"]+)", (tmp_path / "out" / "report.html").read_text("utf-8"))
    assert base64.b64decode(clip[1]).startswith(b"RIFF")


def test_a_second_question_is_logged_and_marked(outputs, recording):
    analyse(recording, outputs, h1="english", h2="mandarin", systems=NO_ENCODER)
    assert [each["after_results"] for each in json.loads((outputs / "case.json").read_text())["log"]] == [False, True]
    assert "1 earlier result" in html_text(outputs)
