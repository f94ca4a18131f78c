"""A corpus: its speakers, their files, and which side of each split they are on."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from forensic_l1.errors import InputError
from forensic_l1.evidence.propositions import OTHER
from forensic_l1.inputs.audio import SUFFIXES
from forensic_l1.inputs.speaker_table import find_speaker_table, read_speaker_table, select_speakers
from forensic_l1.storage import content_key

FOLDS = 5
MIN_SPEAKERS = 10
MAX_SPEAKERS = 20_000
_BACKGROUND_SPEAKERS = 40


def recordings_in(folder: Path) -> list[Path]:
    """List the recordings in a folder and its subfolders, leaving out hidden files."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in SUFFIXES and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )


def find_recordings(folder: Path) -> list[Path]:
    """The recordings to work on. Copies that cases keep as their evidence are not new recordings."""
    if not folder.is_dir():
        raise InputError(f"{folder}: there is no such folder. Check the name.")
    files = [
        each
        for each in recordings_in(folder)
        if each.parent == folder or not (each.parent.parent / "case.json").exists()
    ]
    if not files:
        raise InputError(f"{folder}: the folder holds no recordings. Check the name.")
    return files


def read_corpus(
    folders: Sequence[Path], *, where: Sequence[str] = (), min_speakers: int = MIN_SPEAKERS
) -> pd.DataFrame:
    """The speaker table, with `files` and `fold`. `l1` is `other` for L1s with too few speakers.

    Folds are dealt before `where` applies, so a selection reuses the whole corpus's cached passes.
    """
    table = pd.concat([_read_folder(folder) for folder in folders], ignore_index=True).fillna("")
    if len(table) > MAX_SPEAKERS:
        raise InputError(f"The corpus has more than the limit of {MAX_SPEAKERS:,} speakers. Use part of it.")
    twice = table.speaker[table.speaker.str.casefold().duplicated()]
    if len(twice):
        raise InputError(f"Speaker {twice.iloc[0]} is in two folders. Put all their recordings in one.")
    table = table.sort_values("speaker", key=lambda names: names.map(content_key), ignore_index=True)
    table["fold"] = table.groupby(_classes(table.l1, min_speakers)).cumcount() % FOLDS
    table = select_speakers(table, where)
    return table.assign(language=table.l1, l1=_classes(table.l1, min_speakers)).reset_index(drop=True)


def _classes(l1: pd.Series, min_speakers: int) -> pd.Series:
    return l1.where(l1.map(l1.value_counts()) >= min_speakers, OTHER)


def _read_folder(folder: Path) -> pd.DataFrame:
    table = read_speaker_table(find_speaker_table(folder))
    files: dict[str, list[Path]] = {name.casefold(): [] for name in table.speaker}
    for path in recordings_in(folder):
        owners = (path.relative_to(folder).parts[0], path.stem, path.stem.rpartition("_")[0])
        owner = next((each.casefold() for each in owners if each.casefold() in files), None)
        if owner is not None:
            files[owner].append(path)
    return table.assign(files=list(files.values()))


def choose_background(table: pd.DataFrame) -> pd.Series:
    """Mark the speakers who fit the label-free models and are never scored, from the largest classes."""
    chosen = pd.Series(False, table.index)
    for _ in range(min(_BACKGROUND_SPEAKERS, max(4, len(table) // 12))):
        left = table[~chosen]
        chosen[left.index[left.l1 == left.l1.value_counts().idxmax()][-1]] = True
    return chosen
