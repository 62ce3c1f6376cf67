"""The double's simulation: actors compiled into one MuJoCo model."""

from itertools import combinations
from xml.etree.ElementTree import Element, SubElement, tostring

import mujoco
import numpy as np

POSITION_DRIVE = 1


def _text(*values):
    return " ".join(str(float(value)) for value in values)


class Sim:
    def __init__(self, params):
        self.params, self.actors, self.floor = params, [], None
        self.targets = self.wrenches = None

    def prepare(self):
        params, root = self.params, Element("mujoco")
        option = SubElement(root, "option", integrator="implicitfast")
        option.set("timestep", _text(params.dt / params.substeps))
        option.set("gravity", _text(*params.gravity.values()))
        SubElement(option, "flag", autoreset="disable")
        SubElement(SubElement(root, "default"), "geom", solimp="0.97 0.97 0.001", solref="0.005 1")
        assets, world, drives = (SubElement(root, t) for t in ("asset", "worldbody", "actuator"))
        floor = SubElement(world, "geom", type="plane", size="0 0 1")
        floor.set("zaxis", _text(*self.floor.normal.values()))
        floor.set("friction", _text(self.floor.dynamic_friction))
        filters = []
        for actor in self.actors:
            body, (x, y, z, w) = actor.body, actor.pose.r.values()
            body.set("pos", _text(*actor.pose.p.values()))
            body.set("quat", _text(w, x, y, z))
            if actor.fixed:
                body.set("mocap", "true")
            else:
                SubElement(body, "freejoint")
            for geom, shape in zip(body.iter("geom"), actor.shapes):
                geom.set("friction", _text(shape.friction))
            links = [link.get("name") for link in body.iter("body") for _ in link.findall("geom")]
            filters += [(link, shape.filter) for link, shape in zip(links, actor.shapes)]
            joints = {joint.get("name"): joint for joint in body.iter("joint")}
            for (name, joint, axis), each in zip(actor.dofs, actor.properties):
                joints[joint].set("armature", _text(each["armature"]))
                driven = each["driveMode"] == POSITION_DRIVE
                drive = SubElement(drives, "position", name=name, joint=joint)
                drive.set("gear", _text(*np.eye(3)[axis or 0]))
                drive.set("kp", _text(driven * each["stiffness"]))
                drive.set("kv", _text(driven * each["damping"]))
                drive.set("forcerange", _text(-each["effort"], each["effort"]))
            world.append(body)
            assets.extend(actor.meshes)
        contact = SubElement(root, "contact")
        for (one, its), (other, others) in combinations(filters, 2):
            if its & others:
                SubElement(contact, "exclude", body1=one, body2=other)
        self.model = model = mujoco.MjModel.from_xml_string(tostring(root, encoding="unicode"))
        self.data = mujoco.MjData(model)
        self._roots = [model.body(actor.body.get("name")) for actor in self.actors]
        self._dofs = [
            (model.joint(joint).qposadr[0], model.joint(joint).dofadr[0], axis)
            for actor in self.actors
            for _, joint, axis in actor.dofs
        ]
        self.roots = np.zeros((len(self.actors), 13), np.float32)
        self.joints = np.zeros((len(self._dofs), 2), np.float32)
        self.contacts = np.zeros((model.nbody - 1, 3), np.float32)

    def simulate(self):
        if self.targets is not None:
            self.data.ctrl[:] = self.targets.array.ravel()
        if self.wrenches:
            self.data.xfrc_applied[1:] = np.hstack([each.array for each in self.wrenches])
        self.targets = self.wrenches = None
        # The worst reading of the documentation: a force lasts for the first substep only.
        for _ in range(self.params.substeps):
            mujoco.mj_step(self.model, self.data)
            self.data.xfrc_applied[:] = 0

    def read_roots(self):
        """Position, xyzw, the velocity of the centre of mass, and spin, all in the world."""
        data = self.data
        for row, body in zip(self.roots, self._roots):
            if (mocap := body.mocapid[0]) >= 0:
                row[:7] = *data.mocap_pos[mocap], *np.roll(data.mocap_quat[mocap], -1)
                continue
            pose, speed = self._free(body)
            spin, arm = _turned(speed[3:], pose[3:]), _turned(body.ipos, pose[3:])
            row[:] = *pose[:3], *np.roll(pose[3:], -1), *(speed[:3] + np.cross(spin, arm)), *spin

    def write_root(self, index, row):
        body, turn = self._roots[index], np.roll(row[3:7], 1).astype(float)
        if (mocap := body.mocapid[0]) >= 0:
            self.data.mocap_pos[mocap], self.data.mocap_quat[mocap] = row[:3], turn
            return
        pose, speed = self._free(body)
        pose[:] = *row[:3], *turn
        speed[:3] = row[7:10] - np.cross(row[10:], _turned(body.ipos, turn))
        speed[3:] = _turned(row[10:], turn * [1, -1, -1, -1])

    def read_joints(self):
        turn, qpos = np.empty(3), self.data.qpos
        for row, (at, dof, axis) in zip(self.joints, self._dofs):
            if axis is not None:
                mujoco.mju_quat2Vel(turn, qpos[at : at + 4], 1)
            row[:] = qpos[at] if axis is None else turn[axis], self.data.qvel[dof + (axis or 0)]

    def write_joints(self, rows):
        for index, (at, dof, axis) in enumerate(self._dofs):
            self.data.qvel[dof + (axis or 0)] = rows[index, 1]
            if axis is None:
                self.data.qpos[at] = rows[index, 0]
            elif axis == 0:
                turn = self.data.qpos[at : at + 4]
                turn[:] = 1, 0, 0, 0
                mujoco.mju_quatIntegrate(turn, rows[index : index + 3, 0].astype(float), 1)

    def read_contacts(self):
        total, force, data = np.zeros((self.model.nbody, 3)), np.empty(6), self.data
        for index, contact in enumerate(data.contact):
            mujoco.mj_contactForce(self.model, data, index, force)
            push = force[:3] @ contact.frame.reshape(3, 3)
            total[self.model.geom_bodyid[contact.geom]] += [-push, push]
        self.contacts[:] = total[1:]

    def _free(self, body):
        at, dof = self.model.jnt_qposadr[body.jntadr[0]], body.dofadr[0]
        return self.data.qpos[at : at + 7], self.data.qvel[dof : dof + 6]


def _turned(vector, quaternion):
    result = np.empty(3)
    mujoco.mju_rotVecQuat(result, np.array(vector, float), np.array(quaternion, float))
    return result
