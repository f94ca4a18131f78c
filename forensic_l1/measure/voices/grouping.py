"""Grouping snippets by voice: too many groups at first, then merged until each pair is two people.

Two kinds of evidence are weighed throughout: the embeddings, and whether the segmentation heard one voice or
two where snippets share a window. tools/tune_voices.py fits the weights.
"""

from collections.abc import Iterator

import numpy as np
from scipy.cluster import hierarchy
from scipy.special import softmax

from forensic_l1.measure.voices.embedding import unit
from forensic_l1.measure.voices.snippets import Snippets
from forensic_l1.storage import Array

SNIPPET_WEIGHTS = np.array([11.58, 1.29, -0.13])
PAIR_WEIGHTS = np.array([-8.75, -2.35, 4.86, 4.89, 0.19, -4.46, 1.61])
TWO_PEOPLE_LOG_ODDS = 1.5
_MAX_GROUPS = 12
_FIRST_GROUP_S = 4.0
_MAX_LINKED = 2000
_ROUNDS = 3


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
    sizes = np.log(weighted.sum(axis=0) - weighted + 0.5)
    return np.stack([cosines * seconds / (seconds + 0.5), agreement, sizes], axis=2)


def pair_evidence(snippets: Snippets, members: Array) -> Array:
    """Group by group by kind of evidence that they are two people."""
    weighted = members * snippets.seconds[:, None]
    seconds, sums = weighted.sum(axis=0), weighted.T @ snippets.points
    cosines = unit(sums) @ unit(sums).T
    mean_cosines = sums @ sums.T / np.outer(seconds, seconds)
    together, alike = (weighted.T @ (links @ members) for links in (snippets.together, snippets.alike))
    together, alike = together + together.T, alike + alike.T
    shortness = np.minimum.outer(seconds, seconds) ** -0.5
    heard_as_two, heard_as_one = (together - alike) / (together + 10), alike / (together + 10)
    overall = np.full_like(cosines, np.average(np.linalg.norm(sums, axis=1) / seconds, weights=seconds))
    kinds = [cosines, mean_cosines, overall, heard_as_two, heard_as_one, shortness, np.ones_like(cosines)]
    return np.stack(kinds, axis=2)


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
        np.fill_diagonal(log_odds, np.inf)
        yield members, log_odds.min()
        kept, merged = np.unravel_index(log_odds.argmin(), log_odds.shape)
        labels = members.argmax(axis=1)
        members = _members(np.where(labels == merged, kept, labels))
    yield members, np.inf


def group(snippets: Snippets) -> Array:
    """Each snippet's chance of being each voice's."""
    members = next(members for members, log_odds in mergers(snippets) if log_odds > TWO_PEOPLE_LOG_ODDS)
    return chances_of(snippets, members)
