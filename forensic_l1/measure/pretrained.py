"""Pretrained models: fetched once from Hugging Face or copied from a folder, and pinned by hash."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from forensic_l1.parallel import Progress


@dataclass(frozen=True)
class Model:
    name: str
    """On Hugging Face."""
    title: str
    """What messages call it, such as "the encoder's model"."""
    sha256: str
    download_mb: int
    find: Callable[[], Path | None]
    """The installed copy, if there is one."""
    download: Callable[[Callable[[float], None]], Path]
    """Fetch and install it, reporting the share done. Raises `InputError` if it cannot be had."""
    install: Callable[[Path], Path]
    """Install it from a folder. Raises `InputError` if the folder does not hold it."""
    preload: Callable[[Path, int], object] | None = None
    """Start loading the installed copy for this many threads, while other work goes on."""

    def get(self, progress: Progress) -> Path:
        return self.find() or self.download(partial(progress, f"Fetching {self.title} ({self.download_mb} MB, once)"))
