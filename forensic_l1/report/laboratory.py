"""What a laboratory sets once: its name, logo, declaration and verbal scale."""

import base64
import io
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from forensic_l1.errors import InputError
from forensic_l1.evidence.verbal import Scale
from forensic_l1.inputs.files import require_file
from forensic_l1.storage import config_folder, write_atomically

_MAX_LOGO_BYTES = 10 * 2**20
_LOGO_PIXELS = (900, 300)


class Laboratory(BaseModel, frozen=True):
    name: str = ""
    logo: str = Field(default="", pattern="^[A-Za-z0-9+/=]*$")
    """A PNG file in base 64."""
    declaration: str = ""
    scale: Scale | None = None


def _path() -> Path:
    return config_folder() / "laboratory.json"


def load_laboratory() -> Laboratory:
    try:
        return Laboratory.model_validate_json(_path().read_bytes()) if _path().exists() else Laboratory()
    except ValidationError as error:
        raise InputError(
            f"{_path()}: the laboratory's settings are damaged. Delete the file and set them again."
        ) from error


def save_laboratory(laboratory: Laboratory) -> None:
    write_atomically(_path(), laboratory.model_dump_json(indent=1))


def read_logo(path: Path) -> str:
    """Redraw a picture as a small PNG, which also drops its metadata."""
    from PIL import Image

    require_file(path, max_bytes=_MAX_LOGO_BYTES)
    try:
        with Image.open(path, formats=("PNG", "JPEG")) as source:
            image = source.convert("RGBA")
    except (OSError, Image.DecompressionBombError) as error:
        raise InputError(f"{path.name}: the logo must be a PNG or JPEG picture of ordinary size.") from error
    image.thumbnail(_LOGO_PIXELS)
    image.info.clear()
    image.save(buffer := io.BytesIO(), "PNG")
    return base64.b64encode(buffer.getvalue()).decode()
