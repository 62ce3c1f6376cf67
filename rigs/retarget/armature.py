"""A rig's bones with the skin that each moves, and the bodies that they could make."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import FloatArray, IntArray
from ..skeleton import Skeleton

_NO_SKIN = np.empty((0, 3))


@dataclass(frozen=True, eq=False)
class Armature:
    """Everything is at rest, and in the skeleton's space.

    Attributes:
        tails: Where each bone is drawn to. Importers often make these up.
        skin: The vertices that belong to each bone, shape (vertices, 3).
    """

    skeleton: Skeleton
    tails: FloatArray
    skin: tuple[FloatArray, ...]

    @staticmethod
    def bare(skeleton: Skeleton) -> "Armature":
        return Armature(skeleton, skeleton.rest_positions, (_NO_SKIN,) * len(skeleton))

    def without_skin(self) -> "Armature":
        return replace(self, skin=(_NO_SKIN,) * len(self.skin))

    @cached_property
    def own_skin(self) -> IntArray:
        """How many vertices each bone has."""
        return np.array([len(points) for points in self.skin])

    @cached_property
    def moved_skin(self) -> IntArray:
        """How many vertices each bone has, with those of the bones below it."""
        counts = self.own_skin.copy()
        for joint in range(len(counts) - 1, 0, -1):
            counts[self.skeleton.parents[joint]] += counts[joint]
        return counts

    @cached_property
    def centres(self) -> FloatArray:
        """The middle of each bone's skin, or of the bone itself if it has none."""
        middles = (self.skeleton.rest_positions + self.tails) / 2
        for joint in np.flatnonzero(self.own_skin):
            middles[joint] = (self.skin[joint].min(axis=0) + self.skin[joint].max(axis=0)) / 2
        return middles

    def rehung(self, parents: Mapping[int, int]) -> "Armature":
        """Only the root and these bones, each in its place but under the parent that is given."""
        order = [0]
        for joint in order:
            order += [child for child, parent in parents.items() if parent == joint]
        above = [order.index(parents[joint]) for joint in order[1:]]
        at = self.skeleton.rest_positions[order]
        names = tuple(self.skeleton.names[joint] for joint in order)
        skeleton = Skeleton(names, (-1, *above), np.vstack([at[0], at[1:] - at[above]]))
        return Armature(skeleton, self.tails[order], tuple(self.skin[joint] for joint in order))

    def distances(self, points: FloatArray, start: float = 0.0) -> FloatArray:
        """From each point to each bone, shape (points, bones).

        Args:
            start: How much of each bone, from its head, does not count.
        """
        heads = self.skeleton.rest_positions
        spans = 2 * (self.centres - heads)
        offsets = points[:, None] - heads
        along = np.sum(offsets * spans, axis=-1) / np.maximum(np.sum(spans**2, axis=-1), 1e-20)
        return np.linalg.norm(offsets - np.clip(along, start, 1)[..., None] * spans, axis=-1)


def skinned_part(armature: Armature, needed: Collection[int]) -> Armature:
    """Without the bones that move no skin, such as controls that were exported as bones."""
    return armature.rehung(_parents_of(armature, _bearers(armature, needed)))


def joined_up(armature: Armature, needed: Collection[int]) -> Armature | None:
    """The skinned part, with each loose piece hung from the bone that it starts at.

    A rig that was held together by constraints falls into such pieces when it is exported.
    None for one that is in one piece.
    """
    skeleton, bearers = armature.skeleton, _bearers(armature, needed)
    at = skeleton.rest_positions
    # A root at the origin is no part of a body, even if stray vertices are weighted to it.
    bearers -= {joint for joint in bearers if not at[joint].any()}
    if not bearers:
        return None
    parents = _parents_of(armature, bearers)
    strays = _strays(armature, sorted(bearers))
    pieces: dict[int, list[int]] = {}
    for joint in list(parents):
        if above := [j for j in skeleton.path(joint) if j in bearers]:
            pieces.setdefault(max([above[0], *strays.intersection(above)]), []).append(joint)
        else:
            del parents[joint]
    if len(pieces) < 2:
        return None

    trunk = _trunk_piece(armature, pieces)
    parents[trunk], loose = 0, [top for top in pieces if top != trunk]
    # A piece goes on from the far end of another. Their near ends meet too, as two collars' do.
    gaps = armature.distances(at[loose], start=0.5)
    gaps[:, pieces[trunk]] = armature.distances(at[loose])[:, pieces[trunk]]
    joined = [joint for joint in pieces[trunk] if joint in bearers]
    for _ in loose:
        row, column = divmod(int(gaps[:, joined].argmin()), len(joined))
        parents[loose[row]], gaps[row] = joined[column], np.inf
        joined += [joint for joint in pieces[loose[row]] if joint in bearers]
    return armature.rehung(parents)


def _bearers(armature: Armature, needed: Collection[int]) -> set[int]:
    """The bones that have skin. With no skin at all, any might."""
    if not armature.moved_skin[0]:
        return set(range(1, len(armature.skeleton)))
    return {*np.flatnonzero(armature.own_skin).tolist(), *needed} - {0}


def _parents_of(armature: Armature, bearers: set[int]) -> dict[int, int]:
    """For the bearers, the bones above them, and those that mark where the last ones end."""
    skeleton = armature.skeleton
    above = {joint for bearer in bearers for joint in skeleton.path(bearer)[:-1]}
    last = bearers - above
    return {
        joint: skeleton.parents[joint]
        for joint in range(1, len(skeleton))
        if joint in above or last.intersection(skeleton.path(joint))
    }


def _strays(armature: Armature, bearers: list[int]) -> set[int]:
    """Those that start far from their parent and right at the end of some other branch."""
    skeleton, at = armature.skeleton, armature.skeleton.rest_positions
    above = {joint for bearer in bearers for joint in skeleton.path(bearer)[:-1]}
    last = [joint for joint in bearers if joint not in above]
    size, parents = np.ptp(at, axis=0).max(), np.array(skeleton.parents)[bearers]
    from_parent = armature.distances(at[bearers])[np.arange(len(bearers)), parents]
    from_ends = armature.distances(at[bearers], start=0.5)[:, last]
    from_ends[np.equal.outer(bearers, last)] = np.inf
    is_stray = (from_parent > 0.15 * size) & (from_ends < 0.02 * size).any(axis=1)
    return {joint for joint, strays in zip(bearers, is_stray, strict=True) if strays}


def _trunk_piece(armature: Armature, pieces: Mapping[int, list[int]]) -> int:
    """The largest that is not one of a pair, as limbs are."""
    at, centres = armature.skeleton.rest_positions, armature.centres
    sizes = {
        top: float(np.linalg.norm(centres[joints] - at[top], axis=-1).max())
        for top, joints in pieces.items()
    }

    def is_single(top: int) -> bool:
        alike = (other for other in pieces if len(pieces[other]) == len(pieces[top]))
        return sum(abs(sizes[other] - sizes[top]) <= 0.05 * sizes[top] for other in alike) == 1

    return max(pieces, key=lambda top: (is_single(top), sizes[top]))
