"""Other people's skeletons, as Blender's own importers make them."""

import shutil

import bpy
import numpy as np
import pytest
from humanoids import joints, misses, perform

from bodydouble.blender_addon.rigging.binding import bind, to_motion, world_matrices
from bodydouble.blender_addon.rigging.character import add_armature
from bodydouble.rigs import smpl
from bodydouble.rigs.skeleton import Skeleton

# Metres in a unit, and the bones of the left knee and the right wrist.
SAMPLES = {
    "100style_rushed.bvh": (0.01, "LeftKnee", "RightWrist"),
    "accad_male1_walk.bvh": (0.01, "LeftLeg", "RightHand"),
    "cmu_daz_07_01.bvh": (0.01, "lShin", "rHand"),
    "cmu_motionbuilder_12_01.bvh": (0.056, "LeftLeg", "RightFingerBase"),
    "fair_wave_hello.bvh": (0.04, "LeftLeg", "RightHand"),
    "rokoko_dance.bvh": (0.01, "LeftLeg", "RightHand"),
    "CesiumMan.glb": (1, "leg_joint_L_2", "Skeleton_arm_joint_R__3_"),
    "mesh2motion_rig.glb": (1, "calf_l", "hand_r"),
    "vrm1_minimal_humanoid.vrm": (1, "LowerLeg.L", "Hand.R"),
}


def imported(path, folder):
    if path.suffix == ".bvh":
        axes = {"axis_up": "Z", "axis_forward": "Y"} if "fair" in path.name else {}
        bpy.ops.import_anim.bvh(filepath=str(path), **axes)
    else:
        bpy.ops.import_scene.gltf(filepath=str(shutil.copy(path, folder / "sample.glb")))
    if path.suffix == ".vrm":
        # It has no skin, so the glTF importer gives empties where a VRM importer gives bones.
        nodes = [bpy.data.objects["Hips"]]
        for node in nodes:
            nodes += node.children
        nodes = [node for node in nodes if node.type == "EMPTY" and node.name != "Meter"]
        parents = [nodes.index(node.parent) if node.parent else -1 for node in nodes]
        at = np.array([*(node.matrix_world.translation for node in nodes), (0, 0, 0)])
        names = tuple(node.name for node in nodes)
        add_armature(bpy.context, "VRM", Skeleton(names, tuple(parents), at[:-1] - at[parents]))
    return next(item for item in bpy.data.objects if item.type == "ARMATURE")


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_is_read_upright_and_performs_a_take(scene, shared, tmp_path, name):
    unit, knee, wrist = SAMPLES[name]
    rig = imported(shared / "data" / "samples" / name, tmp_path)
    rig.scale *= unit
    scene.frame_set(10)
    binding = bind(rig)
    fit = binding.fit
    bones = ["" if joint is None else fit.body.names[joint] for joint in fit.joints[:22]]
    assert (bones[smpl.KNEES[0]], bones[smpl.WRISTS[1]]) == (knee, wrist)

    read = to_motion(binding, world_matrices(rig, binding)[None], 24)
    ends = smpl.ANKLES + smpl.WRISTS
    np.testing.assert_allclose(
        read.positions[0, ends], joints(rig, [10], bones)[0, ends], atol=3e-3
    )
    assert read.world_rotations[0, [smpl.PELVIS, smpl.HEAD], 2, 2].min() > 0.5
    assert smpl.sole_positions(read)[..., 2].min() == pytest.approx(0, abs=0.15)

    missed = misses(rig, perform(rig, frames=10, first=11), 11, bones)
    assert missed[smpl.KNEES + smpl.ANKLES].max() < 0.001 and missed[1:].max() < 0.05
