"""Weighing PocketSphinx's alignment, which is finer, against the located words, which never lose their place."""

from itertools import groupby

import numpy as np

from forensic_l1.measure.acoustics.spectra import FRAMES_PER_S
from forensic_l1.measure.alignment.belonging import Found
from forensic_l1.measure.alignment.locating import SKIP_COST
from forensic_l1.storage import Array

_AGREEMENT_FRAMES = 10
_FRAMES_PER_PHONE = 8
_OMISSION_FRAMES = 80
"""Less untranscribed speech or unspoken text than this is a hesitation or a slip, which the plain aligner absorbs."""
_GLARING_OMISSION_FRAMES = 4 * FRAMES_PER_S
_MAX_LOSS_AT_OMISSION = 25.0
_MAX_LOSS = 150.0
_MAX_MENDABLE_LOSS = 12.0
"""In nats: how much worse than the located words a stretch may fit."""
_TRIMMABLE_FRAMES = 2


def has_glaring_omission(rough: Found, phone_counts: list[int], untranscribed: Array) -> bool:
    """Whether the text so clearly differs from the speech that the plain alignment is not worth trying."""
    omitted = untranscribed.sum() + _FRAMES_PER_PHONE * (sum(phone_counts) - rough.phone_count)
    spoken = sum(word[-1][1] - word[0][0] for word in rough.words.values())
    return rough.is_clear and omitted > max(_GLARING_OMISSION_FRAMES, spoken / 4)


def went_wrong(plain: Found, rough: Found, untranscribed: Array) -> bool:
    """Whether, in some run of words where the two differ, the plain alignment fits much worse."""

    def differs(index: int) -> bool:
        if index not in rough.words:
            return True
        ours, theirs = rough.words[index], plain.words[index]
        return max(abs(ours[0][0] - theirs[0][0]), abs(ours[-1][1] - theirs[-1][1])) > _AGREEMENT_FRAMES

    for run in (list(run) for is_different, run in groupby(plain.words, differs) if is_different):
        before, after = plain.words.get(run[0] - 1), plain.words.get(run[-1] + 1)
        between = slice(before[-1][1] if before else None, after[0][0] if after else None)
        unspoken_phones = sum(len(plain.words[index]) for index in run if index not in rough.words)
        omitted = untranscribed[between].sum() + _FRAMES_PER_PHONE * unspoken_phones
        loss = sum(rough.gains.get(index, 0) - plain.gains[index] for index in run) - SKIP_COST * unspoken_phones
        if loss > (_MAX_LOSS_AT_OMISSION if omitted >= _OMISSION_FRAMES else _MAX_LOSS):
            return True
    return False


def mended(fine: Found, rough: Found) -> Found:
    """Take the located words wherever the fine ones fit much worse, changing over only where the two agree."""

    def can_change_over(index: int, following: int) -> bool:
        end = max(each.words[index][-1][1] for each in (fine, rough))
        return end - min(each.words[following][0][0] for each in (fine, rough)) <= _TRIMMABLE_FRAMES

    indices = list(fine.words)
    cuts = [place for place in range(1, len(indices)) if can_change_over(indices[place - 1], indices[place])]
    words, gains = {}, {}
    for stretch in np.split(np.array(indices, int), cuts):
        loss = sum(rough.gains[index] - fine.gains[index] for index in stretch)
        better = rough if loss > _MAX_MENDABLE_LOSS else fine
        for index in stretch.tolist():
            words[index], gains[index] = better.words[index], better.gains[index]
    return Found(words, gains, rough.lead)
