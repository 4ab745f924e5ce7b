"""Reduces an MJCF's mechanism to the described joints, each with one motor.

What can be left out without changing how those joints move is left out, with a note. An MJCF that
would become another machine is refused.
"""

from typing import NamedTuple

import mujoco

from tendon_wbc.errors import MismatchError
from tendon_wbc.robot.geometry import joints_above

_JOINT_TRANSMISSIONS = (mujoco.mjtTrn.mjTRN_JOINT, mujoco.mjtTrn.mjTRN_JOINTINPARENT)
_GEOM_WRAPS = (mujoco.mjtWrap.mjWRAP_SPHERE, mujoco.mjtWrap.mjWRAP_CYLINDER)


class Actuated(NamedTuple):
    """The names of the joints and of the tendons that an MJCF's actuators act on."""

    joints: set[str]
    tendons: set[str]

    @classmethod
    def of(cls, spec: mujoco.MjSpec) -> "Actuated":
        return cls(
            {each.target for each in spec.actuators if each.trntype in _JOINT_TRANSMISSIONS},
            {each.target for each in spec.actuators if each.trntype == mujoco.mjtTrn.mjTRN_TENDON},
        )


class Mechanism:
    """The joints, tendons and equality constraints of a spec, and of the model compiled from it.

    Joints are held as the model's ids. The extra ones are neither described nor free.
    """

    def __init__(
        self, spec: mujoco.MjSpec, model: mujoco.MjModel, joints: list[str], source: str
    ) -> None:
        self._spec, self._model, self._source = spec, model, source
        self._described = {model.joint(name).id for name in joints}
        is_free = model.jnt_type == mujoco.mjtJoint.mjJNT_FREE
        self._extra = {joint for joint in range(model.njnt) if not is_free[joint]} - self._described

    def reduce(self, actuated: Actuated) -> list[str]:
        """Edit the spec so that it has only the described joints, and return notes on that."""
        self._require_no_passive_joints(actuated)
        notes = self._check_driven_tendons(actuated)
        tethers, unused = self._equalities_to_delete()
        unused += self._tendons_to_delete()
        unused += [joint for joint in self._spec.joints if joint.id in self._extra]
        if tethers:
            names = ", ".join(equality.name or equality.name1 for equality in tethers)
            notes.append(f"the MJCF's constraints to the world are ignored: {names}")
        if self._extra:
            notes.append(
                "the MJCF's joints that the description lacks are fixed in place: "
                + self._names(self._extra)
            )
        for element in [*tethers, *unused]:
            self._spec.delete(element)
        return notes

    def _require_no_passive_joints(self, actuated: Actuated) -> None:
        """Refuse an extra joint that carries described ones, if the MJCF gives it no motor."""
        if not (actuated.joints or actuated.tendons):
            return  # The MJCF does not say which joints have motors.
        model = self._model
        carrying = {
            above
            for joint in self._described
            for above in joints_above(model, model.jnt_bodyid[joint])
        }
        passive = {j for j in carrying & self._extra if model.joint(j).name not in actuated.joints}
        if passive:
            raise MismatchError(
                f"{self._source}: no actuator drives {self._names(passive)}, and passive joints "
                "are not supported; describe each with its motor, or remove it from the MJCF"
            )

    def _check_driven_tendons(self, actuated: Actuated) -> list[str]:
        """Refuse tendons that give their joints more or fewer motors than one each."""
        model = self._model
        spans = {
            model.tendon(tendon).name: self._tendon_joints(tendon)
            for tendon in range(model.ntendon)
            if model.tendon(tendon).name in actuated.tendons
        }
        tendons = [name for name, span in spans.items() if span & self._described]
        if not tendons:
            return []
        joints = {joint for name in tendons for joint in spans[name]}
        motors = len(tendons) + sum(model.joint(joint).name in actuated.joints for joint in joints)
        if motors != len(joints):
            unsupported = "more motors than joints" if motors > len(joints) else "passive joints"
            raise MismatchError(
                f"{self._source}: the tendons {', '.join(tendons)} drive {self._names(joints)}, "
                f"whose number of motors is {motors}, not {len(joints)}; {unsupported} are not "
                "supported, since each joint must have one motor that turns it both ways"
            )
        return [
            f"the MJCF's motors on the tendons {', '.join(tendons)} are ignored, "
            "and the cables run as the description's chains say"
        ]

    def _tendons_to_delete(self) -> list[mujoco.MjsTendon]:
        """Return the tendons that span extra joints alone. The others stay, as springs or stops."""
        unused = []
        for index, tendon in enumerate(self._spec.tendons):
            joints = self._tendon_joints(index)
            if joints & self._extra:
                self._require_only_extra(joints, "a tendon")
                unused.append(tendon)
        return unused

    def _equalities_to_delete(self) -> tuple[list[mujoco.MjsEquality], list[mujoco.MjsEquality]]:
        """Return the constraints that tie the robot to the world, and those that do nothing."""
        model, tethers, unused = self._model, [], []
        for index, equality in enumerate(self._spec.equalities):
            ends = [end for end in (model.eq_obj1id[index], model.eq_obj2id[index]) if end >= 0]
            if equality.type == mujoco.mjtEq.mjEQ_JOINT:
                joints = set(map(int, ends))
            elif equality.type == mujoco.mjtEq.mjEQ_TENDON:
                joints = {joint for end in ends for joint in self._tendon_joints(end)}
            else:
                on_sites = model.eq_objtype[index] == mujoco.mjtObj.mjOBJ_SITE
                bodies = model.site_bodyid[ends].tolist() if on_sites else ends
                if 0 in bodies and equality.active:
                    tethers.append(equality)
                    continue
                joints = self._joints_between(bodies)
            if equality.active:
                self._require_only_extra(joints, "an equality constraint")
            unused.append(equality)
        return tethers, unused

    def _require_only_extra(self, joints: set[int], coupler: str) -> None:
        if joints & self._described:
            raise MismatchError(
                f"{self._source}: {coupler} ties {self._names(joints)}, and passive joints and "
                "closed loops are not supported; use an MJCF in which each joint moves freely"
            )

    def _tendon_joints(self, tendon: int) -> set[int]:
        """Return the joints that change a tendon's length."""
        model, joints, bodies = self._model, set(), []
        first = model.tendon_adr[tendon]
        for wrap in range(first, first + model.tendon_num[tendon]):
            kind, target = mujoco.mjtWrap(model.wrap_type[wrap]), int(model.wrap_objid[wrap])
            if kind == mujoco.mjtWrap.mjWRAP_JOINT:
                joints.add(target)
            elif kind == mujoco.mjtWrap.mjWRAP_SITE:
                bodies.append(model.site_bodyid[target])
            elif kind in _GEOM_WRAPS:
                bodies.append(model.geom_bodyid[target])
        return joints | self._joints_between(bodies)

    def _joints_between(self, bodies: list[int]) -> set[int]:
        """Return the joints that move some of these bodies, but not all."""
        above = [set(joints_above(self._model, body)) for body in bodies]
        return set.union(*above) - set.intersection(*above) if above else set()

    def _names(self, joints: set[int]) -> str:
        model = self._model
        return ", ".join(
            model.joint(joint).name or f"a joint of {model.body(model.jnt_bodyid[joint]).name}"
            for joint in sorted(joints)
        )
