"""Time each feature through the command line, Python and the window, beside new-fave.

Usage: python benchmarks/speed.py [--new-fave PATH/TO/fave-extract] [--skip-hour]
Peak memory is that of the largest process, and is measured on Linux and macOS only.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
import soxr
from common import DATA, print_table, require_data

from forensic_l1.inputs.audio import RATE_HZ, read_audio
from forensic_l1.inputs.textgrids import read_textgrid, write_textgrid

ASK = ("--h1", "english", "--h2", "french")
PYTHON = """
import sys, time, forensic_l1
for _ in range(2):
    start = time.perf_counter()
    eval("forensic_l1." + sys.argv[1], globals(), {"path": sys.argv[2], "out": sys.argv[3]})
print(time.perf_counter() - start)
"""


def timed(*command: object) -> tuple[float, str]:
    start = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        memory = ""
        if hasattr(os, "wait4"):
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            memory = f"{usage.ru_maxrss / (1e9 if sys.platform == 'darwin' else 2**20):.2f} GB"
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, str(command))
    return time.perf_counter() - start, memory


def slowed(source: Path, factor: float) -> tuple[np.ndarray, pd.DataFrame]:
    """A copy at another speed, which no reference has heard."""
    samples, tokens = read_audio(source).samples, read_textgrid(source.with_suffix(".TextGrid")).tokens
    samples = soxr.resample(samples, RATE_HZ, RATE_HZ * factor)
    return samples, tokens.assign(start_s=tokens.start_s * factor, end_s=tokens.end_s * factor)


def write(path: Path, samples: np.ndarray, tokens: pd.DataFrame) -> Path:
    soundfile.write(path, samples, RATE_HZ)
    write_textgrid(path.with_suffix(".TextGrid"), tokens, duration_s=len(samples) / RATE_HZ)
    return path


def make_inputs(root: Path) -> tuple[Path, Path]:
    """Ten recordings stretched to 30 s, and an hour of them end to end."""
    (root / "ten").mkdir()
    sources = [
        each for each in sorted((DATA / "archive-other").glob("*.ogg")) if 26 < soundfile.info(each).duration < 28
    ]
    parts = [slowed(each, 30 / soundfile.info(each).duration) for each in sources[:10]]
    paths = [write(root / "ten" / f"speaker{number}.wav", *part) for number, part in enumerate(parts)]
    tables = [
        tokens.assign(
            start_s=tokens.start_s + 30 * turn,
            end_s=tokens.end_s + 30 * turn,
            word_index=tokens.word_index + 100 * turn,
        )
        for turn, (_, tokens) in enumerate(parts * 12)
    ]
    hour = np.concatenate([np.resize(samples, 30 * RATE_HZ) for samples, _ in parts * 12])
    # Faint noise makes every repeat different, so that no cache helps.
    hour += 1e-4 * np.random.default_rng(0).standard_normal(len(hour), np.float32)
    return paths[0], write(root / "hour.wav", hour, pd.concat(tables))


def rows(root: Path, new_fave: str | None, hour_too: bool) -> Iterator[tuple[str, ...]]:
    # A child starts with its parent's peak memory, so the large inputs are made in another process.
    with ProcessPoolExecutor(1) as maker:
        short, hour = maker.submit(make_inputs, root).result()
    product, ten = (sys.executable, "-m", "forensic_l1"), short.parent
    os.environ["FORENSIC_L1_PASSPHRASE"] = "benchmark"
    peer_s = None
    if new_fave:
        peer_s, memory = timed(new_fave, "corpus", ten, "--destination", root / "fave")
        yield "new-fave", "measure ten 30 s recordings", f"{peer_s:.1f} s", memory
    (root / "text.txt").write_text((DATA / "stella.txt").read_text())
    jobs = {
        "--help": ("--help",),
        "measure, the same ten": ("measure", ten, "--out", root / "ten.csv"),
        "batch --no-report, the same ten": ("batch", ten, "--out", root / "batch", "--no-report"),
        "analyse 30 s, both reports": ("analyse", short, "--out", root / "short", *ASK),
        "analyse 30 s from a transcript": (
            "analyse",
            short,
            "--transcript",
            root / "text.txt",
            "--out",
            root / "text",
            *ASK,
        ),
        "align 30 s": ("align", short, "--transcript", root / "text.txt", "--out", root / "a.TextGrid"),
        "key create": ("key", "create", "--name", "Benchmark", "--out", root / "k.p12"),
        "sign: typeset and sign both reports": ("sign", root / "short", "--key", root / "k.p12"),
        "verify": ("verify", root / "short", "--trust", root / "k.pem"),
        "reproduce": ("reproduce", root / "short"),
    }
    if hour_too:
        jobs["analyse one hour, both reports"] = ("analyse", hour, "--one-voice", "--out", root / "hour", *ASK)
    for title, arguments in jobs.items():
        seconds, memory = timed(*product, *arguments)
        ratio = f" ({peer_s / seconds:.1f} times as fast)" if peer_s and "same ten" in title else ""
        yield "command", title, f"{seconds:.2f} s{ratio}", memory
    for call in (
        "measure_phones(path)",
        "analyse(path, h1='english', h2='french')",
        "analyse(path, out, h1='english', h2='french')",
    ):
        said = subprocess.run(
            [sys.executable, "-c", PYTHON, call, short, root / "python"], capture_output=True, check=True
        )
        yield (
            "Python",
            f"{call.partition(', h1')[0].rstrip(')')}), 30 s, second call",
            f"{float(said.stdout):.2f} s",
            "",
        )
    script = [sys.executable, Path(__file__).with_name("window.py"), short, str(time.time())]
    for line in subprocess.run(script, capture_output=True, text=True, check=True).stdout.splitlines():
        title, _, figure = line.partition("=")
        yield "window", f"30 s: {title}", figure, ""


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--new-fave", default=shutil.which("fave-extract"))
    parser.add_argument("--skip-hour", action="store_true")
    options = parser.parse_args()
    require_data()
    with tempfile.TemporaryDirectory() as folder:
        print_table(
            ("Through", "Job", "Time", "Peak memory"), rows(Path(folder), options.new_fave, not options.skip_hour)
        )
