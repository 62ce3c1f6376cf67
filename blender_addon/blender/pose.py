"""The raw transform values of bones and objects: read them, write them, put them back."""

from bpy.types import Constraint, Object, PoseBone

from .curves import all_curves

REST = {
    "location": (0, 0, 0),
    "rotation_quaternion": (1, 0, 0, 0),
    "rotation_euler": (0, 0, 0),
    "rotation_axis_angle": (0, 0, 1, 0),
    "scale": (1, 1, 1),
}
TRANSFORMS = tuple(REST)

# A bone's name and one of its properties.
Channel = tuple[str, str]
Pose = dict[Channel, tuple[float, ...]]
Values = dict[str, tuple[float, ...]]


def read_values(owner: Object | PoseBone) -> Values:
    return {name: tuple(getattr(owner, name)) for name in TRANSFORMS}


def write_values(owner: Object | PoseBone, values: Values) -> None:
    for name, value in values.items():
        setattr(owner, name, value)


def rotation_name(owner: Object | PoseBone) -> str:
    """The property that its rotation mode plays."""
    mode = owner.rotation_mode
    return f"rotation_{mode.lower() if mode in ('QUATERNION', 'AXIS_ANGLE') else 'euler'}"


def read_pose(rig: Object) -> Pose:
    return {
        (bone.name, name): tuple(getattr(bone, name))
        for bone in rig.pose.bones
        for name in TRANSFORMS
    }


def write_pose(rig: Object, pose: Pose) -> None:
    """Set the values of those bones that the rig still has."""
    bones = rig.pose.bones
    for (bone, name), values in pose.items():
        if bone in bones:
            setattr(bones[bone], name, values)


def animated_paths(item: Object) -> set[str]:
    """The data paths of the object that a curve or a driver sets."""
    animation = item.animation_data
    return {curve.data_path for curve in all_curves(animation)} if animation else set()


def is_animated(item: Object) -> bool:
    bones = item.pose.bones if item.pose else ()
    return bool(item.animation_data) or any(bone.constraints for bone in bones) or may_move(item)


def may_move(item: Object) -> bool:
    """Whether the object's own place, as opposed to its pose, can depend on the frame."""
    if item.constraints or (item.parent and is_animated(item.parent)):
        return True
    return item.animation_data is not None and any(
        not curve.data_path.startswith("pose.") for curve in all_curves(item.animation_data)
    )


def constraints_of(item: Object) -> list[Constraint]:
    """The object's own, and its bones'."""
    owners = [item, *(item.pose.bones if item.pose else ())]
    return [constraint for owner in owners for constraint in owner.constraints]
