"""Characters from a body model. The file is made up, in the layout of the official ones."""

from types import SimpleNamespace

import bpy
import numpy as np
import pytest
from humanoids import joints, misses, perform
from sidebar import Layout

from bodydouble.blender_addon.requests.generate import request_generate
from bodydouble.blender_addon.rigging.binding import bind
from bodydouble.blender_addon.ui.body_model import BODYDOUBLE_PT_model
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl

BONES = smpl.NAMES[:22]
# An octahedron around each joint. Shape 1 makes all 10% larger, and shape 2 the octahedra alone.
CORNERS = 0.075 * np.vstack([np.eye(3), -np.eye(3)])
FACES = [(0, 1, 2), (1, 3, 2), (3, 4, 2), (4, 0, 2), (1, 0, 5), (3, 1, 5), (4, 3, 5), (0, 4, 5)]
MASS = 985 * 4 / 3 * 0.075**3


def model_arrays(count=24):
    at, parents = list(smpl.SKELETON.rest_positions), list(smpl.PARENTS)
    if count > 24:
        del at[22:], parents[22:]
        for x in (0, 0.03, -0.03) if count == 55 else ():
            at.append(at[smpl.HEAD] + (x, -0.07, 0.04))
            parents.append(smpl.HEAD)
        for wrist, side in zip(smpl.WRISTS, (1, -1), strict=True):
            for finger, joint in np.ndindex(5, 3):
                parents.append(len(at) - 1 if joint else wrist)
                at.append(at[wrist] + (side * (0.08 + 0.03 * joint), 0.02 * finger - 0.04, 0))
    template = (np.array(at)[:, None] + CORNERS - (0, 0, 1.2)).reshape(-1, 3) @ rot.Y_UP_TO_Z_UP
    shapes = np.zeros((len(template), 3, 400 if count == 55 else 10))
    shapes[..., 0] = 0.1 * template
    shapes[..., 1] = 0.1 * np.tile(CORNERS @ rot.Y_UP_TO_Z_UP, (count, 1))
    weights = np.repeat(np.eye(count), 6, axis=0)
    return {
        "v_template": template,
        "f": np.vstack([np.array(FACES) + 6 * joint for joint in range(count)]).astype(np.uint32),
        "shapedirs": shapes,
        "J_regressor": weights.T / 6,
        "weights": weights,
        "kintree_table": np.array([[2**32 - 1, *parents[1:]], range(count)]),
        # The official SMPL-X files hold pickled tables too, which must not be touched.
        "joint2num": np.array({"Pelvis": 0}),
    }


def add_model(path, arrays):
    np.savez(path, **arrays)
    bpy.ops.bodydouble.add_model(filepath=str(path))
    return bpy.context.scene.bodydouble.character


def skin_points(rig):
    mesh = rig.children[0].evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    return np.array([vertex.co for vertex in mesh.vertices]).reshape(-1, 6, 3)


@pytest.mark.parametrize("count", [24, 52, 55])
def test_the_bones_the_skin_and_the_simulated_body_follow_the_shape(scene, tmp_path, count):
    rig = add_model(tmp_path / "model.npz", model_arrays(count))
    (tmp_path / "model.npz").unlink()
    assert len(rig.data.bones) == count
    np.testing.assert_allclose(
        joints(rig, [1], BONES), smpl.standing().positions[:, :22], atol=0.06
    )
    assert request_generate(scene, rig).shot.mass == pytest.approx(count * MASS, rel=1e-4)

    rig.bodydouble_rig.shape[0] = 2
    assert request_generate(scene, rig).shot.mass == pytest.approx(count * MASS * 1.2**3, rel=1e-4)
    rig.bodydouble_rig.shape[1] = -2
    shot = request_generate(scene, rig).shot
    assert smpl.size(shot.character) == pytest.approx(1.2, abs=1e-4)
    assert shot.mass == pytest.approx(count * MASS, rel=1e-4)

    assert misses(rig, perform(rig, frames=5), bones=BONES).max() < 0.001
    centres = skin_points(rig).mean(axis=1)[:22]
    np.testing.assert_allclose(centres, joints(rig, [5], BONES)[0], atol=1e-4)


def test_a_slider_leaves_the_mode_and_selection_alone_and_is_saved(scene, tmp_path):
    rig = add_model(tmp_path / "model.npz", model_arrays())
    bpy.ops.object.mode_set(mode="POSE")
    rig.bodydouble_rig.shape[0] = 1
    assert (bpy.context.object, bpy.context.selected_objects, rig.mode) == (rig, [rig], "POSE")
    assert len(bpy.data.objects) == 2
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "body.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "body.blend"))

    rig = bpy.context.scene.bodydouble.character
    bpy.ops.object.mode_set(mode="OBJECT")
    rig.hide_set(True)
    rig.bodydouble_rig.shape[0] += 1
    bpy.context.view_layer.update()
    assert smpl.size(bind(rig).skeleton) == pytest.approx(1.2, abs=1e-4)
    rig.data.pose_position = "REST"
    assert skin_points(rig)[..., 2].min() == pytest.approx(0, abs=1e-5)
    shown = []
    BODYDOUBLE_PT_model.draw(SimpleNamespace(layout=Layout(shown)), bpy.context)
    assert "Shape 10" in shown


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"weights": None}, "it lacks weights"),
        ({"J_regressor": np.array({"sparse": 1})}, "Cannot read"),
        ({"J_regressor": np.ones((16, 144))}, "24, 52 or 55"),
        ({"shapedirs": np.ones((144, 3))}, r"not \(144, 3, any\)"),
        ({"f": np.array([[0, 1, 144]])}, "outside 0 to 143"),
        ({"v_template": np.full((144, 3), np.nan)}, "NaN"),
        ({"v_template": np.zeros((144, 3))}, "SMPL"),
        ({"kintree_table": np.zeros((2, 24))}, "hierarchy"),
    ],
)
def test_a_bad_file_is_refused_and_adds_nothing(scene, tmp_path, change, message):
    arrays = {name: array for name, array in (model_arrays() | change).items() if array is not None}
    with pytest.raises(RuntimeError, match=message):
        add_model(tmp_path / "model.npz", arrays)
    assert not bpy.data.objects and not bpy.data.armatures


@pytest.mark.parametrize(("name", "message"), [("SMPL.pkl", "it lacks"), ("a.npz", "Cannot read")])
def test_a_pickle_with_no_model_in_it_is_refused(scene, tmp_path, name, message):
    (tmp_path / name).write_bytes(b"\x80\x02}q\x00.")
    with pytest.raises(RuntimeError, match=message):
        bpy.ops.bodydouble.add_model(filepath=str(tmp_path / name))
