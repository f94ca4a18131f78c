"""The case file, `case.json`: what was asked, of which evidence, and what the analyst changed."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from forensic_l1.errors import InputError
from forensic_l1.evidence.verbal import Scale
from forensic_l1.inputs.files import require_file
from forensic_l1.reference.conditions import Condition
from forensic_l1.reference.store import Versioned
from forensic_l1.storage import content_key

FORMAT = 1
MAX_BYTES = 32 * 2**20

Time = Annotated[float, Field(ge=0, le=1e6)]


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S UTC")


class Evidence(Frozen):
    name: str
    sha256: str = Field(pattern="^[0-9a-f]{64}$")

    @property
    def stored_name(self) -> str:
        """Unique, and safe on every file system whatever `name` holds."""
        plain = "".join(each if each.isascii() and (each.isalnum() or each in ".-") else "_" for each in self.name)
        return f"{self.sha256[:12]}-{plain[-80:].rstrip('.')}"


class Recording(Frozen):
    audio: Evidence
    textgrid: Evidence | None = None
    transcript: Evidence | None = None
    typed_transcript: str = ""
    """If there is one, it is aligned in place of the TextGrid or the transcript file."""
    channel: int | None = Field(default=None, ge=1)
    speaker: str | None = None
    ranges_s: tuple[tuple[Time, Time], ...] = ()

    @property
    def name(self) -> str:
        return Path(self.audio.name).stem


class Correction(Frozen):
    """A change to one token. `values` holds new times, a ceiling or formants, by their column names."""

    recording: int = Field(ge=0)
    row: int = Field(ge=0)
    token: str
    values: dict[Literal["start_s", "end_s", "ceiling_hz", "f1_hz", "f2_hz", "f3_hz"], Time] = {}
    """Empty means that the token is excluded."""
    reason: str = Field(min_length=1)
    time: str = Field(default_factory=now)
    after_results: bool = False
    withdrawn: bool = False
    """Taken back after results were seen. It still counts towards the LR from before them."""

    def describe(self) -> str:
        change = ", ".join(f"{name} set to {value:g}" for name, value in self.values.items()) or "excluded"
        return f"{self.token}: {change}"


class LogEntry(Frozen):
    time: str = Field(default_factory=now)
    text: str
    after_results: bool = False


class Details(Frozen):
    reference: str = ""
    analyst: str = ""
    question: str = ""
    notes: str = ""
    opinion: str = ""
    declaration: str = ""
    """Empty means the laboratory's."""
    marking: str = ""
    """Printed at the head of every page, for samples and synthetic speech."""


class Scores(Frozen):
    """Each method's uncalibrated scores, a row per block of speech and a column per L1."""

    condition: Condition
    methods: dict[str, list[list[float]]]
    member: int | None = None
    """Set when the recording is this reference speaker's, and these are their stored held-out scores."""


class Disclosed(Frozen):
    """What stands in for audio that was not disclosed."""

    scores: Scores
    corrected: Scores | None = None


class CaseFile(Frozen):
    format: int = FORMAT
    details: Details = Details()
    recordings: tuple[Recording, ...] = Field(min_length=1)
    h1: str = ""
    h2: str = ""
    systems: tuple[str, ...] = ()
    reference: Evidence | None = None
    """`None` means the bundled reference."""
    scale: Scale | None = None
    corrections: tuple[Correction, ...] = ()
    log: tuple[LogEntry, ...] = ()
    results_seen: bool = False
    edited: bool = False
    """Whether it holds work that running a command again would not bring back."""
    disclosed: Disclosed | None = None

    def evidence(self) -> list[Evidence]:
        files = [each for one in self.recordings for each in (one.audio, one.textgrid, one.transcript)]
        return [each for each in (*files, self.reference) if each is not None]

    def logged(self, text: str, **changes: object) -> "CaseFile":
        entry = LogEntry(text=text, after_results=self.results_seen)
        return self.model_copy(update={"log": (*self.log, entry), **changes})


def _seal(content: dict[str, object]) -> str:
    return content_key(json.dumps(content | {"seal": ""}, sort_keys=True))


def case_bytes(file: CaseFile) -> bytes:
    """The seal is no signature. It only shows that someone edited the file by hand, so it is not overwritten."""
    content = file.model_dump(mode="json")
    return json.dumps(content | {"seal": _seal(content)}, indent=1).encode()


def read_case_file(path: Path) -> CaseFile:
    require_file(path, max_bytes=MAX_BYTES)
    try:
        if Versioned.model_validate_json(content := path.read_bytes()).format > FORMAT:
            raise InputError(f"{path}: a later version made this case. Upgrade Forensic L1.")
        file, stored = CaseFile.model_validate_json(content), json.loads(content)
        return file if stored.get("seal") == _seal(stored) else file.model_copy(update={"edited": True})
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the file"
        raise InputError(f"{path}: the case file is damaged ({place}: {first['msg']}). Restore a copy.") from error
