"""Where the product's own folders are."""

import os
from importlib import resources
from pathlib import Path

import platformdirs

_STAGES = ("survey", "tracks", "aligned", "tokens", "encoder", "speech", "voices", "heard")


def resource(*parts: str) -> Path:
    return Path(str(resources.files("forensic_l1.resources").joinpath(*parts)))


def cache_folder() -> Path:
    return Path(os.environ.get("FORENSIC_L1_CACHE") or platformdirs.user_cache_path("forensic-l1", False))


def cache_stages() -> list[Path]:
    """The cache's own subfolders. The user may have pointed it at a folder that holds other things."""
    return [path for stage in _STAGES if (path := cache_folder() / stage).is_dir()]


def models_folder() -> Path:
    default = platformdirs.user_data_path("forensic-l1", False) / "models"
    return Path(os.environ.get("FORENSIC_L1_MODELS") or default)


def config_folder() -> Path:
    return Path(os.environ.get("FORENSIC_L1_CONFIG") or platformdirs.user_config_path("forensic-l1", False))
