"""The case file, `case.json`: what was asked, of which evidence, and what the analyst changed."""

import json
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from forensic_l1.case.layout import DISCLOSED, RESULT
from forensic_l1.case.migration import from_format_1
from forensic_l1.errors import InputError
from forensic_l1.evidence.verbal import Scale
from forensic_l1.inputs.files import read_text
from forensic_l1.reference.conditions import Condition
from forensic_l1.reference.store import Versioned
from forensic_l1.storage import content_key

FORMAT = 2
MAX_BYTES = 32 * 2**20

Time = Annotated[float, Field(ge=0, le=1e6)]
Sha256 = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
_CHANGES = {
    "start_s": "start moved to {:.3f} s",
    "end_s": "end moved to {:.3f} s",
    "ceiling_hz": "formant ceiling set to {:.0f} Hz",
    "f1_hz": "F1 set to {:.0f} Hz",
    "f2_hz": "F2 set to {:.0f} Hz",
    "f3_hz": "F3 set to {:.0f} Hz",
}


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, extra="forbid")


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S UTC")


class Evidence(Frozen):
    name: str
    sha256: Sha256

    @property
    def stored_name(self) -> str:
        """Unique, and safe on every file system whatever `name` holds."""
        plain = "".join(each if each.isascii() and (each.isalnum() or each in ".-") else "_" for each in self.name)
        return f"{self.sha256[:12]}-{plain[-80:].rstrip('.')}"


class ReferenceFile(Evidence):
    bundled: bool = False
    """It came with the product, so the case keeps no copy."""


class SpokenTurn(Frozen):
    start_s: Time
    end_s: Time
    voice: str = Field(min_length=1)
    text: str | None = None
    """`None` until the turn is transcribed."""
    automatic: bool = False
    """Whether the text is still as the transcriber wrote it."""


class Recording(Frozen):
    audio: Evidence
    textgrid: Evidence | None = None
    transcript: Evidence | None = None
    typed_transcript: str = ""
    """If there is one, it is aligned in place of the TextGrid or the transcript file."""
    track: int | None = Field(default=None, ge=1)
    channel: int | None = Field(default=None, ge=1)
    ranges_s: tuple[tuple[Time, Time], ...] = ()
    speaker: str | None = None
    """A speaker of the TextGrid, the transcript or `turns`, or a voice that was found."""
    voice_at_s: Time | None = None
    """The questioned speaker is whoever is speaking at this time."""
    one_voice: bool = False
    """The analyst states that all the chosen speech is one person's."""
    turns: tuple[SpokenTurn, ...] = ()
    """Everyone's turns as the analyst edited them. If there are any, they stand in for all other turns and texts."""
    pronunciations: dict[str, tuple[str, ...]] = {}
    """The analyst's own, in ARPAbet."""
    automatic_words: bool = True
    generate_pronunciations: bool = True
    forced_alignment: bool = False
    """Force a text that covers the speech on all of it, as format 1 did, without first locating its words."""

    @property
    def name(self) -> str:
        return Path(self.audio.name).stem


class Anchor(Frozen):
    """Names a token, so that it is found again after the phones around it have changed."""

    audio_sha256: Sha256
    at_s: float
    """A time inside the token."""
    sound: str
    word: str


class Correction(Frozen):
    """A change to one token. `values` holds new times, a ceiling or formants, by their column names."""

    anchor: Anchor
    token: str
    values: dict[Literal["start_s", "end_s", "ceiling_hz", "f1_hz", "f2_hz", "f3_hz"], Time] = {}
    """Empty means that the token is excluded."""
    reason: str = Field(min_length=1)
    time: str = Field(default_factory=now)
    after_results: bool = False
    withdrawn: bool = False
    """Taken back after results were seen. It still counts towards the LR from before them."""

    def describe(self) -> str:
        change = ", ".join(_CHANGES[name].format(value) for name, value in self.values.items()) or "excluded"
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

    reference_sha256: Sha256
    """Only this reference's held-out scores can calibrate them."""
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
    reference: ReferenceFile
    scale: Scale | None = None
    corrections: tuple[Correction, ...] = ()
    log: tuple[LogEntry, ...] = ()
    results_seen: bool = False
    edited: bool = False
    """Whether it holds work that running a command again would not bring back."""
    disclosed: Disclosed | None = None

    def evidence(self) -> list[Evidence]:
        files = [each for one in self.recordings for each in (one.audio, one.textgrid, one.transcript)]
        own_reference = None if self.reference.bundled else self.reference
        return [each for each in (*files, own_reference) if each is not None]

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
    text = read_text(path, max_bytes=MAX_BYTES)
    return parse_case_file(text, name=str(path), disclosed_reference=_disclosed_reference(path.parent))


def parse_case_file(text: str, *, name: str, disclosed_reference: str | None = None) -> CaseFile:
    """Read a case of this or any earlier format."""
    try:
        stored_format = Versioned.model_validate_json(text).format
        if stored_format > FORMAT:
            raise InputError(f"{name}: a later version made this case. Upgrade Forensic L1.")
        content = json.loads(text)
        sealed = content.pop("seal", None) == _seal(content)
        if stored_format == 1:
            content = from_format_1(content, disclosed_reference=disclosed_reference)
        file = CaseFile.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the file"
        if first["type"] == "extra_forbidden":
            raise InputError(f"{name}: a case has no key {place!r}. Check its spelling.") from error
        raise InputError(f"{name}: the case file is damaged ({place}: {first['msg']}). Restore a copy.") from error
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{name}: the case file is damaged ({error!r}). Restore a copy.") from error
    return file if sealed else file.model_copy(update={"edited": True})


def _disclosed_reference(folder: Path) -> str | None:
    """The hash of the reference that the other side used, if the case was opened from their disclosure."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        return str(json.loads((folder / DISCLOSED / RESULT).read_bytes())["provenance"]["reference_sha256"])
    return None
