"""Print how the train split's people climb stairs, for `backend/footing/climbing.py`.

python tools/measure_climbing.py pack.npz
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from bodydouble.backend.footing.climbing import arm_swing
from bodydouble.backend.training.corpus.pack import RECORDED, load_pack
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl
from bodydouble.rigs.arrays import FloatArray, runs
from bodydouble.rigs.contacts import speeds
from bodydouble.rigs.motion import Motion

_CAPTIONS = ("stairs", "3 steps", "uneven", "walk up and", "walk down")
# For a step and the one before it: the least and the most that they rise. And its least length.
_KINDS = {"up": (0.1, 0.26, 0.15), "down": (-0.26, -0.1, 0.15), "level": (-0.03, 0.03, 0.35)}


def steps(motion: Motion) -> Iterator[tuple[str, dict[str, FloatArray | float]]]:
    """Each step's kind and measures."""
    soles, ahead = smpl.sole_positions(motion), rot.forward(motion.headings)
    still, trunk = (
        speeds(soles, motion.fps).min(-1) < 0.3,
        motion.positions[:, smpl.NECK] - motion.root,
    )
    leans = np.degrees(np.arctan2((trunk * ahead).sum(axis=1), trunk[:, 2]))
    bows = np.degrees(np.arcsin(motion.world_rotations[:, smpl.HEAD, 2, 1]))
    arms = np.degrees(arm_swing(motion))
    stances = sorted((a, b, side) for side in (0, 1) for a, b in runs(still[:, side]) if b - a >= 6)
    heights = [np.median(soles[a:b, side, :, 2].min(-1)) for a, b, side in stances]
    places = [np.median(soles[a:b, side, 1], axis=0) for a, b, side in stances]
    for at in range(2, len(stances)):
        (_, lifts, own), (last, leaves, other), (lands, _, side) = stances[at - 2 : at + 1]
        if not (own == side != other and 8 <= lands - last <= 36):
            continue
        rises, length = (
            np.diff(heights[at - 2 : at + 1]),
            (places[at] - places[at - 1]) @ ahead[lands],
        )
        swing = motion.sample(np.linspace(lifts - 1, lands, 9))
        moved = smpl.sole_positions(swing)[:, side, 1] - soles[lifts - 1, side, 1]
        measures = {
            "frames": lands - last,
            "riser": rises[1],
            "length": length,
            "lean": leans[last:lands].mean(),
            "head": bows[last:lands].mean(),
            "arms": np.ptp(arms[lifts:lands]),
            "pelvis at contact": motion.root[lands, 2] - min(heights[at - 1 : at + 1]),
            "pelvis in mid-stance": motion.root[(last + leaves) // 2, 2] - heights[at - 1],
            "travel": moved[:, :2] @ moved[-1, :2] / (moved[-1, :2] @ moved[-1, :2]),
            "rise": moved[:, 2] / moved[-1, 2],
            "pitch": np.degrees(np.arcsin(swing.world_rotations[:, smpl.ANKLES[side], 2, 1])),
        }
        for kind, (least, most, shortest) in _KINDS.items():
            if least < rises.min() and rises.max() < most and length > shortest:
                yield kind, measures


def main() -> None:
    found = defaultdict(list)
    for clip in load_pack(Path(sys.argv[1]), (RECORDED["train"],)).clips:
        walks = any(words in clip.caption for words in _CAPTIONS) and "hop" not in clip.caption
        if walks and np.ptp(smpl.sole_positions(clip.motion)[..., 2].min(axis=(1, 2))) > 0.3:
            for kind, measures in steps(clip.motion):
                found[kind].append(measures)
    for kind, own in found.items():
        print(f"{kind}: {len(own)} steps")
        for name in own[0]:
            print(f"  {name}: {np.median([each[name] for each in own], axis=0).round(2)}")


if __name__ == "__main__":
    main()
