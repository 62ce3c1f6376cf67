"""What a character's hands go on doing from step to step, and from beat to beat."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ...bridge.shot import Prop, Shot
from ...rigs import smpl
from ...rigs.motion import Motion
from ..physics.conditions import body_mass
from ..scene.props import Scene
from ..steering.directions import Directions
from ..steering.handling import Handling, Move, shifted
from .grasps import carrier, carrier_like, held, prop_pose

_SETTLING_FRAMES = 18
# A key that is so many frames ahead decides how a prop is carried.
_KEY_FRAMES = 45
# A body whose pelvis is this low, in metres, and whose chest is this far from upright, is lying.
_DOWN, _UPRIGHT = 0.35, 0.5


def carrying(
    scene: Scene, shot: Shot, name: str, start: float, stop: float, rise: float = 0.0
) -> Handling:
    """Bring a prop that is held to where it is carried, or so many metres over that."""
    prop, grasp = scene.prop(name), held(scene, name)
    load = (prop.mass or 0) / body_mass(shot)
    place = carrier(prop, prop_pose(scene, name), grasp, shot.character, load)
    move = Move(
        start, stop, lambda plan: shifted(place(plan), (0, 0, rise)), grasp, load, stoops=False
    )
    return Handling(name, (move,), tuple(grasp), is_carried=True)


def freeing(name: str, start: float = 0, frames: float = _SETTLING_FRAMES) -> Handling:
    return Handling(name, (Move(start, start + frames),))


class Holding:
    """Attributes:
    handlings: By their props' names, on the take's clock.
    """

    def __init__(self) -> None:
        self.handlings: dict[str, Handling] = {}
        self._known: set[str] = set()
        self._keys: dict[str, Motion | None] = {}

    def begin(self, scene: Scene, shot: Shot) -> None:
        """What the take starts with goes on from where the hands have it."""
        for name in sorted(set(scene.grips.values())):
            grasp = held(scene, name)
            move = Move(-1, 0, carrier_like(scene.body[-1:], grasp), grasp, stoops=False)
            self.add([Handling(name, (move,)), carrying(scene, shot, name, 0, _SETTLING_FRAMES)], 0)

    def towards(self, now: int, scene: Scene, shot: Shot, asked: Directions) -> None:
        """Near a key, carry each prop where that pose has the hands. Afterwards, go back."""
        key = asked.key if asked.key_frame < _KEY_FRAMES else None
        for name, own in list(self.handlings.items()):
            if own.is_carried and self._keys.get(name) is not key and held(scene, name):
                usual, self._keys[name] = carrying(scene, shot, name, 0, _SETTLING_FRAMES), key
                (move,) = usual.moves
                if key:
                    place = carrier_like(key, move.wrists)
                    move = replace(move, stop=asked.key_frame + 1, place=place)
                self.add([replace(usual, moves=(move,))], now)

    def add(self, handlings: Iterable[Handling], now: int) -> None:
        """Go on to these, whose frames are counted from ``now``."""
        for each in handlings:
            self._known.add(each.prop)
            earlier = self.handlings[each.prop].moves if each.prop in self.handlings else ()
            later = (replace(m, start=m.start + now, stop=m.stop + now) for m in each.moves)
            self.handlings[each.prop] = replace(each, moves=(*earlier, *later))

    def kept(self, grips: Mapping[int, str]) -> dict[int, str]:
        """Those that are not being let go."""
        wanted = {wrist for each in self.handlings.values() for wrist in each.grips}
        return {wrist: name for wrist, name in grips.items() if wrist in wanted}

    def in_the_way(self, props: Sequence[Prop], scene: Scene, busy: str | None) -> Sequence[Prop]:
        """The props to steer among: not what is in hand, and round what has been put down."""
        if not (self._known or busy or scene.taken):
            return props
        gone = {busy, *scene.grips.values(), *scene.taken}
        kept = (prop for prop in props if prop.name not in gone)
        return [replace(p, avoid=True) if p.name in self._known and p.mass else p for p in kept]

    def settle(self, now: int, scene: Scene, shot: Shot, busy: str | None) -> None:
        """Forget the moves that are over, and carry or drop what no task is moving.

        Args:
            busy: The prop of the task that is under way.
        """
        body = scene.body
        height = body.root[-1, 2] - smpl.sole_positions(body[-1:])[..., 2].min()
        lies = (
            height < _DOWN * scene.size and body.world_rotations[-1, smpl.SPINE3, 2, 2] < _UPRIGHT
        )
        for name in sorted(self.handlings):
            own, holds = self.handlings[name], held(scene, name)
            if name == busy and not own.is_carried:
                continue
            is_whole = bool(holds) and set(holds) == set(own.grips)
            if is_whole and not (lies or scene.prop(name).hinge or own.is_grounded):
                if not own.is_carried:
                    self.add([carrying(scene, shot, name, 0, _SETTLING_FRAMES)], now)
            elif not own.moves or own.moves[-1].wrists or own.grips:
                self.add([freeing(name)], now)
        for name, each in list(self.handlings.items()):
            over = [index for index, move in enumerate(each.moves) if move.stop <= now]
            self.handlings[name] = replace(each, moves=each.moves[max(over, default=0) :])
            if len(each.moves) - 1 in over and not each.moves[-1].wrists and not each.grips:
                del self.handlings[name]
