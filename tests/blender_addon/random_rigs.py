"""Characters of each family with random proportions, rest poses, extra bones and skin.

Run this file to count how their bones are mapped: ``random_rigs.py FIRST_SEED STOP_SEED``.
"""

import sys
from collections import Counter

import numpy as np
from families import FAMILIES, PLAIN, POINTS, rows_of

from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl
from bodydouble.rigs.errors import InputError
from bodydouble.rigs.retarget.armature import Armature
from bodydouble.rigs.retarget.find_bones import find_body
from bodydouble.rigs.skeleton import Skeleton

TABLES = [PLAIN, *FAMILIES.values()]
_ARM = ("biceps", "elbow", "cuff", "wrist", "knuckle", "finger")
_FOOT = ("heel", "ball", "tip", "ball2", "tip2")
_TRUNK = ("pelvis", "seat", "waist", "ribs", "chest", "neck", "collar", "blade", "shoulder")


def _points(rng):
    """From a toddler in big shoes to a lanky adult, in a T, an A or with the arms down."""
    base = {name: np.array(point, float) for name, point in POINTS.items()}
    at = dict(base)

    def factor(most):
        return most ** rng.uniform(-1, 1)

    def hang(names, anchor, scale, turn=None):
        for name in names:
            offset = scale * (base[name] - base[anchor])
            at[name] = at[anchor] + (offset if turn is None else turn @ offset)

    leg, arm, foot, trunk, wide = (factor(most) for most in (1.7, 1.5, 1.6, 1.25, 1.4))
    at["ankle"] = base["ankle"] * (factor(1.4), 1, foot)
    hang(_FOOT, "ankle", foot)
    hang(("calf", "knee"), "ankle", leg * factor(1.15))
    hang(("thigh", "hip", "pole"), "knee", leg * factor(1.15))
    lift = at["hip"][2] - base["hip"][2] * trunk
    for name in (*_TRUNK, "low"):
        at[name] = base[name] * (wide, 1, trunk) + (0, 0, lift)
    hang(("throat", "head"), "neck", factor(2))
    hang(("crown",), "head", 1.4 * factor(1.8))
    turn = rot.about("Y", np.radians(rng.uniform(-34, 40)))
    hang(_ARM[:2], "shoulder", arm * factor(1.15), turn)
    hang(_ARM[2:4], "elbow", arm * factor(1.15), turn)
    hang(_ARM[4:], "wrist", 1.1 * factor(1.6), turn)
    hang([f"hair{n}" for n in range(5)], "head", factor(1.3))
    hang([f"skirt{n}" for n in range(5)], "pelvis", min(leg, 1))
    return at


def _extras(rng, at, right):
    """Lines of a table for some of fingers, a face, a tail and so on. It adds their points."""
    lines = []

    def chain(name, joint, start, step, count, skinned="+"):
        parent = right.get(joint) or right[f"left_{joint}"].replace(*sides)
        for n in range(count):
            key = name.strip("@.")
            at[f"{key}{n}"], at[f"{key}{n + 1}"] = start + n * step, start + (n + 1) * step
            lines.append(f"{name}{n} {parent} {key}{n} {key}{n + 1} {skinned}")
            parent = f"{name}{n}"

    hand, skull = at["knuckle"] - at["wrist"], at["crown"] - at["head"]
    x, y, z = np.eye(3)
    sides = ("L", "@", 1) if right["left_wrist"][0] == "L" else (".L", ".@")
    wanted = rng.random(8) < 0.3
    for digit in range(rng.choice([1, 2, 5]) * wanted[0]):
        start = at["knuckle"] + 0.02 * (digit - 2) * y
        chain(f"@.digit{'abcde'[digit]}", "wrist", start, hand / 3, 3)
    if wanted[1]:
        chain("@.eye", "head", at["head"] + 0.4 * skull + 0.03 * x - 0.08 * y, -0.02 * y, 1)
        chain("jaw", "head", at["head"] - 0.02 * y, -0.08 * y, 1)
    if wanted[2]:
        chain("tail", "pelvis", at["seat"] + 0.08 * y, 0.12 * y - 0.05 * z, 5)
    if wanted[3]:
        chain("@.breast", "spine3", at["chest"] + 0.07 * x - 0.06 * y, -0.06 * y, 1)
    if wanted[4]:
        chain("@.ear", "head", at["head"] + 0.8 * skull + 0.06 * x, 0.02 * x + 0.07 * z, 3)
    if wanted[5]:
        chain("top", "head", at["crown"], 0.05 * z, 1, "-")
    if wanted[6]:
        chain("hat", "head", at["head"] + 0.9 * skull, rng.uniform(0.1, 0.3) * z, 1)
    if wanted[7]:
        chain("@.grip", "wrist", at["knuckle"] - 0.02 * z, -0.1 * y, 1, rng.choice(["+", "-"]))
    return "\n" + "\n".join(lines)


def random_rig(seed):
    """The armature as the add-on reads it, and its right bone map. Odd seeds have no names."""
    rng, table = np.random.default_rng(seed), TABLES[seed // 2 % len(TABLES)]
    at, girth = _points(rng), rng.uniform(0.02, 0.07)
    right = {row[5]: row[0] for row in rows_of(table) if row[5]}
    rows = list(rows_of(table + _extras(rng, at, right)))
    index = {row[0]: n for n, row in enumerate(rows, start=1)}
    names = [f"Bone.{n:03}" if seed % 2 else name for name, n in index.items()]
    parents = [index.get(row[1], 0) for row in rows]
    ends = [[at[point] * (x, 1, 1) for point, x in row[2:4]] for row in rows]
    skin = [_box(*pair, girth)[: 8 * row[4]] for pair, row in zip(ends, rows, strict=True)]
    heads, tails = np.array([np.zeros((2, 3)), *ends]).swapaxes(0, 1)
    skeleton = Skeleton(("", *names), (-1, *parents), heads - heads[[0, *parents]])
    armature = Armature(skeleton, tails, (np.empty((0, 3)), *skin))
    return armature, {joint: names[index[name] - 1] for joint, name in right.items()}


def _box(head, tail, girth):
    _, u, v = np.linalg.svd([tail - head])[2] * min(girth, np.linalg.norm(tail - head) / 2)
    return np.array([end + a * u + b * v for end in (head, tail) for a in (-1, 1) for b in (-1, 1)])


def outcome(seed):
    """Whether it is mapped right or wrong, asked about or refused, and the joints that differ."""
    armature, right = random_rig(seed)
    try:
        found = find_body(armature, {})
    except InputError as error:
        return "refused", str(error)
    names = [joint and found.armature.skeleton.names[joint] for joint in found.joints]
    pairs = zip(smpl.NAMES, names, strict=True)
    wrong = {joint: (name, right.get(joint)) for joint, name in pairs if name != right.get(joint)}
    if found.questions:
        return "asked", (found.questions[0].text, wrong)
    return "wrong" if wrong else "right", wrong


if __name__ == "__main__":
    outcomes = {seed: outcome(seed) for seed in range(*map(int, sys.argv[1:]))}
    for seed, (kind, detail) in outcomes.items():
        if kind != "right":
            print(seed, kind, detail)
    print(dict(Counter(kind for kind, _ in outcomes.values())))
