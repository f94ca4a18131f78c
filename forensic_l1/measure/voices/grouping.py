"""Grouping snippets by voice: too many groups at first, then merged until each pair is two people.

Two kinds of evidence are weighed throughout: the embeddings, and whether the segmentation heard one voice or
two where snippets share a window. tools/tune_voices.py fits the weights.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.cluster import hierarchy
from scipy.special import softmax

from forensic_l1.measure.voices.embedding import unit
from forensic_l1.measure.voices.snippets import Snippets
from forensic_l1.storage import Array, resource

WHITENING = ("voices", "whitening.npy")
SNIPPET_WEIGHTS = np.array([15.57, 3.96, 1.46])
PAIR_WEIGHTS = np.array([-19.61, 0.62, -16.75, 16.75])
VOICE_WEIGHTS = np.array([0.56, 4.27, 0.05])
SECOND_VOICE_LOG_ODDS = 1.25
"""Set so that under 1% of single voices are split."""
EXPECTED_VOICE_LOG_ODDS = -3.0
"""Enough when a second voice is known to be there: nearly all those in tuning reach it."""
MORE_VOICES_LOG_ODDS = 1.0
SURE_CHANCE = 0.9
MIN_VOICE_S = (0.5, 20.0)
_MIN_VOICE_SHARE = 0.03
"""A voice has this share of the speech, kept within `MIN_VOICE_S`."""
_MAX_COUNTED_S = 45.0
_MAX_GROUPS = 6
_FIRST_GROUP_S = 4.0
_MAX_LINKED = 2000
_ROUNDS = 3
_MAX_LOG_RATIO = 6
_SCRAP_LOG_ODDS = 10
"""A group with less speech than a word is merged first."""
_MAX_OVERLAP_SHARE = 0.1


def whitened(snippets: Snippets) -> Snippets:
    """Play down the directions in which one person's embeddings vary within a recording."""
    return replace(snippets, points=unit(snippets.points @ np.load(resource(*WHITENING))))


def snippet_evidence(snippets: Snippets, members: Array) -> Array:
    """Snippet by group by kind of evidence that it belongs there. `members` is snippet by group."""
    seconds = snippets.seconds[:, None]
    weighted = members * seconds
    sums = weighted.T @ snippets.points
    # A snippet is compared with the rest of its group, or it would hold itself there.
    products = snippets.points @ sums.T
    squares = (sums**2).sum(axis=1) - 2 * weighted * products + weighted**2
    cosines = (products - weighted) / np.sqrt(np.maximum(squares, 1e-6))
    together, alike = snippets.together @ members, snippets.alike @ members
    agreement = (2 * alike - together) / (together + 1)
    # A short snippet says little, and a group with little else in it is a poor guide to its voice.
    length = seconds / (seconds + 0.5)
    emptiness = 1 / (weighted.sum(axis=0) - weighted + 1)
    return np.stack([length * cosines, length * emptiness, agreement], axis=2)


def pair_evidence(snippets: Snippets, members: Array) -> Array:
    """Group by group by kind of evidence that they are two people."""
    weighted = members * snippets.seconds[:, None]
    seconds, sums = weighted.sum(axis=0), weighted.T @ snippets.points
    cosines = unit(sums) @ unit(sums).T
    together, alike = (weighted.T @ (links @ members) for links in (snippets.together, snippets.alike))
    together, alike = together + together.T, alike + alike.T
    heard_as_two = np.log((together - alike + 1) / (alike + 5)).clip(-_MAX_LOG_RATIO, _MAX_LOG_RATIO)
    # The embeddings of a little speech lie far apart by chance.
    # So do those of a small part of much speech, which was grouped for being unlike the rest.
    counted_s = seconds * min(1, _MAX_COUNTED_S / seconds.sum())
    shortness = (np.minimum.outer(counted_s, counted_s) + 1) ** -0.5
    return np.stack([cosines, heard_as_two, shortness, np.ones_like(cosines)], axis=2)


def chances_of(snippets: Snippets, members: Array) -> Array:
    """Each snippet's chance of belonging to each group."""
    return softmax(snippet_evidence(snippets, members) @ SNIPPET_WEIGHTS, axis=1)


def _members(labels: Array) -> Array:
    return (labels[:, None] == np.unique(labels)).astype(float)


def _first_groups(snippets: Snippets) -> Array:
    count = int(np.clip(snippets.seconds.sum() / _FIRST_GROUP_S, 3, _MAX_GROUPS))
    steadied = unit(snippets.points * snippets.seconds[:, None] + snippets.alike @ snippets.points / 8)
    longest = steadied[np.argsort(-snippets.seconds, kind="stable")[:_MAX_LINKED]]
    labels = hierarchy.fcluster(hierarchy.ward(longest), count, "maxclust")
    return _members((steadied @ unit(_members(labels).T @ longest).T).argmax(axis=1))


def _settled(snippets: Snippets, members: Array) -> Array:
    for _ in range(_ROUNDS):
        members = (members + chances_of(snippets, members)) / 2
    return _members(members.argmax(axis=1))


def mergers(snippets: Snippets) -> Iterator[tuple[Array, float]]:
    """Ever fewer groups, each time with the log odds that the closest two are two people."""
    members = _first_groups(snippets) if len(snippets.spans) > 1 else np.ones((1, 1))
    while (members := _settled(snippets, members)).shape[1] > 1:
        log_odds = pair_evidence(snippets, members) @ PAIR_WEIGHTS
        log_odds[:, snippets.seconds @ members < MIN_VOICE_S[0]] -= _SCRAP_LOG_ODDS
        np.fill_diagonal(log_odds, np.inf)
        yield members, log_odds.min()
        kept, merged = np.unravel_index(log_odds.argmin(), log_odds.shape)
        labels = members.argmax(axis=1)
        members = _members(np.where(labels == merged, kept, labels))
    yield members, np.inf


def voice_evidence(snippets: Snippets, log_odds: float) -> Array:
    """The kinds of evidence that there is a second voice, given the log odds that the last two groups differ."""
    overlap_share = min(snippets.overlap_s / snippets.seconds.sum(), _MAX_OVERLAP_SHARE)
    return np.array([log_odds, np.sqrt(overlap_share), 1])


def _voices(snippets: Snippets, several: bool) -> Array:
    def are_people(members: Array, log_odds: float) -> bool:
        if members.shape[1] != 2:
            return log_odds > MORE_VOICES_LOG_ODDS
        noticed = voice_evidence(snippets, log_odds) @ VOICE_WEIGHTS > SECOND_VOICE_LOG_ODDS
        return noticed or (several and log_odds > EXPECTED_VOICE_LOG_ODDS)

    return next(members for members, log_odds in mergers(snippets) if are_people(members, log_odds))


def owners_of(snippets: Snippets, *, several: bool = False) -> Array:
    """Each snippet's voice, or -1 if it is unsure. A group that is too small to be a voice is unsure."""
    members = _voices(snippets, several)
    chances = chances_of(snippets, members) * members
    # A voice keeps its likeliest snippet, however unsure. If it vanished, its speech would pass for the other's.
    sure = (chances >= np.minimum(SURE_CHANCE, chances.max(axis=0))) & (members > 0)
    sizes_s = snippets.seconds @ members
    enough_s = np.clip(_MIN_VOICE_SHARE * sizes_s.sum(), *MIN_VOICE_S)
    sure &= sizes_s >= min(enough_s, sizes_s.max())
    return np.where(sure.any(axis=1), sure.argmax(axis=1), -1)
