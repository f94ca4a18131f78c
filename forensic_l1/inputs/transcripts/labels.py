"""Telling a speaker's label from prose that happens to come before a colon."""

import re

_MAX_WORDS = 5
_ROLES = frozenset(
    "speaker spk spkr sp voice interviewer interviewee int iv ie respondent participant informant subject moderator "
    "researcher officer constable sergeant sgt inspector detective det dc ds pc police agent investigator suspect "
    "witness victim defendant accused complainant applicant claimant appellant seeker caseworker interpreter "
    "translator solicitor lawyer counsel attorney prosecutor judge court caller operator dispatcher handler customer "
    "doctor patient teacher student host guest male female man woman unknown unidentified q question answer".split()
)
_PROSE = frozenset(
    "i i'm i'll i've you he she it it's we they me him her us them my your his our their this that that's these those "
    "there there's here here's what who when where why how which is are was were be been am have has had do does did "
    "said says say told asked replied wrote thought and but or so because if then to for with from like follows "
    "yes yeah no okay ok right well oh um uh hmm mm hello hi thanks thank please sorry sure listen look remember "
    "firstly secondly thirdly finally example note warning ps nb about around until before after since".split()
)
# Prose too, except within a role: "Second officer", "Man at door".
_PROSE_WITHOUT_A_ROLE = frozenset("first second third at by in on".split())
_FIELDS = frozenset(
    "date time place location venue duration length title topic re case ref reference exhibit file filename "
    "recording tape audio transcript transcription transcriber transcribed page present persons people participants "
    "speakers attendees name dob address language languages keywords summary interview note notes start end".split()
)
_PARTICLES = frozenset("de del der di da van von al el bin binti la le of".split())


def _words(label: str) -> list[str]:
    return re.findall(r"[^\W\d_]+(?:['-][^\W\d_]+)*", label.replace("’", "'"))


def could_be_label(label: str) -> bool:
    """A few words that do not read as the start of a sentence. `I` and `HE` may be initials, and `He` a surname."""
    words = _words(label)
    if len(words) == 1 and len(words[0]) <= 2 and words[0].isupper():
        return True
    lowered = [word.lower() for word in words]
    prose = _PROSE if is_role(label) else _PROSE | _PROSE_WITHOUT_A_ROLE
    is_surname = len(words) > 1 and all(word.istitle() for word in words) and lowered[0] not in prose
    return 0 < len(words) <= _MAX_WORDS and (is_surname or not prose.intersection(lowered))


def is_short_name(label: str) -> bool:
    """Whether it may name a speaker although it reads as prose or a number, as `He Wei`, `Me` and `2` do."""
    return label.isdecimal() or (is_name(label) and len(_words(label)) <= 3)


def without_aside(label: str) -> str:
    """`Suspect (laughing)` is the suspect, but `Suspect (through interpreter)` is another voice."""
    return label if re.search("(?i)interpret|translat", label) else re.sub(r" ?(?:\([a-z].*\)|\[.*\])$", "", label)


def is_role(label: str) -> bool:
    """Whether it says what the speaker is, as `Police officer`, `SPEAKER_00` and `S1` do."""
    return bool(_ROLES.intersection(_words(label.lower().replace("-", " "))) or re.fullmatch(r"[AQ]|[A-Z]\d\d?", label))


def is_name(label: str) -> bool:
    """Whether it is capitalised like `O'Brien` or `Ana de Souza`. Scripts with no capitals pass."""
    words = [word for word in _words(label) if word not in _PARTICLES]
    return bool(words) and not any(word[0].islower() for word in words)


def is_field(label: str) -> bool:
    """Whether it heads a fact about the recording, as `Date of interview` does."""
    words = _words(label.lower())
    if is_role(label) and "of" not in words:
        return words[-1] in ("name", "date", "time", "number")
    return bool(words) and words[0] in _FIELDS
