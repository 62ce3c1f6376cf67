"""The body's joints as the items of a menu."""

from ...bridge.paths import TARGET_JOINTS


def joint_label(joint: str) -> str:
    return joint.replace("_", " ").title()


def joint_items(joints: tuple[str, ...]) -> list[tuple[str, str, str, int]]:
    """Enums are saved by number, so new joints go at the end."""
    return [(joint, joint_label(joint), "", index) for index, joint in enumerate(joints)]


JOINT_ITEMS = joint_items(TARGET_JOINTS)
