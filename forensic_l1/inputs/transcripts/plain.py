"""Plain text, with or without speakers' labels and time stamps.

Each line is first split as if it opened with a label and a stamp. The whole text then decides which of those are
real, since one line cannot tell `store: six spoons` from `suspect: six spoons`.
"""

import re
from collections import Counter
from dataclasses import dataclass, replace

from forensic_l1.errors import InputError
from forensic_l1.inputs.transcripts import labels
from forensic_l1.inputs.transcripts.stamps import CLOCK, SECONDS, TO, seconds_of, times_of
from forensic_l1.inputs.turns import Utterance, speaker_key

_DECIMAL = r"\d{1,5}\.\d{1,6}s?"
_SPAN = rf"{CLOCK}(?:{TO}{CLOCK})?"
_ENCLOSED = rf"[\[(<{{] ?(?:{_SPAN}|{SECONDS}{TO}{SECONDS}(?=\])|\d{{1,5}}\.\d{{1,3}} ?s?(?=\])) ?[\])>}}]"
_STAMP = rf"(?P<stamp>{_ENCLOSED}|{_SPAN}(?! ?(?i:[ap]\.?m\b|o'clock))|{_DECIMAL}(?:{TO}| +){_DECIMAL})"
_NAME = r"(?P<label>[^\W\d_][\w .,'’#/&-]{0,48}?(?: ?\([^\W\d][^()]{0,30}\)| ?\[[a-z ]{1,30}\](?=:))?)"
_COLON = r" ?[:：](?!//|:|(?<=\d:)\d)"
_GAP = r"[\s|–—-]{0,12}"
# Each style of line, and whether a label in that style ends in a colon.
_STYLES = [
    (re.compile(style), has_colon)
    for style, has_colon in (
        (rf"[\[(<]?{_NAME}[\])>]?{_GAP}{_STAMP} ?:(?=\s|$)", True),
        (
            rf"[\[(<]?{_NAME}[\])>]?{_COLON}\s{{0,12}}(?P<stamp>{_ENCLOSED}|{_SPAN}$|(?=\d+:\d\d:\d\d){_SPAN})",
            True,
        ),
        (rf"(?:{_STAMP}:?{_GAP})?[\[(<]?{_NAME}[\])>]?{_COLON}", True),
        (rf"\[?{_NAME}\]?{_GAP}(?<![\w:]){_STAMP}$", False),
        (rf"\[?{_NAME}\]?\s{{0,12}}(?P<stamp>{_ENCLOSED}|(?:(?<=  )|(?<=\t)){_SPAN}(?=\s))", False),
        (rf"(?:{_STAMP}{_GAP})?(?P<label>\d\d?):\s", True),
        (rf"(?:{_STAMP}{_GAP})?[\[(<]{_NAME}[\])>](?=\s|$)", False),
        (rf"(?:{_STAMP}{_GAP})?(?P<label>(?i:speaker)_\d\d?)\s", False),
        (rf"(?:{_STAMP}{_GAP})?(?P<label>[QA])\d{{0,3}}(?:[.)]\s|\t|  )", False),
        (rf"(?:{_STAMP}{_GAP})?{_NAME}(?<![.,])(?:$|\t| [-–—] )", False),
        (rf"{_STAMP}(?::?[\s|–—-]+|$|(?<=[\])]))", False),
    )
]
# The programs f4 and easytranscript end each paragraph with the time at which it ends.
_CLOSING_STAMP = r"#(\d\d:\d\d:\d\d)-(\d)#$"
_SOUNDS = r"(?i)music|laugh|applau|noise|inaudible|unintelligible|cough|sigh|silence|pause|crosstalk|blank|unclear"
_FOOTER = (
    r"(?i)transcribed by https?://\S+|.{1,60} (?:started|stopped) transcription|end of (?:transcript|recording)\.?"
)
_MAX_TITLE_WORDS = 25
_MAX_OVERLAP_S = 10
_LATEST_START_S = 4 * 3600


@dataclass(frozen=True)
class Line:
    whole: str
    text: str
    label: str = ""
    stamp: str = ""
    has_colon: bool = False

    @property
    def key(self) -> str:
        return speaker_key(self.label)


def parse(text: str, name: str) -> list[Utterance]:
    written = [line.strip() for line in text.split("\n") if line.strip()]
    lines = split_lines(_without_line_numbers(written))
    if not any(line.label or line.stamp or re.search(_CLOSING_STAMP, line.text) for line in lines):
        return [Utterance(text)]
    utterances = _utterances(_without_heading(lines, name))
    return _on_the_recordings_clock([each for each in utterances if each.text], name)


def split_lines(written: list[str]) -> list[Line]:
    """Split off the labels and stamps that the lines, taken together, show to be real."""
    lines = [_split(line) for line in written]
    if any(line.label == "Q1" for line in lines):
        lines = [replace(line, label=re.sub(r"^([QA])\d+$", r"\1", line.label)) for line in lines]
    lines = [_as_answer(line, following) for line, following in zip(lines, [*lines[1:], None])]
    speakers = _speakers(lines)
    lines = [line if not line.label or line.key in speakers else _unlabelled(line, bool(speakers)) for line in lines]
    # A bare "10:05" may open a sentence, unless stamps are this text's habit.
    is_stamped = sum(bool(line.stamp) for line in lines) >= max(2, len(lines) / 3)
    return [line if is_stamped or not _may_be_a_time_of_day(line) else Line(line.whole, line.whole) for line in lines]


def _split(whole: str) -> Line:
    line = re.sub(r"^(?:>>|[-•] )\s*|\*\*", "", whole)
    for style, has_colon in _STYLES:
        if match := style.match(line):
            label = labels.without_aside(match.groupdict().get("label", "").strip(" ,-"))
            may_be_more = has_colon and (labels.is_field(label) or labels.is_short_name(label))
            if not label or labels.could_be_label(label) or may_be_more:
                return Line(whole, line[match.end() :].strip(), label, match["stamp"] or "", has_colon)
    return Line(whole, whole)


def _as_answer(line: Line, following: Line | None) -> Line:
    """In `Suspect: 10:30`, the time is what was said, unless the words follow below."""
    is_only_a_time = line.has_colon and line.stamp[:1].isdigit() and line.whole.endswith(line.stamp) and not line.text
    return (
        replace(line, text=line.stamp, stamp="") if is_only_a_time and (not following or following.has_colon) else line
    )


def _unlabelled(line: Line, is_dialogue: bool) -> Line:
    if is_dialogue and line.has_colon and labels.is_field(line.label) and labels.is_name(line.label[0]):
        return Line(line.whole, "")
    match = _STYLES[-1][0].match(line.whole)
    if not match:
        return Line(line.whole, line.whole)
    return Line(line.whole, line.whole[match.end() :].strip(), stamp=match["stamp"])


def _may_be_a_time_of_day(line: Line) -> bool:
    return bool(line.text and not line.label and re.fullmatch(rf"\d+[:.]\d+(?:(?:{TO}| +)\d+[:.]\d+)?", line.stamp))


def _speakers(lines: list[Line]) -> set[str]:
    """The keys of the labels that name speakers."""
    with_colons = [line for line in lines if line.has_colon and not labels.is_field(line.label)]
    speakers = _with_colons([line for line in with_colons if labels.could_be_label(line.label)], lines)
    # A missed label gives one person's words to another, so a doubtful one counts once the text is a dialogue.
    uses = Counter(line.key for line in with_colons)
    recurs = any(count > 1 for count in uses.values())
    if speakers or (recurs and len(uses) > 1 and len(with_colons) > len(lines) / 2):
        doubtful = [line for line in with_colons if not labels.could_be_label(line.label)]
        speakers |= {line.key for line in doubtful if uses[line.key] > 1 or " " in line.label or line.label.isdecimal()}
    return speakers | _without_colons(lines)


def _with_colons(candidates: list[Line], lines: list[Line]) -> set[str]:
    uses = Counter(line.key for line in candidates)
    is_every_line = len(candidates) == len(lines) > 1
    certain = {
        line.key
        for line in candidates
        if is_every_line
        or line.stamp
        or uses[line.key] > 1
        or (labels.is_role(line.label) and (line is lines[0] or not line.label.islower()))
        or (labels.is_name(line.label) and line is lines[0])
    }
    likely = {line.key for line in candidates if labels.is_name(line.label) or labels.is_role(line.label)}
    return certain | likely if certain or len(likely) > 1 else set()


def _without_colons(lines: list[Line]) -> set[str]:
    """With no colon, `Ann` could be a whole answer, so labels must come often, and never two together."""
    candidates = [
        line
        for line, following in zip(lines, [*lines[1:], None])
        if line.label
        and not line.has_colon
        and (line.text or (following and not following.stamp and not following.has_colon))
        and (labels.is_name(line.label) or _is_bare_role(line.label))
        and not labels.is_field(line.label)
        and not re.search(_SOUNDS, line.label)
    ]
    uses = Counter(line.key for line in candidates)
    roles = {line.key for line in candidates if _is_bare_role(line.label)}
    stamped = _stamped(candidates, lines) & set(uses)
    found = roles | stamped | {key for key, count in uses.items() if count > 1}
    is_numbered = any(re.search(r"(?i)speaker[ _]?\d", key) for key in found)
    has_colons = sum(line.has_colon for line in lines) > sum(uses[key] for key in found)
    if has_colons or not (stamped or is_numbered or len(found) > 1):
        return set()
    return found if stamped or roles or sum(uses[key] for key in found) >= len(lines) / 5 else set()


def _is_bare_role(label: str) -> bool:
    words = label.split()
    is_phrase = len(words) > 2 or (words[0].lower() in ("the", "a", "an") and not label.isupper())
    ends_as_a_label = labels.is_role(words[-1]) or not words[-1].islower()
    return labels.is_role(label) and ends_as_a_label and not is_phrase


def _stamped(candidates: list[Line], lines: list[Line]) -> set[str]:
    """Names that come with a stamp: on their line, or between a stamp above and the words below."""
    beside = [line for line in candidates if line.stamp]
    alone = [index for index, line in enumerate(lines) if line.stamp and not line.text and not line.label]
    below = [lines[index + 1] for index in alone if index + 1 < len(lines)]
    if below and all(line.label and not line.text for line in below):
        return {line.key for line in below}
    return {line.key for line in beside if len(beside) > 1 or line is lines[0] or labels.is_role(line.label)}


def _without_line_numbers(written: list[str]) -> list[str]:
    """Legal transcripts number every line, and researchers every turn."""
    bare = [re.sub(r"^\d{1,5}[.)]?(?:\s+|$)", "", line) for line in written]
    is_numbered = sum(a != b for a, b in zip(written, bare)) > max(1, len(written) / 2)
    bare = [line for line in bare if line]
    return bare if is_numbered and any(line.label for line in split_lines(bare)) else written


def _without_heading(lines: list[Line], name: str) -> list[Line]:
    """Drop the title, and lines such as `Interviewer: DC Smith` that introduce a speaker."""
    speakers = {line.key for line in lines if line.label}
    if not speakers:
        first = next((index for index, line in enumerate(lines) if line.stamp), 0)
        return lines[first:] if _word_count(lines[:first]) <= _MAX_TITLE_WORDS < _word_count(lines) else lines
    uses = Counter(line.key for line in lines)
    first = 0
    while first < len(lines) - 1 and (not lines[first].label or _introduces(lines[first], uses)):
        first += 1
    if len(speakers) == 1 and _word_count(lines[:first]) > _MAX_TITLE_WORDS:
        raise InputError(
            f"{name}: the text before the first {lines[first].label!r} has no speaker. Start every turn with its "
            "speaker's label, or remove the labels."
        )
    stamp_above = first > 0 and lines[first - 1].stamp and not lines[first - 1].text
    return lines[first - 1 if stamp_above else first :]


def _introduces(line: Line, uses: Counter[str]) -> bool:
    names_a_speaker = bool(line.text) and uses[speaker_key(line.text)] > 0
    is_only_a_name = labels.is_name(line.text) and labels.could_be_label(line.text) and len(line.text.split()) > 1
    is_unused = uses[line.key] == 1 and max(uses[key] for key in uses if key) > 1
    return not line.stamp and (names_a_speaker or (is_only_a_name and is_unused))


def _word_count(lines: list[Line]) -> int:
    return sum(len(line.text.split()) for line in lines)


def _utterances(lines: list[Line]) -> list[Utterance]:
    """A label or a stamp opens an utterance, and other lines continue it."""
    opened: list[tuple[Utterance, list[str]]] = [(Utterance(""), [])]
    for line in _one_turn_a_line(lines):
        current, texts = opened[-1]
        if line.label or line.stamp:
            # A stamp on a line of its own goes with the label above or below it.
            inherited = (None, None) if texts else (current.start_s, current.end_s)
            times = times_of(line.stamp) if line.stamp else inherited
            opened.append((Utterance("", line.label or current.speaker, *times), []))
        text = re.sub(rf"(?<!\S){_ENCLOSED}|{_CLOSING_STAMP}", "", line.text).strip()
        if text and not re.fullmatch(_FOOTER, text):
            opened[-1][1].append(text)
        if closing := re.search(_CLOSING_STAMP, line.text):
            end_s = seconds_of(f"{closing[1]}.{closing[2]}")
            current, texts = opened.pop()
            opened.append((replace(current, start_s=current.start_s or 0.0, end_s=end_s), texts))
            opened.append((Utterance("", current.speaker, end_s), []))
    return [replace(utterance, text=" ".join(texts)) for utterance, texts in opened]


def _one_turn_a_line(lines: list[Line]) -> list[Line]:
    """Split `Q: Where? A: At home.` at each speaker's label that follows the end of a sentence."""
    speakers = {line.key for line in lines if line.label}
    found = []
    for line in lines:
        pieces = (
            re.split(r"(?<=[.?!…]) +([^\W\d_][\w'’-]{0,20}(?: \w{1,20})?): ", line.text) if speakers else [line.text]
        )
        found.append(replace(line, text=pieces[0]))
        for label, text in zip(pieces[1::2], pieces[2::2]):
            if speaker_key(label) in speakers or (labels.is_role(label) and labels.is_name(label)):
                found.append(Line(line.whole, text, label))
            else:
                found[-1] = replace(found[-1], text=f"{found[-1].text} {label}: {text}")
    return found


def _on_the_recordings_clock(utterances: list[Utterance], name: str) -> list[Utterance]:
    starts = [(each.start_s, each) for each in utterances if each.start_s is not None]
    if starts and starts[0][0] > _LATEST_START_S:
        # These are times of day, which say nothing of the place in the recording.
        return [Utterance(each.text, each.speaker) for each in utterances]
    for (earlier_s, _), (start_s, each) in zip(starts, starts[1:]):
        if each.end_s is None and start_s < earlier_s - _MAX_OVERLAP_S:
            raise InputError(
                f"{name}: the time stamps go back from {earlier_s:g} s to {start_s:g} s at {each.text[:40]!r}. "
                "Correct the stamp, or give each recording its own transcript."
            )
    return utterances
