"""Asset files as MJCF bodies, read the way Isaac Gym's importers read them."""

from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, parse

import numpy as np


def from_mjcf(path):
    """The body, and its degrees of freedom as (name, joint, axis of a ball or None)."""
    root = parse(path).getroot()
    (body,) = root.find("worldbody")
    if any(geom.get("type") not in ("box", "capsule", "sphere") for geom in body.iter("geom")):
        raise ValueError("the MJCF importer reads primitive shapes only")
    body.remove(body.find("freejoint"))
    dofs = []

    def visit(link):
        joints = link.findall("joint")
        if any(joint.get("type") != "hinge" for joint in joints):
            raise ValueError("the MJCF importer reads hinges only")
        if len(joints) == 3:
            # Three hinges become a spherical joint, whose coordinates are an exponential map.
            name = link.get("name")
            for axis, joint in enumerate(joints):
                dofs.append((joint.get("name"), name, axis))
                link.remove(joint)
            SubElement(link, "joint", name=name, type="ball")
        else:
            dofs.extend((joint.get("name"), joint.get("name"), None) for joint in joints)
        # A caller may not count on the file's order.
        for child in sorted(link.findall("body"), key=lambda each: each.get("name"), reverse=True):
            link.remove(child)
            link.append(child)
            visit(child)

    visit(body)
    return body, dofs, []


def from_urdf(path):
    """A robot of one link, and its mesh."""
    (link,) = parse(path).getroot()
    body, inertial, meshes = Element("body", name=link.get("name")), link.find("inertial"), []
    tensor = inertial.find("inertia")
    SubElement(
        body,
        "inertial",
        pos=inertial.find("origin").get("xyz"),
        mass=inertial.find("mass").get("value"),
        fullinertia=" ".join(
            tensor.get(f"i{each}") for each in ("xx", "yy", "zz", "xy", "xz", "yz")
        ),
    )
    (shape,) = link.find("collision/geometry")
    if shape.tag == "box":
        half = np.array(shape.get("size").split(), float) / 2
        SubElement(body, "geom", type="box", size=" ".join(map(str, half)))
    elif shape.tag == "sphere":
        SubElement(body, "geom", type="sphere", size=shape.get("radius"))
    else:
        file = Path(path).with_name(shape.get("filename"))
        meshes.append(Element("mesh", name=file.stem, file=str(file)))
        SubElement(body, "geom", type="mesh", mesh=file.stem)
    return body, [], meshes
