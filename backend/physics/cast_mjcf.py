"""Several bodies in one scene, joined from the MJCF that each would have alone.

The first keeps SMPL's names, and the names of body k start with ``k/``. Their coordinates and their
actuators come in their order, before the props' coordinates and the pushes' motors.
"""

from collections.abc import Sequence
from dataclasses import replace
from xml.etree.ElementTree import Element, fromstring, tostring

import numpy as np

from .conditions import Conditions, Force
from .mjcf import HARD, UNYIELDING, add_element, add_pushes

_NAMING = ("name", "joint", "geom1", "geom2")
# The bit of the floor and the props in a collision mask. Body k has the bit k + 1.
_SCENERY = 1
# As soft as the other parts, these would sink centimetres into a body that they shove.
_STRIKING = ("left_elbow", "left_wrist", "right_elbow", "right_wrist")


def prefix(body: int) -> str:
    return f"{body}/" if body else ""


def cast_pushes(pushes: Sequence[Sequence[Force]]) -> tuple[Force, ...]:
    """Each body's pushes, on the parts that the joined scene has for it."""
    return tuple(
        replace(push, joint=prefix(body) + push.joint)
        for body, own in enumerate(pushes)
        for push in own
    )


def joined(bodies: Sequence[str], partners: Sequence[str], pushes: tuple[Force, ...]) -> str:
    """The first body's scene with the others in it. None of them has pushes of its own.

    Args:
        partners: Bodies that go as they are told, whatever they meet. Each degree of freedom has
            one control, which is its velocity. They pass through all that cannot move.
    """
    root, *others = scenes = [fromstring(text) for text in (*bodies, *partners)]
    world, actuators = _only(root, "worldbody"), _only(root, "actuator")
    pairs = add_element(root, "contact")
    place, everyone = list(world).index(_pelvis(root)), 2 ** (len(scenes) + 1) - 1
    for body in world.findall("body"):
        for geom in body.iter("geom"):
            geom.set("conaffinity", str(everyone))
    for index, scene in enumerate(scenes):
        pelvis, own, is_partner = _pelvis(scene), 2 ** (index + 1), index >= len(bodies)
        for geom in pelvis.iter("geom"):
            geom.set("contype", str(own))
            geom.set("conaffinity", str(0 if is_partner else everyone - own))
        for part in (each for each in pelvis.iter("body") if each.attrib["name"] in _STRIKING):
            for geom in part.findall("geom"):
                geom.set("solref", " ".join(map(str, HARD)))
        for joint in pelvis.iter("joint"):
            joint.set("armature", _only(scene, "default/joint").attrib["armature"])
        if is_partner:
            _stiffen(scene)
    for index, scene in enumerate(others, 1):
        parts = [_pelvis(scene)], scene.findall("actuator/*"), scene.findall("contact/pair")
        for element in (each for part in parts for top in part for each in top.iter()):
            for key in element.attrib.keys() & _NAMING:
                element.set(key, prefix(index) + element.attrib[key])
        world.insert(place + index, parts[0][0])
        actuators.extend(parts[1])
        pairs.extend(parts[2])
    add_pushes(world, actuators, Conditions(pushes=pushes))
    # Bodies that do not touch are then solved apart, so the work grows as their number does.
    _only(root, "option").set("jacobian", "sparse")
    _only(root, "option/flag").set("island", "enable")
    return tostring(root, encoding="unicode")


def at_own_tempo(mjcf: str, scale: float) -> str:
    """A body that is so much larger than another, made to move exactly as that one would.

    For that it must fall by as many of its own lengths in a second, so its weight and its strength
    take one more factor of the scale than its size has given them.
    """
    root = fromstring(mjcf)
    for body in _pelvis(root).iter("body"):
        body.set("gravcomp", f"{1 - scale:.12g}")
    for servo in root.iter("position"):
        for key in ("kp", "kv", "forcerange"):
            values = scale * np.array(servo.attrib[key].split(), float)
            servo.set(key, " ".join(f"{value:.12g}" for value in values))
    return tostring(root, encoding="unicode")


def _stiffen(scene: Element) -> None:
    actuators, pelvis = _only(scene, "actuator"), _pelvis(scene)
    drives = [("pelvis", " ".join(map(str, gear))) for gear in np.eye(6, dtype=int)]
    drives += [(servo.attrib["joint"], servo.attrib["gear"]) for servo in actuators]
    actuators.clear()
    # With this gain, any velocity is reached within a step or two.
    gain = UNYIELDING / float(_only(scene, "option").attrib["timestep"])
    for joint, gear in drives:
        add_element(actuators, "velocity", joint=joint, gear=gear, kv=gain)
    free = _only(pelvis, "freejoint")
    free.tag, free.attrib["type"] = "joint", "free"
    for hinge in pelvis.iter("joint"):
        hinge.attrib |= {"armature": str(UNYIELDING), "limited": "false"}


def _pelvis(scene: Element) -> Element:
    return _only(scene, "worldbody/body[@name='pelvis']")


def _only(parent: Element, path: str) -> Element:
    (found,) = parent.findall(path)
    return found
