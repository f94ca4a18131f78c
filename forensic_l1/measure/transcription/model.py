"""Getting the transcriber's model: once from Hugging Face, or from a folder. Its source files are pinned by hash."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from forensic_l1.errors import InputError
from forensic_l1.measure.pretrained import Model

NAME = "openai/whisper-small"
REVISION = "973afd24965f72e36ca33b3055d56a652f456b4d"
WEIGHTS = "model.safetensors"
SOURCES = {
    "generation_config.json": "71565b8ef50d0bf7a1193ed4bbed195b94e70c18894d81bba2f1233dcec3ab53",
    "tokenizer.json": "27fc476bfe7f17299480be2273fc0608e4d5a99aba2ab5dec5374b4482d1a566",
    WEIGHTS: "1d7734884874f1a1513ed9aa760a4f8e97aaa02fd6d93a3a85d27b2ae9ca596b",
}
"""The SHA-256 of each file that the model is made from."""
_DOWNLOAD_MB = 970
_FOLDER = "whisper-small-int8"
_MADE = ("model.bin", "config.json", "vocabulary.json")
_CHECKSUMS = "checksums.txt"
"""Of the files as they were made. They vary with CTranslate2's version, so they cannot be pinned."""
_BLOCK_BYTES = 2**20
_TIMEOUT_S = 60


def _home() -> Path:
    from forensic_l1.storage import models_folder

    return models_folder() / _FOLDER


def find() -> Path | None:
    return _home() if all((_home() / name).is_file() for name in (*_MADE, _CHECKSUMS)) else None


def verify(folder: Path) -> None:
    """A damaged weight would load without complaint, and give wrong words."""
    with suppress(OSError):
        if (folder / _CHECKSUMS).read_bytes() == _checksums(folder):
            return
    raise InputError(f"{folder}: the transcriber's model is damaged. Delete this folder and fetch the model again.")


def _checksums(folder: Path) -> bytes:
    from forensic_l1.storage import sha256

    return "".join(f"{sha256(folder / name)}  {name}\n" for name in _MADE).encode()


def install(folder: Path) -> Path:
    """Make the model from the hub's files, in `folder` or its `whisper-small`, for a machine that is offline."""
    nested = folder / "whisper-small"
    source = nested if nested.is_dir() else folder
    if missing := [name for name in SOURCES if not (source / name).is_file()]:
        raise InputError(f"{source}: the folder has no {', '.join(missing)} of {NAME}. Copy them from Hugging Face.")
    if wrong := _altered(source):
        raise InputError(f"{wrong[0]}: this is not the file that {NAME} publishes. Copy it again from Hugging Face.")
    with _only_installer():
        return _keep(source)


def download(progress: Callable[[float], None] = lambda _: None) -> Path:
    """Fetch the hub's files, carrying on from any earlier attempt, and keep only the model that is made of them."""
    parts = _home().with_name(f".{_FOLDER}-download")
    with _only_installer():
        if found := find():
            return found
        parts.mkdir(exist_ok=True)
        for name in SOURCES:
            for _ in _fetch(parts / name):
                progress(min(sum(each.stat().st_size for each in parts.iterdir()) / (_DOWNLOAD_MB * 1e6), 1))
        if wrong := _altered(parts):
            for path in wrong:
                path.unlink()
            raise InputError(f"The download of {NAME} was damaged ({wrong[0].name}). Try again.")
        return _keep(parts)


@contextmanager
def _only_installer() -> Iterator[None]:
    from filelock import FileLock

    _home().parent.mkdir(parents=True, exist_ok=True)
    with FileLock(_home().with_name(f".{_FOLDER}.lock")):
        yield


def _fetch(path: Path) -> Iterator[None]:
    """Add what `path` lacks of the hub's file, yielding after each block.

    The hub's own client is used for the address alone: it neither resumes nor keeps quiet about the machine.
    """
    from http import HTTPStatus
    from http.client import HTTPException, IncompleteRead
    from urllib.error import HTTPError
    from urllib.request import Request, urlopen

    from huggingface_hub import constants, hf_hub_url

    with path.open("ab") as file:
        request = Request(hf_hub_url(NAME, path.name, revision=REVISION), headers={"Range": f"bytes={file.tell()}-"})
        try:
            if constants.HF_HUB_OFFLINE:
                raise ConnectionError("HF_HUB_OFFLINE is set")
            with urlopen(request, timeout=_TIMEOUT_S) as response:
                if response.status != HTTPStatus.PARTIAL_CONTENT:
                    file.truncate(0)
                while block := response.read(_BLOCK_BYTES):
                    file.write(block)
                    yield
                if response.length:
                    raise IncompleteRead(b"", response.length)
        except (OSError, HTTPException) as error:
            if isinstance(error, HTTPError) and error.code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                return
            raise InputError(
                f"The transcriber's model could not be fetched from Hugging Face ({error}). Try again, and the "
                "download will carry on. Without a network, copy it from a folder: forensic-l1 model install FOLDER."
            ) from error


def _altered(folder: Path) -> list[Path]:
    from forensic_l1.storage import sha256

    return [folder / name for name, digest in SOURCES.items() if sha256(folder / name) != digest]


def _keep(source: Path) -> Path:
    """The model's folder appears whole or not at all. Any download is then of no more use."""
    from forensic_l1.measure.transcription.convert import convert

    scratch = _home().with_name(f".{_FOLDER}-partial")
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir()
    try:
        convert(source, scratch)
        (scratch / _CHECKSUMS).write_bytes(_checksums(scratch))
        shutil.rmtree(_home(), ignore_errors=True)
        scratch.rename(_home())
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    shutil.rmtree(_home().with_name(f".{_FOLDER}-download"), ignore_errors=True)
    return _home()


MODEL = Model(NAME, "the transcriber's model", SOURCES[WEIGHTS], _DOWNLOAD_MB, find, download, install)
