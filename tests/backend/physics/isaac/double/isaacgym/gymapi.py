import os
from copy import deepcopy
from types import SimpleNamespace

import numpy as np

from . import _importers
from ._sim import POSITION_DRIVE, Sim

SIM_FLEX, SIM_PHYSX = "flex", "physx"
UP_AXIS_Y, UP_AXIS_Z = "y", "z"
DOF_MODE_NONE, DOF_MODE_POS = 0, POSITION_DRIVE
DOMAIN_SIM, ENV_SPACE = "sim", "env"
_FLOATS = ("lower", "upper", "velocity", "effort", "stiffness", "damping", "friction", "armature")
_DOF = np.dtype([("hasLimits", "?"), ("driveMode", "i4"), *((name, "f4") for name in _FLOATS)])


def _struct(name, **defaults):
    """Like the real ones, it refuses a field that it does not have."""

    def initialise(self, *values):
        for field, value in {**deepcopy(defaults), **dict(zip(defaults, values))}.items():
            setattr(self, field, value)

    def values(self):
        return [getattr(self, field) for field in defaults]

    return type(name, (), {"__slots__": tuple(defaults), "__init__": initialise, "values": values})


Vec3 = _struct("Vec3", x=0.0, y=0.0, z=0.0)
Quat = _struct("Quat", x=0.0, y=0.0, z=0.0, w=1.0)
Transform = _struct("Transform", p=Vec3(), r=Quat())
PlaneParams = _struct(
    "PlaneParams", normal=Vec3(0, 1, 0), static_friction=1, dynamic_friction=1, restitution=0
)
RigidShapeProperties = _struct("RigidShapeProperties", friction=1.0, restitution=0.0, filter=0)
AssetOptions = _struct(
    "AssetOptions",
    fix_base_link=False,
    angular_damping=0.5,
    linear_damping=0.0,
    max_angular_velocity=64.0,
)
PhysXParams = _struct(
    "PhysXParams",
    use_gpu=False,
    num_threads=4,
    solver_type=1,
    num_position_iterations=4,
    num_velocity_iterations=1,
    contact_offset=0.02,
    rest_offset=0.001,
    max_depenetration_velocity=100.0,
)
SimParams = _struct(
    "SimParams",
    dt=1 / 60,
    substeps=2,
    up_axis=UP_AXIS_Y,
    gravity=Vec3(0, -9.8, 0),
    use_gpu_pipeline=False,
    physx=PhysXParams(),
)


class Tensor:
    """A descriptor of memory that someone else owns."""

    def __init__(self, get):
        self._get = get

    @property
    def array(self):
        if (array := self._get()) is None:
            raise MemoryError("the tensor was freed before Isaac Gym read it")
        return array

    def checked(self, shape, kind=np.float32):
        if self.array.dtype != kind or self.array.size != np.prod(shape):
            raise ValueError(f"expected {kind.__name__} of shape {shape}, not {self.array!r}")
        return self


class Gym:
    """There is one environment, which is the simulation itself."""

    _created = False

    def create_sim(self, compute_device, graphics_device, kind, params):
        if self._created or kind != SIM_PHYSX:
            return None
        self._created = True
        return Sim(deepcopy(params))

    def add_ground(self, sim, params):
        sim.floor = deepcopy(params)

    def create_env(self, sim, lower, upper, per_row):
        return sim

    def load_asset(self, sim, root, file, options):
        read = _importers.from_urdf if file.endswith(".urdf") else _importers.from_mjcf
        body, dofs, meshes = read(os.path.join(root, file))
        return SimpleNamespace(body=body, dofs=dofs, meshes=meshes, fixed=options.fix_base_link)

    def create_actor(self, env, asset, pose, name, group=-1, filter=-1):
        actor = deepcopy(asset)
        actor.pose = deepcopy(pose)
        actor.properties = np.zeros(len(actor.dofs), _DOF)
        actor.shapes = [RigidShapeProperties(1.0, 0.0, filter) for _ in actor.body.iter("geom")]
        env.actors.append(actor)
        return len(env.actors) - 1

    def get_actor_index(self, env, actor, domain):
        return actor

    def get_actor_dof_names(self, env, actor):
        return [name for name, _, _ in env.actors[actor].dofs]

    def get_actor_dof_properties(self, env, actor):
        return env.actors[actor].properties.copy()

    def set_actor_dof_properties(self, env, actor, properties):
        env.actors[actor].properties = properties.copy()

    def get_actor_rigid_shape_properties(self, env, actor):
        return deepcopy(env.actors[actor].shapes)

    def set_actor_rigid_shape_properties(self, env, actor, shapes):
        env.actors[actor].shapes = deepcopy(shapes)

    def get_actor_rigid_body_names(self, env, actor):
        return [link.get("name") for link in env.actors[actor].body.iter("body")]

    def get_actor_rigid_body_shape_indices(self, env, actor):
        counts = [len(link.findall("geom")) for link in env.actors[actor].body.iter("body")]
        return [SimpleNamespace(start=sum(counts[:i]), count=n) for i, n in enumerate(counts)]

    def find_actor_rigid_body_index(self, env, actor, name, domain):
        bodies = [(i, b.get("name")) for i, a in enumerate(env.actors) for b in a.body.iter("body")]
        return bodies.index((actor, name)) if (actor, name) in bodies else -1

    def prepare_sim(self, sim):
        sim.prepare()

    def acquire_actor_root_state_tensor(self, sim):
        return Tensor(lambda: sim.roots)

    def acquire_dof_state_tensor(self, sim):
        return Tensor(lambda: sim.joints)

    def acquire_net_contact_force_tensor(self, sim):
        return Tensor(lambda: sim.contacts)

    def refresh_actor_root_state_tensor(self, sim):
        sim.read_roots()

    def refresh_dof_state_tensor(self, sim):
        sim.read_joints()

    def refresh_net_contact_force_tensor(self, sim):
        sim.read_contacts()

    def set_actor_root_state_tensor_indexed(self, sim, states, indices, count):
        for index in indices.checked(count, np.int32).array:
            sim.write_root(index, states.checked(sim.roots.shape).array[index])

    def set_dof_state_tensor(self, sim, states):
        sim.write_joints(states.checked(sim.joints.shape).array)

    def set_dof_position_target_tensor(self, sim, targets):
        sim.targets = targets.checked(len(sim.joints))

    def apply_rigid_body_force_tensors(self, sim, forces, torques, space):
        sim.wrenches = [each.checked(sim.contacts.shape) for each in (forces, torques)]

    def simulate(self, sim):
        sim.simulate()

    def fetch_results(self, sim, wait):
        pass


def acquire_gym():
    return Gym()
