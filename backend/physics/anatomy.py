"""The simulated body's joints, strengths and masses, for a 70 kg adult of the default size."""

from dataclasses import dataclass, replace

MASS = 70.0
GRAVITY = 9.81
# A servo's damping is its gain times this, in seconds.
SERVO_LAG = 0.05
# An assisting torque counts as the force that would give it at this distance, in metres.
ASSIST_LEVER = 0.3

# A shoulder reaches more than half of all directions, so any three hinges would lock somewhere in
# its reach. It is a ball joint instead, whose zero is the middle of that reach: this rotation
# vector from the left arm's T-pose, in degrees.
SHOULDER_MIDDLE = (-20.0, 35.0, -35.0)
SHOULDER_REACH = 155.0


@dataclass(frozen=True)
class Axis:
    """One servo. Angles are in degrees from the T-pose, and the torque limit is in N m."""

    name: str
    low: float
    high: float
    torque: float


@dataclass(frozen=True)
class Segment:
    """The rigid part that starts at a SMPL joint.

    Attributes:
        share: Its fraction of the body's mass.
        gain: Its servos' stiffness in N m per radian.
        axes: Its hinges from the parent outwards. The middle one of three has the least range,
            which keeps them out of gimbal lock.
        planned: Whether the optimiser steers it. The others matter little to balance, so their
            servos just aim at the plan, which makes the optimiser several times faster.
    """

    name: str
    share: float
    gain: float = 0.0
    axes: tuple[Axis, ...] = ()
    planned: bool = True
    ball: bool = False


def _axes(torque: float, **ranges: tuple[float, float]) -> tuple[Axis, ...]:
    return tuple(Axis(name, low, high, torque) for name, (low, high) in ranges.items())


def _right(left: Segment) -> Segment:
    axes = tuple(
        axis if axis.name == "X" else replace(axis, low=-axis.high, high=-axis.low)
        for axis in left.axes
    )
    return replace(left, name=left.name.replace("left", "right"), axes=axes)


_SPINE = _axes(250, X=(-45, 70), Y=(-40, 40), Z=(-45, 45))
_NECK = _axes(40, X=(-60, 60), Y=(-45, 45), Z=(-70, 70))
_FREE = (-SHOULDER_REACH, SHOULDER_REACH)
_MIDDLE = (
    Segment("pelvis", 0.13),
    Segment("spine1", 0.10, 1000, _SPINE),
    Segment("spine2", 0.09, 3000, _SPINE, planned=False),
    Segment("spine3", 0.12, 1000, _SPINE),
    Segment("neck", 0.015, 200, _NECK, planned=False),
    Segment("head", 0.061, 150, _NECK, planned=False),
)
_LEFT = (
    Segment("left_hip", 0.115, 600, _axes(250, X=(-150, 50), Y=(-80, 45), Z=(-70, 80))),
    Segment("left_knee", 0.045, 600, _axes(250, X=(-5, 160))),
    Segment(
        "left_ankle", 0.014, 400, _axes(200, X=(-55, 70)) + _axes(60, Z=(-50, 50), Y=(-45, 45))
    ),
    Segment("left_collar", 0.018, 800, _axes(100, X=(-45, 45), Y=(-50, 35), Z=(-45, 45)), False),
    Segment("left_shoulder", 0.028, 200, _axes(80, X=_FREE, Y=_FREE, Z=_FREE), ball=True),
    Segment("left_elbow", 0.016, 150, _axes(60, Z=(-160, 5))),
    # The wrist's first hinge carries the forearm's twist.
    Segment("left_wrist", 0.006, 40, _axes(15, X=(-150, 150), Z=(-60, 60), Y=(-90, 90)), False),
)

SEGMENTS = {segment.name: segment for segment in (*_MIDDLE, *_LEFT, *map(_right, _LEFT))}
