"""Measure how deep a character's hands and forearms go into its trunk and head, as Blender plays.

    python tools/arm_depths.py [FILE.glb] [--physics off] [--unfitted] [--actions N]

With no file it is the character of cartoon.py. Each action is generated and baked by the add-on.
Only the bone map is taken from it: depths come from rays cast at the evaluated meshes. The exit
status is 1 if more than 2% of the frames are over 2 cm deep.
"""

import argparse
import sys
from collections.abc import Iterable
from itertools import product

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Vector
from mathutils.bvhtree import BVHTree
from scripted import addon, generate

from bodydouble.blender_addon.properties.take import reported_action, stored_report
from bodydouble.blender_addon.rigging.tree import sure_tree
from bodydouble.rigs import smpl
from bodydouble.rigs.arrays import FloatArray, unit

ACTIONS = (
    *("walk", "wave", "clap", "scratch head", "run", "jumping jacks", "walk with arms crossed"),
    *("put hands on hips", "drink", "punch combo", "bow", "cheer", "dance", "cover face", "think"),
    *("stretch arms overhead", "throw", "swing sword", "sneak", "talk", "shrug", "squats", "jump"),
    *("talk on phone", "dance macarena", "check watch", "carry box", "front kick", "cry", "idle"),
)
DEEP, MOST_SHARE, SECONDS = 0.02, 0.02, 4
_ARMS = smpl.ELBOWS + smpl.WRISTS + smpl.HANDS
_BODY = [smpl.PELVIS, smpl.SPINE1, smpl.SPINE2, smpl.SPINE3, smpl.NECK, smpl.HEAD, *smpl.COLLARS]
_AXES = [Vector(axis) for axis in np.vstack([np.eye(3), -np.eye(3)])]
_WAYS = [Vector(way) for way in unit(np.array([*product((-1, 0, 1), repeat=3)])) if way.any()]
_FAR = 20.0


class Skin:
    """The forearms' and hands' vertices, and the faces of the trunk and the head.

    An object on the head's bone, such as a helmet, is head. Those on other bones are not skin.
    """

    def __init__(self, rig: Object) -> None:
        leaders, self._meshes, owners, faces = sure_tree(rig).leaders, [], [], []
        for item in rig.children_recursive:
            if item.type != "MESH" or item.hide_render:
                continue
            if any(each.type == "ARMATURE" for each in item.modifiers):
                names = [group.name for group in item.vertex_groups]
                mesh = item.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
                heaviest = (max(v.groups, key=lambda g: g.weight).group for v in mesh.vertices)
                own = [leaders.get(names[group], -1) for group in heaviest]
            elif leaders.get(item.parent_bone) == smpl.HEAD:
                mesh, own = item.data, [smpl.HEAD] * len(item.data.vertices)
            else:
                continue
            faces += [[len(owners) + at for at in face.vertices] for face in mesh.loop_triangles]
            self._meshes.append(item)
            owners += own
        faces = np.array(faces)[np.isin(owners, _BODY)[faces].sum(axis=1) >= 2]
        self._corners, faces = np.unique(faces, return_inverse=True)
        self._faces, arms = faces.reshape(-1, 3).tolist(), np.flatnonzero(np.isin(owners, _ARMS))
        # Importers split vertices along seams.
        self._arms = arms[np.unique(self.points()[arms].round(5), axis=0, return_index=True)[1]]

    def points(self) -> FloatArray:
        graph, found = bpy.context.evaluated_depsgraph_get(), []
        for item in (each.evaluated_get(graph) for each in self._meshes):
            own, world = np.empty(3 * len(item.data.vertices), "f"), np.array(item.matrix_world)
            item.data.vertices.foreach_get("co", own)
            found.append(own.reshape(-1, 3) @ world[:3, :3].T + world[:3, 3])
        return np.vstack(found)

    def depths(self, frames: Iterable[int]) -> FloatArray:
        """In metres, of the deepest vertex on each frame."""
        found = []
        for frame in frames:
            bpy.context.scene.frame_set(frame)
            points = self.points()
            body, arms = points[self._corners], points[self._arms]
            tree = BVHTree.FromPolygons(body.tolist(), self._faces, all_triangles=True)
            near = arms[((body.min(axis=0) < arms) & (arms < body.max(axis=0))).all(axis=1)]
            found.append(max((_depth(tree, Vector(point)) for point in near.tolist()), default=0))
        return np.array(found)


def _depth(tree: BVHTree, point: Vector) -> float:
    """The shortest way out past all the skin, for a point that has skin on five sides of six.

    Meshes have holes at the neck and the limbs, and shells within shells.
    """
    misses = 0
    for axis in _AXES:
        misses += tree.ray_cast(point, axis)[0] is None
        if misses > 1:
            return 0.0
    ways = [*_WAYS, (tree.find_nearest(point)[0] - point).normalized()]
    hits = (tree.ray_cast(point + _FAR * way, -way, _FAR)[3] for way in ways)
    return min((_FAR - distance for distance in hits if distance is not None), default=0.0)


def perform(rig: Object, text: str, frames: int) -> None:
    """Generate a beat from the rest pose, and wait until it is baked."""
    rig.animation_data_clear()
    for bone in rig.pose.bones:
        bone.matrix_basis.identity()
    rig.bodydouble.beats.clear()
    beat = rig.bodydouble.beats.add()
    beat.text, beat.frame_start, beat.frame_end = text, 1, frames
    generate(quiet=True)


def load(path: str | None) -> Object:
    if path is None:
        from cartoon import add_cartoon

        return add_cartoon()
    bpy.ops.import_scene.gltf(filepath=path)
    rig = next(item for item in bpy.context.scene.objects if item.type == "ARMATURE")
    bpy.context.scene.bodydouble.character = rig
    return rig


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", nargs="?")
    parser.add_argument("--physics", default="off")
    parser.add_argument("--unfitted", action="store_true", help="turn Fit to Mesh off")
    parser.add_argument("--actions", type=int, default=len(ACTIONS), help="only the first N")
    options = parser.parse_args()
    bpy.context.scene.render.fps = 30
    rig = load(options.file)
    rig.bodydouble.physics, rig.bodydouble.body.use_mesh = options.physics, not options.unfitted
    skin, shares, frames = Skin(rig), [], SECONDS * bpy.context.scene.render.fps
    for action in ACTIONS[: options.actions]:
        perform(rig, action, frames)
        depths, report = skin.depths(range(1, frames + 1)), stored_report(reported_action(rig))
        shares.append(np.mean(depths > DEEP))
        said = ", ".join(sorted({span.kind for span in report.spans}))
        print(f"{action:24} {shares[-1]:6.1%}  at most {depths.max() * 100:4.1f} cm  {said}")
    print(f"Over {DEEP * 100:g} cm deep on {np.mean(shares):.2%} of {len(shares) * frames} frames")
    return int(np.mean(shares) > MOST_SHARE)


if __name__ == "__main__":
    with addon():
        sys.exit(main())
