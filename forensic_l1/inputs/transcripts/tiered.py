"""ELAN files and TextGrids as transcripts: a tier of text for each speaker."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from forensic_l1.errors import InputError
from forensic_l1.inputs.alignment import Interval
from forensic_l1.inputs.files import read_text
from forensic_l1.inputs.textgrids import read_tiers
from forensic_l1.inputs.tiers import NO_TEXT, Tier, joined, speaker_and_role
from forensic_l1.inputs.transcripts.subtitles import by_labels
from forensic_l1.inputs.turns import Utterance, speaker_key

MAX_ELAN_BYTES = 32 * 2**20
_PREFERRED_ROLES = ("turns", "text", "unknown", "words")


def read_textgrid(path: Path, name: str) -> list[Utterance]:
    # With no phones in it, a tier named "segments" holds stretches of text.
    tiers = [
        replace(tier, role="text") if any(" " in each.label for each in tier.spoken) and tier.role == "phones" else tier
        for tier in read_tiers(path, name)
    ]
    return _utterances(tiers)


def read_elan(path: Path, name: str) -> list[Utterance]:
    import pympi

    if "<!DOCTYPE" in read_text(path, max_bytes=MAX_ELAN_BYTES):
        raise InputError(f"{name}: an ELAN file has no DOCTYPE, and this one does. Save it again from ELAN.")
    try:
        document = pympi.Elan.Eaf(str(path), suppress_version_warning=True)
        tiers = [_elan_tier(document, tier_name, number) for number, tier_name in enumerate(document.tiers, 1)]
    except Exception as error:  # pympi raises Exception itself.
        raise InputError(f"{name}: the file is damaged or is not an ELAN file. Save it again from ELAN.") from error
    return _utterances(tiers)


def _elan_tier(document: Any, name: str, number: int) -> Tier:
    aligned, referring, attributes, _ = document.tiers[name]
    speaker, role = speaker_and_role(name)
    if parent := attributes.get("PARENT_REF"):
        # A dependent tier is its parent's speaker's, and is speech only if its name says so.
        speaker = document.tiers[parent][2].get("PARTICIPANT") or speaker_and_role(parent)[0]
        role = "notes" if role == "unknown" else role
    slots = [(start, end, text) for start, end, text, _ in aligned.values()]
    for reference, text, *_ in referring.values():
        slots.append((*_slots_of(document, reference), text))
    # ELAN counts from where the recording was synchronised to start.
    media = sorted(document.media_descriptors, key=lambda each: not each.get("MIME_TYPE", "").startswith("audio"))
    origin_ms = int(media[0].get("TIME_ORIGIN", 0)) if media else 0
    intervals = []
    start_ms, texts = None, []
    for start, end, text in slots:
        # The subdivisions of an annotation may have no times but its own.
        start_ms = document.timeslots[start] if start_ms is None else start_ms
        texts.append(" ".join((text or "").split()))
        if start_ms is not None and (end_ms := document.timeslots[end]) is not None:
            intervals.append(
                Interval((origin_ms + start_ms) / 1000, (origin_ms + end_ms) / 1000, " ".join(texts).strip())
            )
            start_ms, texts = None, []
    return Tier(number, name, attributes.get("PARTICIPANT", "").strip() or speaker, role, intervals)


def _slots_of(document: Any, annotation: str) -> tuple[str, str]:
    aligned, referring, *_ = document.tiers[document.annotations[annotation]]
    return aligned[annotation][:2] if annotation in aligned else _slots_of(document, referring[annotation][0])


def _utterances(tiers: list[Tier]) -> list[Utterance]:
    chosen = _speech_tiers(tiers)
    uses = Counter(speaker_key(tier.speaker) for tier in chosen)
    names = Counter(tier.name for tier in chosen)
    utterances = []
    for tier in chosen:
        speaker = tier.speaker
        if uses[speaker_key(speaker)] > 1 or (not speaker and len(chosen) > 1):
            speaker = tier.name if names[tier.name] == 1 else f"{speaker} tier {tier.number}".strip()
        for start_s, end_s, label in joined(tier.spoken) if tier.role == "words" else tier.spoken:
            utterances.append(Utterance("" if label == NO_TEXT else label, speaker, start_s, end_s))
    utterances.sort(key=lambda each: each.start_s or 0.0)
    if len(chosen) == 1:
        # A single tier may hold everyone's turns, each with its label.
        labelled = by_labels([((each.start_s, each.end_s), each.label) for each in chosen[0].spoken])
        return labelled if any(each.speaker for each in labelled) else utterances
    return utterances


def _speech_tiers(tiers: list[Tier]) -> list[Tier]:
    """For each speaker, the tiers that best give their speech: whole utterances before single words."""
    by_speaker: dict[str, list[Tier]] = {}
    for tier in tiers:
        if tier.role in _PREFERRED_ROLES and tier.spoken:
            by_speaker.setdefault(speaker_key(tier.speaker), []).append(tier)
    chosen = []
    for own in by_speaker.values():
        worded = [tier for tier in own if any(each.label != NO_TEXT for each in tier.spoken)] or own
        best = min((tier.role for tier in worded), key=_PREFERRED_ROLES.index)
        chosen += [tier for tier in worded if tier.role == best]
    return chosen
