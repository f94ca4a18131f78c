"""Building a reference into a file that may already hold one."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from forensic_l1.building.build import Recipe, build_reference
from forensic_l1.building.corpus import read_corpus, recordings_in
from forensic_l1.errors import InputError
from forensic_l1.parallel import Progress, no_progress
from forensic_l1.reference.store import Reference, bundled_path
from forensic_l1.workflows.claims import Source, claim_file, source_of


def corpus_source(command: str, folders: Sequence[Path]) -> Source:
    return source_of(command, (file for folder in folders for file in recordings_in(folder)), folders)


def build(
    folders: Sequence[Path], out: Path, recipe: Recipe, progress: Progress = no_progress, *, force: bool = False
) -> None:
    speakers = set(read_corpus(folders, min_speakers=recipe.min_speakers).speaker)
    named = replace(recipe, name=recipe.name or out.stem)

    def build_at(path: Path) -> None:
        path.unlink()
        build_reference(folders, path, named, progress)

    if not force and out.resolve() == bundled_path().resolve():
        raise InputError(f"{out}: this is the bundled reference. Choose another name, or replace it with --force.")
    source = corpus_source("reference build", folders)
    with claim_file(out, source, force=force, recognise=partial(_is_reference_of, speakers)) as write:
        write(build_at)


def _is_reference_of(speakers: set[str], path: Path) -> bool:
    """Its seal shows that it is unchanged. A corpus may have lost a few speakers since."""
    try:
        members = Reference(path).meta.speakers
    except InputError:
        return False
    return sum(each.name in speakers for each in members) > len(members) / 2
