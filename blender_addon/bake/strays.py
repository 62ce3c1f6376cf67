"""How far a rig's joints stray when its controls' curves change, for many frames at once."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from bpy.types import Object, PoseBone

from ...bridge.parts import REGIONS
from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import BoolArray, FloatArray, IntArray, unit
from ...rigs.ik import HINGES
from ...rigs.retarget.joint_map import carrier
from ...rigs.retarget.transfer import LIMBS
from ..blender.pose import Channel, rotation_name
from ..blender.units import in_metres
from ..rigging.binding import Binding, quaternions_of
from ..rigging.controls import Control, Pole, parts_of
from ..rigging.mechanism import Mechanism, compose

# Controls get their keys in these groups, in this order.
GROUPS = ("hips", "left_leg", "right_leg", "spine", "head", "left_arm", "right_arm")
# In metres: how far a planted foot may stray.
PLANTED = 0.0027
# For the default character: how far from a bone its turn is judged, and from a toe.
_LEVER, _TOE_LEVER = 0.06, 0.025
# The share of the squared tolerance that a group leaves to each later one that moves a joint too.
_ROOM = 0.5

Values = Mapping[Channel, FloatArray]
_Worlds = Callable[[str], FloatArray]


@dataclass(frozen=True, eq=False)
class _Probe:
    """Some points of the body.

    Attributes:
        points: Gives them from the bones' world matrices and own locations, shape (frames, n, 3).
        foot: The side of the foot that they are on, if any.
    """

    bones: frozenset[str]
    region: str
    points: Callable[[_Worlds, _Worlds], FloatArray]
    foot: int | None = None


class Strays:
    """The rig's parenting, constraints and IK, worked out without Blender's evaluation.

    Args:
        values: What each channel plays, shape (frames, components). The object's bone is "".
        planted: Shape (frames, feet).

    Attributes:
        worlds: The bones' world matrices with the values that are settled.
    """

    def __init__(
        self, rig: Object, binding: Binding, values: Values, planted: BoolArray, tolerance: float
    ) -> None:
        self._rig, self._bones, self._planted = rig, binding.layout.bones, planted
        self._values, self._tolerance = dict(values), tolerance
        self._outer = in_metres(rig.matrix_world) @ np.linalg.inv(np.array(rig.matrix_basis))
        # Each bone, with all that move it. The layout has those first.
        self._movers = {"": frozenset([""])}
        self._sources: dict[str, tuple[str, ...]] = {"": ("",)}
        for name, bone in self._bones.items():
            sources = self._sources[name] = (bone.parent, *(link.target for link in bone.links))
            self._movers[name] = frozenset([name]).union(*(self._movers[s] for s in sources))
        found = binding.layout.controls
        limbs = [control for control in found.controls if control.limb is not None]
        self._probes = [
            _on_control(binding, each) for each in found.controls if each.swivel is None
        ]
        self._probes += [_on_middle(binding, control) for control in limbs]
        tweaks = {squash.tweak for squash in found.squashes}
        self._probes += [
            _on_control(binding, each, name)
            for name, each in found.helpers.items()
            if name in binding.layout.written.keys() - tweaks
        ]
        self._above = [frozenset().union(*(self._movers[b] for b in p.bones)) for p in self._probes]
        # A foot in FK stays planted most easily if its leg's keys share the hips' frames.
        pairs = zip(self._probes, self._above, strict=True)
        self._on_hips = {
            p.region for p, above in pairs if p.foot is not None and found.travel in above
        }
        self._bases: dict[str, FloatArray] = {}
        self.worlds: dict[str, FloatArray] = {}
        self.settle(values, self._movers)
        self._exact = [
            p.points(self.worlds.__getitem__, self._own(self._bases)) for p in self._probes
        ]

    def group_of(self, bone: str) -> str | None:
        """One of `GROUPS`, or None for a bone that does not move the body."""
        moved = {
            p.region for p, above in zip(self._probes, self._above, strict=True) if bone in above
        }
        if moved & self._on_hips:
            return "hips"
        if len(moved) > 1:
            return "hips" if moved & {"hips", "left_leg", "right_leg"} else "spine"
        return next(iter(moved), None)

    def feet_of(self, bones: set[str]) -> list[int]:
        """The sides of the feet that these bones carry."""
        pairs = zip(self._probes, self._above, strict=True)
        return sorted({p.foot for p, above in pairs if p.foot is not None and bones & above})

    def judge(
        self, bones: set[str], later: Iterable[set[str]]
    ) -> Callable[[IntArray, Values], FloatArray]:
        """What gives the excess on some rows, from these bones' values on those.

        It counts what earlier groups have strayed, and leaves room for the ``later`` ones.
        """
        others, judged = list(later), []
        for probe, above, exact in zip(self._probes, self._above, self._exact, strict=True):
            if bones & above:
                allowed = np.full(len(exact), self._tolerance)
                if probe.foot is not None:
                    allowed[self._planted[:, probe.foot]] = min(PLANTED, self._tolerance)
                waiting = sum(bool(each & above) for each in others)
                judged.append((probe, exact, allowed / np.sqrt(1 + _ROOM * waiting)))

        def excess(rows: IntArray, values: Values) -> FloatArray:
            mechanism, bases = self._mechanism(rows, values, bones)
            found = []
            for probe, exact, allowed in judged:
                off = probe.points(mechanism.world, self._own(bases)) - exact[rows]
                # Reducing a short last axis takes numpy several times as long.
                squares = np.einsum("fpx,fpx->pf", off, off, order="C")
                found.append(squares.max(axis=0) / allowed[rows] ** 2)
            return np.sqrt(np.max(found, axis=0))

        return excess

    def settle(self, values: Values, bones: Iterable[str]) -> None:
        """Take these as the bones' values from now on."""
        self._values |= values
        mechanism, bases = self._mechanism(np.arange(len(self._planted)), values, set(bones))
        self._bases |= bases
        self.worlds |= {name: mechanism.world(name) for name in self._moved_by(set(bones))}

    def _moved_by(self, bones: set[str]) -> set[str]:
        return {name for name, movers in self._movers.items() if bones & movers}

    def _mechanism(
        self, rows: IntArray, values: Values, bones: set[str]
    ) -> tuple[Mechanism, dict[str, FloatArray]]:
        moved = self._moved_by(bones)
        # Only what the moved bones and their probes read is cut down to the rows.
        read = {"", *moved}.union(
            *(self._sources[name] for name in moved),
            *(p.bones for p in self._probes if p.bones & moved),
        )
        bases = {name: self._bases[name][rows] for name in read & self._bases.keys() - bones}
        for name in bones & {"", *(bone for bone, _ in self._values)} & self._movers.keys():
            own = {
                kind: values[bone, kind] if (bone, kind) in values else each[rows]
                for (bone, kind), each in self._values.items()
                if bone == name
            }
            bases[name] = _basis(self._rig.pose.bones[name] if name else self._rig, own, len(rows))
        still = {name: self.worlds[name][rows] for name in read - moved}
        return Mechanism(self._bones, self._outer @ bases[""], still, bases), bases

    def _own(self, bases: dict[str, FloatArray]) -> _Worlds:
        return lambda name: bases.get(name, self._bones[name].basis[None])[:, :3, 3]


def _basis(owner: Object | PoseBone, values: dict[str, FloatArray], count: int) -> FloatArray:
    def of(name: str) -> FloatArray:
        return values[name] if name in values else np.tile(getattr(owner, name)[:], (count, 1))

    turns = rot.from_quaternion(quaternions_of(owner, name := rotation_name(owner), of(name)))
    return compose(turns * of("scale")[:, None], of("location"))


def _on_control(binding: Binding, control: Control, bone: str = "") -> _Probe:
    """The control's own place, points round it, and any joints that it leads to."""
    fit, bone = binding.fit, bone or control.bone
    joint = smpl.NAMES.index(parts_of(fit, control.anchor)[0])
    rest = binding.layout.bones[bone].rest
    if bone == control.bone and control.matrix is not None:
        rest = control.matrix
    lever = (_TOE_LEVER if joint in smpl.TOES else _LEVER) * smpl.size(fit.character)
    at = fit.body.rest_positions
    ends = [] if control.limb is None else fit.body.children(control.anchor)
    points = np.vstack([at[control.anchor] + lever * np.eye(4, 3), at[ends]]) / binding.size
    own = np.linalg.inv(rest) @ np.c_[points, np.ones(len(points))].T
    is_foot = joint in smpl.ANKLES + smpl.TOES and not control.solved_over
    side = smpl.NAMES[joint].partition("_")[0]
    region = next(name for name, joints in REGIONS.items() if joint in joints)
    return _Probe(
        frozenset([bone]),
        "hips" if joint == smpl.PELVIS else region.replace("legs", f"{side}_leg"),
        lambda world, _: (
            (world(bone).reshape(-1, 4) @ own).reshape(-1, 4, len(points))[:, :3].swapaxes(1, 2)
        ),
        int(side == "right") if is_foot else None,
    )


def _on_middle(binding: Binding, control: Control) -> _Probe:
    """The knee or elbow of a limb in IK, which strays far where the limb is nearly straight."""
    fit, bones, found, limb = (
        binding.fit,
        binding.layout.bones,
        binding.layout.controls,
        control.limb,
    )
    assert limb is not None
    joints = [carrier(fit.joints, joint) for joint in LIMBS[limb]]
    rest, end = fit.body.rest_positions[joints], _on_control(binding, control)
    upper, lower = np.linalg.norm(np.diff(rest, axis=0), axis=1)
    top = next((c.bone for c in found.controls if c.swivel == limb), fit.body.names[joints[0]])
    pole: Pole | None = next((each for each in found.poles if each.limb == limb), None)
    squash = next((each for each in found.squashes if each.limb == limb), None)
    hinge = HINGES[LIMBS[limb][1]] @ fit.axes[joints[0]] @ bones[top].rest[:3, :3]

    def points(world: _Worlds, location: _Worlds) -> FloatArray:
        start = world(top)[:, :3, 3]
        span = end.points(world, location)[:, 3] - start
        reach, along = np.linalg.norm(span, axis=1), unit(span)
        aside = np.cross(along, world(top)[:, :3, :3] @ hinge)
        if pole:
            aside = np.cross(along, np.cross(world(pole.bone)[:, :3, 3] - start, along))
        if squash:
            middle = binding.size * squash.middle(reach / binding.size) @ (1, 1j)
            # As in `solve`, the tweak moves the joint along the lower bone and across it.
            axes = rot.from_axes(rest[2] - rest[1], rest[1] - (rest[0] + rest[2]) / 2)
            shift = location(squash.tweak) @ bones[squash.tweak].rest[:3, :3].T @ axes[:, :2]
            middle += binding.size * shift @ (1, 1j) * np.exp(1j * np.angle(reach - middle))
        else:
            way = np.minimum((reach**2 + upper**2 - lower**2) / (2 * reach), upper)
            middle = way + 1j * np.sqrt(np.maximum(upper**2 - way**2, 0))
        return (start + middle.real[:, None] * along + middle.imag[:, None] * unit(aside))[:, None]

    # A straight limb's middle stays put as the limb turns, but its skin does not.
    twist = np.eye(3) * _LEVER / 2 / binding.size
    moving = {
        top,
        control.bone,
        *([pole.bone] if pole else []),
        *([squash.tweak] if squash else []),
    }
    return _Probe(
        frozenset(moving),
        end.region,
        lambda w, own: np.hstack([points(w, own), (w(top)[:, :3, :3] @ twist).swapaxes(1, 2)]),
    )
