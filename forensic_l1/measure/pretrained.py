"""Pretrained models: fetched once from Hugging Face or copied from a folder, and pinned by hash."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from forensic_l1.errors import InputError
from forensic_l1.parallel import Progress, no_progress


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


class Runtime:
    """What one job's stages share: progress, a limit on threads, and the models, each got when first needed."""

    def __init__(self, *, threads: int = 0, progress: Progress = no_progress) -> None:
        self.threads = threads
        """For each pretrained model; 0 uses every core."""
        self.progress = progress
        self._paths: dict[Model, Path | None] = {}

    def model(self, model: Model) -> Path | None:
        """`None` if it is not installed and cannot be fetched."""
        if model not in self._paths:
            try:
                self._paths[model] = model.get(self.progress)
            except InputError:
                self._paths[model] = None
        return self._paths[model]

    @property
    def models_used(self) -> tuple[Model, ...]:
        return tuple(model for model, path in self._paths.items() if path)

    def reporting(self, stage: str) -> Callable[[float], None]:
        return partial(self.progress, stage)
