"""Where a shot is made: with a floor under its character, and at a size that suits it."""

from collections.abc import Mapping
from dataclasses import replace

from ...bridge.actor import blaming
from ...bridge.shot import Shot
from ...bridge.take import Chunk, Take
from ...rigs.errors import InputError
from ..footing.unmarked import covered, unmarked_floor
from ..physics.geoms import body_size
from ..physics.mjcf import SIZES
from ..report.take_report import is_acted
from ..scene.scaling import Scaling
from .finish import RecordedTake

# The models move every character at an adult's tempo. Beyond these sizes a body cannot keep that up
# under the true gravity, so its whole scene is simulated as a scale model of an adult's.
_ADULT_TEMPO = (0.5, 2.0)


class Setting:
    """The way from the world of a group's shots to the one that they are made in, and back.

    Args:
        shot: That of the group's first character, and ``others`` those of the rest.

    Attributes:
        scaling: The way there.
    """

    def __init__(self, shot: Shot, *others: Shot) -> None:
        least, most = _ADULT_TEMPO if shot.motion is None else SIZES
        sizes, self._floor = (
            [body_size(each.character) for each in (shot, *others)],
            unmarked_floor(shot),
        )
        # Diffuse-CLoC scales the world to its one body itself.
        suits = shot.physics == "off" or is_acted(shot) or least <= min(sizes) <= max(sizes) <= most
        factor = 1.0 if suits else (min(sizes) * max(sizes)) ** -0.5
        self.scaling = Scaling(factor, -factor * self._floor)

    def check(self, cast: Mapping[str, Shot]) -> None:
        """There is one endless floor, so whoever is at another height needs a prop to stand on."""
        if len(cast) > 1 and any(unmarked_floor(self.of(solo)) for solo in cast.values()):
            floors = {name: unmarked_floor(solo) for name, solo in cast.items()}
            name = max(floors, key=lambda name: abs(floors[name]))
            with blaming(name):
                raise InputError(
                    f"It stands on nothing, {abs(floors[name]):.2f} m "
                    f"{'above' if floors[name] > 0 else 'below'} the floor that the characters "
                    "share. Put what it stands on in the set, or move it to the floor."
                )

    def of(self, shot: Shot) -> Shot:
        props = covered(shot.props, self._floor)
        return self.scaling.of(replace(shot, props=props) if self._floor else shot)

    def chunk(self, cast: dict[str, Shot], chunk: Chunk) -> Chunk:
        return self.scaling.undone(cast[chunk.actor].character).of(chunk)

    def take(self, shot: Shot, take: Take) -> Take:
        back = self.scaling.undone(shot.character)
        if isinstance(take, RecordedTake):
            take = replace(take, record=replace(take.record, scale=back.factor))
        return back.of(take)
