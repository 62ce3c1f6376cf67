"""The process that steps one scene in Isaac Gym, under the user's own Python 3.8.

It is run by path and imports nothing of Body Double's. It answers JSON requests on the ZeroMQ
endpoint that it is given. States are in Isaac Gym's own conventions, but in the order of the names
that the scene lists.
"""

from __future__ import annotations

import os
import shutil
import sys
import threading
from typing import Any

import numpy as np
import zmq

# Isaac Gym refuses to load after torch.
from isaacgym import gymapi, gymtorch

# isort: split
import torch

_FAR_AWAY = 1e4


class GymScene:
    """The body is the first actor, and the props follow in order."""

    def __init__(self, scene: dict[str, Any], folder: str) -> None:
        self._gym = gym = gymapi.acquire_gym()
        # One body steps fastest on the CPU. A graphics device of -1 means none.
        self._sim = sim = gym.create_sim(0, -1, gymapi.SIM_PHYSX, _parameters(scene))
        if sim is None:
            raise RuntimeError("Isaac Gym could not create a PhysX simulation.")
        floor = gymapi.PlaneParams()
        floor.normal = gymapi.Vec3(0, 0, 1)
        floor.static_friction = floor.dynamic_friction = scene["friction"]
        floor.restitution = 0
        gym.add_ground(sim, floor)
        self._env = env = gym.create_env(sim, gymapi.Vec3(0, 0, 0), gymapi.Vec3(0, 0, 0), 1)
        actors = [self._add(each, folder, scene["friction"]) for each in scene["actors"]]
        body, drives = actors[0], scene["drives"]
        names = list(gym.get_actor_dof_names(env, body))
        if sorted(names) != sorted(drives["name"]):
            raise RuntimeError(f"Isaac Gym imported other joints than the body's: {names}")
        self._dofs = [names.index(name) for name in drives["name"]]
        properties = gym.get_actor_dof_properties(env, body)
        properties["driveMode"].fill(gymapi.DOF_MODE_POS)
        properties["friction"].fill(0)
        for field in ("stiffness", "damping", "effort", "armature", "velocity"):
            properties[field][self._dofs] = drives[field]
        gym.set_actor_dof_properties(env, body, properties)
        self._parts = [
            gym.find_actor_rigid_body_index(env, body, name, gymapi.DOMAIN_SIM)
            for name in scene["parts"]
        ]
        self._actors = [gym.get_actor_index(env, each, gymapi.DOMAIN_SIM) for each in actors]
        self._moving = [i for i, each in zip(self._actors, scene["actors"]) if not each["fixed"]]

        gym.prepare_sim(sim)
        self._roots = gymtorch.wrap_tensor(gym.acquire_actor_root_state_tensor(sim)).numpy()
        self._joints = gymtorch.wrap_tensor(gym.acquire_dof_state_tensor(sim)).numpy()
        self._contacts = gymtorch.wrap_tensor(gym.acquire_net_contact_force_tensor(sim)).numpy()
        self._lent: list[Any] = []
        self._refresh()

    def reset(self, roots: list[list[float]], joints: list[list[float]]) -> None:
        """Set the state of the body and the props with a mass."""
        self._roots[self._moving], self._joints[self._dofs] = roots, joints
        self._set_roots(self._moving)
        self._gym.set_dof_state_tensor(self._sim, self._tensor(self._joints))

    def remove(self, actors: list[int]) -> None:
        """An actor cannot be deleted, so it is put out of reach."""
        indices = [self._actors[each] for each in actors]
        self._roots[indices, 2] = _FAR_AWAY
        self._set_roots(indices)

    def step(self, targets: list[float], wrenches: list[list[list[float]]]) -> dict[str, Any]:
        """Simulate once for each row of wrenches, which has a force and a torque for each part."""
        gym, sim = self._gym, self._sim
        ordered = np.zeros(len(self._joints))
        ordered[self._dofs] = targets
        gym.set_dof_position_target_tensor(sim, self._tensor(ordered))
        pressed = np.zeros(len(self._parts), dtype=bool)
        for row in wrenches:
            applied = np.zeros((len(self._contacts), 6))
            applied[self._parts] = row
            forces, torques = self._tensor(applied[:, :3]), self._tensor(applied[:, 3:])
            gym.apply_rigid_body_force_tensors(sim, forces, torques, gymapi.ENV_SPACE)
            gym.simulate(sim)
            gym.fetch_results(sim, True)
            gym.refresh_net_contact_force_tensor(sim)
            pressed |= self._contacts[self._parts].any(axis=1)
        self._refresh()
        self._lent.clear()
        return {
            "roots": self._roots[self._moving].tolist(),
            "joints": self._joints[self._dofs].tolist(),
            "pressed": pressed.tolist(),
        }

    def _add(self, actor: dict[str, Any], folder: str, friction: float) -> int:
        gym, options = self._gym, gymapi.AssetOptions()
        options.fix_base_link = actor["fixed"]
        # By default Isaac Gym damps every body's spin, and caps it.
        options.angular_damping = options.linear_damping = 0
        options.max_angular_velocity = 500
        asset = gym.load_asset(self._sim, folder, actor["file"], options)
        if asset is None:
            raise RuntimeError(f"Isaac Gym could not import {actor['file']}.")
        pose = gymapi.Transform()
        pose.p, pose.r = gymapi.Vec3(*actor["pose"][:3]), gymapi.Quat(*actor["pose"][3:])
        # An actor's own filter of 0 lets its shapes collide, and then each shape's decides.
        handle: int = gym.create_actor(self._env, asset, pose, actor["file"], 0, 0)
        shapes = gym.get_actor_rigid_shape_properties(self._env, handle)
        spans = gym.get_actor_rigid_body_shape_indices(self._env, handle)
        for link, span in zip(gym.get_actor_rigid_body_names(self._env, handle), spans):
            for index in range(span.start, span.start + span.count):
                shape = shapes[index]
                shape.friction, shape.restitution, shape.filter = (
                    friction,
                    0,
                    actor["filters"][link],
                )
        gym.set_actor_rigid_shape_properties(self._env, handle, shapes)
        return handle

    def _set_roots(self, indices: list[int]) -> None:
        roots, which = self._tensor(self._roots), self._tensor(indices, np.int32)
        self._gym.set_actor_root_state_tensor_indexed(self._sim, roots, which, len(indices))

    def _refresh(self) -> None:
        self._gym.refresh_actor_root_state_tensor(self._sim)
        self._gym.refresh_dof_state_tensor(self._sim)

    def _tensor(self, values: Any, kind: type = np.float32) -> Any:
        """Isaac Gym only borrows a tensor's memory, so it is kept until the step is over."""
        self._lent.append(torch.from_numpy(np.array(values, kind, order="C")))
        return gymtorch.unwrap_tensor(self._lent[-1])


def _parameters(scene: dict[str, Any]) -> Any:
    parameters = gymapi.SimParams()
    # An outside force may last only for the first substep of a call, so a call has just one.
    parameters.dt, parameters.substeps = scene["seconds"], 1
    parameters.up_axis, parameters.gravity = gymapi.UP_AXIS_Z, gymapi.Vec3(*scene["gravity"])
    parameters.use_gpu_pipeline = False
    physx = parameters.physx
    physx.use_gpu, physx.num_threads = False, 0
    # The temporal Gauss-Seidel solver, as in NVIDIA's humanoid examples.
    physx.solver_type, physx.num_position_iterations, physx.num_velocity_iterations = 1, 4, 0
    physx.contact_offset, physx.rest_offset = 0.02, 0
    physx.max_depenetration_velocity = 10
    return parameters


def _exit_with_parent(folder: str) -> None:
    os.read(0, 1)
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)


def main(endpoint: str, folder: str) -> None:
    threading.Thread(target=_exit_with_parent, args=[folder], daemon=True).start()
    socket = zmq.Context().socket(zmq.PAIR)
    socket.connect(endpoint)

    def request() -> Any:
        return socket.recv_json()

    scene = GymScene(request(), folder)
    socket.send_json(None)
    calls: dict[str, Any] = {"reset": scene.reset, "remove": scene.remove, "step": scene.step}
    while True:
        name, arguments = request()
        socket.send_json(calls[name](*arguments))


if __name__ == "__main__":
    main(*sys.argv[1:])
