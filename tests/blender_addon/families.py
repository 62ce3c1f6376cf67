"""Skinned characters, jointed as various makers joint them, and how to measure their skin.

A table has a line for each bone: its name, its parent, and the points that it goes from and to.
"@" in a name makes a bone on each side. A "-" after it means that the bone has no skin, and a word
after that is the joint in SMPL which it stands for.
"""

import bpy
import numpy as np
from mathutils import Vector

from bodydouble.blender_addon.blender.scene import select_only
from bodydouble.blender_addon.rigging.character import skin

POINTS = {
    "floor": (0, 0, 0),
    "behind": (0, 0.2, 0),
    "low": (0, 0, 0.6),
    "pelvis": (0, 0, 0.96),
    "seat": (0, 0, 0.86),
    "waist": (0, 0, 1.08),
    "ribs": (0, 0, 1.2),
    "chest": (0, 0, 1.32),
    "neck": (0, 0, 1.48),
    "throat": (0, 0, 1.53),
    "head": (0, 0, 1.58),
    "crown": (0, 0, 1.78),
    "collar": (0.04, 0, 1.43),
    "blade": (0.11, 0, 1.45),
    "shoulder": (0.18, 0, 1.43),
    "biceps": (0.3, 0.005, 1.35),
    "elbow": (0.41, 0.01, 1.275),
    "cuff": (0.51, 0, 1.21),
    "wrist": (0.61, -0.01, 1.145),
    "knuckle": (0.68, -0.01, 1.1),
    "finger": (0.75, -0.01, 1.055),
    "hip": (0.09, 0, 0.93),
    "thigh": (0.09, -0.005, 0.8),
    "knee": (0.09, -0.015, 0.5),
    "calf": (0.09, -0.008, 0.29),
    "ankle": (0.09, 0, 0.08),
    "heel": (0.09, 0.06, 0.02),
    "ball": (0.09, -0.13, 0.02),
    "tip": (0.09, -0.2, 0.02),
    "ball2": (0.13, -0.12, 0.02),
    "tip2": (0.13, -0.17, 0.02),
    "pole": (0.09, -0.6, 0.5),
    # Hair that is longer than an arm, and a skirt that is as long as a leg.
    **{f"hair{n}": (0.1 + 0.02 * n, 0.1 + 0.03 * n, 1.72 - 0.24 * n) for n in range(5)},
    **{f"skirt{n}": (0.15 + 0.04 * n, 0.08 + 0.02 * n, 1 - 0.22 * n) for n in range(5)},
}

_TRUNK = """
    spine hips waist chest + spine1
    chest spine chest neck + spine3
    neck chest neck head + neck
    head neck head crown + head
"""
_ARMS = """
    shoulder.@ chest collar shoulder + collar
    upper_arm.@ shoulder.@ shoulder elbow + shoulder
    forearm.@ upper_arm.@ elbow wrist + elbow
    hand.@ forearm.@ wrist knuckle + wrist
"""
_UPPER = "root - floor behind -\n hips root pelvis waist + pelvis" + _TRUNK + _ARMS
_LEGS = """
    thigh.@ hips hip knee + hip
    shin.@ thigh.@ knee ankle + knee
    foot.@ shin.@ ankle ball + ankle
    toe.@ foot.@ ball tip + foot
"""
PLAIN = _UPPER + _LEGS
_LOOSE = PLAIN.replace("foot.@ shin.@", "foot.@ root")

FAMILIES = {
    # Legs on the spine, arms on the neck, and twist bones beside the bones that they twist.
    "biped": """
        Pelvis - pelvis waist + pelvis
        Spine Pelvis waist ribs + spine1
        Spine1 Spine ribs chest + spine2
        Spine2 Spine1 chest neck + spine3
        Neck Spine2 neck head + neck
        Head Neck head crown + head
        @_Clavicle Neck collar shoulder + collar
        @_UpperArm @_Clavicle shoulder elbow + shoulder
        @_ForeTwist @_UpperArm elbow cuff +
        @_ForeTwist1 @_ForeTwist cuff wrist +
        @_Forearm @_UpperArm elbow wrist - elbow
        @_Hand @_Forearm wrist knuckle + wrist
        @_ThighTwist Spine hip thigh +
        @_ThighTwist1 @_ThighTwist thigh knee +
        @_Thigh Spine hip knee - hip
        @_Calf @_Thigh knee ankle + knee
        @_Foot @_Calf ankle ball + ankle
        @_Toe0 @_Foot ball tip + foot
    """,
    "split limbs": "hips - pelvis waist + pelvis"
    + _TRUNK
    + """
        clavicle.@ chest collar blade + collar
        shoulder01.@ clavicle.@ blade shoulder +
        upperarm01.@ shoulder01.@ shoulder biceps + shoulder
        upperarm02.@ upperarm01.@ biceps elbow +
        lowerarm01.@ upperarm02.@ elbow cuff + elbow
        lowerarm02.@ lowerarm01.@ cuff wrist +
        wrist.@ lowerarm02.@ wrist knuckle + wrist
        finger.@ wrist.@ knuckle finger +
        pelvis.@ hips pelvis hip +
        upperleg01.@ pelvis.@ hip thigh + hip
        upperleg02.@ upperleg01.@ thigh knee +
        lowerleg01.@ upperleg02.@ knee calf + knee
        lowerleg02.@ lowerleg01.@ calf ankle +
        foot.@ lowerleg02.@ ankle ball + ankle
        toe2.@ foot.@ ball2 tip2 +
        toe1.@ foot.@ ball tip + foot
    """,
    "exported controls": PLAIN
    + """
        roll-toe.@ root tip heel -
        pivot-heel.@ roll-toe.@ heel ball -
        pivot-foot.@ pivot-heel.@ ball ankle -
        reach-foot.@ pivot-foot.@ ankle ball -
        aim-knee.@ root pole knee -
    """,
    # The limbs' own bones have no skin. It is all on twist and share bones.
    "share bones": """
        Root - floor behind -
        Hip Root pelvis waist - pelvis
        Pelvis Hip pelvis seat +
        Waist Hip waist chest + spine1
        Spine02 Waist chest neck + spine3
        NeckTwist01 Spine02 neck throat + neck
        NeckTwist02 NeckTwist01 throat head +
        Head NeckTwist02 head crown + head
        @_Clavicle Spine02 collar shoulder + collar
        @_Upperarm @_Clavicle shoulder elbow - shoulder
        @_UpperarmTwist01 @_Upperarm shoulder biceps +
        @_UpperarmTwist02 @_UpperarmTwist01 biceps elbow +
        @_Forearm @_Upperarm elbow wrist - elbow
        @_ElbowShareBone @_Forearm elbow cuff +
        @_ForearmTwist01 @_Forearm elbow cuff +
        @_ForearmTwist02 @_ForearmTwist01 cuff wrist +
        @_Hand @_Forearm wrist knuckle + wrist
        @_Thigh Pelvis hip knee - hip
        @_ThighTwist01 @_Thigh hip thigh +
        @_ThighTwist02 @_ThighTwist01 thigh knee +
        @_Calf @_Thigh knee ankle - knee
        @_KneeShareBone @_Calf knee calf +
        @_CalfTwist01 @_Calf knee calf +
        @_CalfTwist02 @_CalfTwist01 calf ankle +
        @_Foot @_Calf ankle ball + ankle
        @_ToeBaseShareBone @_Foot ball tip +
        @_ToeBase @_Foot ball tip + foot
        @_PinkyToe1 @_ToeBase ball2 tip2 +
    """,
    # Two pairs of legs in one place, twist bones within the arms, long hair and a skirt.
    "mmd": """
        全ての親 - floor behind -
        センター 全ての親 low floor -
        腰 センター pelvis waist - pelvis
        下半身 腰 waist seat +
        上半身 腰 waist chest + spine1
        上半身2 上半身 chest neck + spine3
        首 上半身2 neck head + neck
        頭 首 head crown + head
        @肩P 上半身2 collar blade -
        @肩 @肩P collar shoulder + collar
        @肩C @肩 shoulder blade -
        @腕 @肩C shoulder elbow + shoulder
        @腕捩 @腕 biceps elbow +
        @ひじ @腕捩 elbow wrist + elbow
        @手捩 @ひじ cuff wrist +
        @手首 @手捩 wrist knuckle + wrist
        @中指 @手首 knuckle finger +
        腰キャンセル@ 下半身 hip thigh -
        @足 腰キャンセル@ hip knee -
        @ひざ @足 knee ankle -
        @足首 @ひざ ankle tip -
        @つま先 @足首 tip ball -
        @足D 腰キャンセル@ hip knee + hip
        @ひざD @足D knee ankle + knee
        @足首D @ひざD ankle ball + ankle
        @足先EX @足首D ball tip + foot
        @足IK 全ての親 ankle heel -
    """
    + "".join(
        f"@{name}{n} {f'@{name}{n - 1}' if n else top} {at}{n} {at}{n + 1} +\n"
        for name, top, at in (("髪", "頭", "hair"), ("裾", "下半身", "skirt"))
        for n in range(4)
    ),
    "loose feet": _LOOSE,
    "loose feet and leaves": _LOOSE + "shin_end.@ shin.@ ankle heel -",
    "loose hands": PLAIN.replace("hand.@ forearm.@", "hand.@ -"),
    "hands on the chest": PLAIN.replace("hand.@ forearm.@", "hand.@ chest"),
}


def rows_of(table):
    """Name, parent, head, tail, whether it has skin, and SMPL's joint, for each bone."""
    for line in filter(str.strip, table.splitlines()):
        name, parent, head, tail, skinned, *joint = line.split()
        for letter, side, x in (("L", "left_", 1), ("R", "right_", -1))[: 1 + ("@" in name)]:
            own, above = (each.replace("@", letter) for each in (name, parent))
            part = joint and side * ("@" in name) + joint[0]
            yield own, above, (head, x), (tail, x), skinned == "+", part


def build(table, nameless=False, **points):
    """Add the character, with a box of skin on each bone. Gives it and its right bone map."""
    rig = bpy.data.objects.new("Rig", bpy.data.armatures.new("Rig"))
    bpy.context.collection.objects.link(rig)
    select_only(bpy.context, rig)
    bpy.ops.object.mode_set(mode="EDIT")
    rows, bones, at = list(rows_of(table)), rig.data.edit_bones, POINTS | points
    names = {row[0]: f"Bone.{n:03}" if nameless else row[0] for n, row in enumerate(rows)}
    for name, parent, head, tail, *_ in rows:
        bone = bones.new(names[name])
        bone.head, bone.tail = (np.multiply(at[point], (x, 1, 1)) for point, x in (head, tail))
        bone.parent = bones.get(names.get(parent, ""))
    bpy.ops.object.mode_set(mode="OBJECT")
    add_skin(rig, [names[row[0]] for row in rows if row[4]])
    bpy.context.scene.bodydouble.character = rig
    return rig, {row[5]: names[row[0]] for row in rows if row[5]}


def add_skin(rig, names):
    corners = [(x, z) for x in (-0.02, 0.02) for z in (-0.02, 0.02)]
    vertices = [
        bone.matrix_local @ Vector((x, y, z))
        for bone in (rig.data.bones[name] for name in names)
        for y in (0, bone.length)
        for x, z in corners
    ]
    mesh = bpy.data.meshes.new("Skin")
    mesh.from_pydata(vertices, [], [range(n, n + 8) for n in range(0, len(vertices), 8)])
    body = skin(rig, mesh, names, np.repeat(np.eye(len(names)), 8, axis=0))
    bpy.context.collection.objects.link(body)
    bpy.context.view_layer.update()
    return body


def found_map(rig):
    """What Edit Map fills in. The saved map is left empty."""
    bpy.ops.bodydouble.find_bones()
    found = {row.name: row.bone for row in rig.bodydouble_rig.joints if row.bone}
    bpy.ops.bodydouble.reset_bone_map()
    return found


def played_skin(rig, frames):
    """World vertices as Blender plays them, shape (frames, vertices, 3)."""
    played = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        graph = bpy.context.evaluated_depsgraph_get()
        meshes = (item.evaluated_get(graph) for item in rig.children if item.type == "MESH")
        played.append([m.matrix_world @ vertex.co for m in meshes for vertex in m.data.vertices])
    return np.array(played)


def widest_tear(rest, played):
    """How far apart any two vertices come that are neighbours at rest, in metres."""
    one, other = np.nonzero(np.linalg.norm(rest - rest[:, None], axis=-1) < 0.035)
    return np.linalg.norm(played[:, one] - played[:, other], axis=-1).max()
