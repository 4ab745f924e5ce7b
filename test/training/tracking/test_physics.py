import mujoco
import numpy as np
import pytest
import torch

from batches import ONE_THREAD, environment, recipe, tensor
from tendon_wbc import shipped
from tendon_wbc.robot.description import Robot
from tendon_wbc_training.tracking.physics.batch import PhysicalParameters, Stepping, training_model
from tendon_wbc_training.tracking.physics.choice import backend
from tendon_wbc_training.tracking.task.state import RobotState, mujoco_columns
from tendon_wbc_training.tracking.task.task import TrackingTask


@pytest.fixture(params=["x3", "x3, hinged off centre and welded", "g1"])
def robot(request, x3, tmp_path):
    if request.param == "g1":
        mjcf = request.getfixturevalue("public_data") / "robots/g1.xml"
        return Robot.load(shipped.ROBOTS.locate("g1"), mjcf)
    text = x3.mjcf().read_text()
    if request.param != "x3":
        text = text.replace('knee_joint" axis', 'knee_joint" pos="0.02 0 0.05" ref="0.2" axis')
        text = text.replace('elbow_link" pos', 'elbow_link" euler="0.1 0.2 0.3" pos')
        start = '<body name="left_hip_roll_link"'
        text = text.replace(start, '<body pos="0 0.01 0" euler="0 0.2 0">' + start)
        end = '      </body>\n      <body name="right_hip_pitch_link"'
        text = text.replace(end, "</body>" + end)
    (tmp_path / "robot.xml").write_text(text)
    return Robot(x3.description, tmp_path / "robot.xml")


def test_the_batch_kinematics_are_mujocos_link_by_name(robot):
    task, rng = TrackingTask(recipe("paper"), robot, "cpu"), np.random.default_rng(0)
    model, data = task.model, mujoco.MjData(task.model)
    data.qpos, data.qvel = rng.normal(size=model.nq), rng.normal(size=model.nv)
    mujoco.mj_normalizeQuat(model, data.qpos)
    mujoco.mj_forward(model, data)
    mujoco.mj_subtreeVel(model, data)
    packed = tensor([np.r_[data.qpos, data.qvel][mujoco_columns(model, robot)]])
    measured = task.measure(RobotState.unpack(packed))
    frame, velocity = measured.frame, np.empty(6)

    def same(ours, theirs):
        assert ours.numpy() == pytest.approx(theirs, abs=2e-5)

    for link, name in enumerate(robot.links):
        body = data.body(name)
        mujoco.mj_objectVelocity(model, data, mujoco.mjtObj.mjOBJ_XBODY, body.id, velocity, 0)
        same(frame.link_pos_w[0, link], body.xpos)
        same(frame.link_quat_w[0, link], body.xquat)
        same(frame.link_ang_vel_w[0, link], velocity[:3])
        same(frame.link_lin_vel_w[0, link], velocity[3:])
    same(measured.imu_quat_w[0], data.body(robot.description.imu.link).xquat)
    same(measured.com_pos_w[0], data.subtree_com[0])
    same(measured.com_vel_w[0], data.subtree_linvel[0])
    same(RobotState.of_frame(frame, robot.root).pack(), packed.numpy())


def test_the_gradient_of_the_kinematics_is_mujocos_jacobian(robot):
    task = TrackingTask(recipe("paper"), robot, "cpu")
    model, data = task.model, mujoco.MjData(task.model)
    data.qpos[7:] = np.random.default_rng(0).normal(size=model.nq - 7)
    mujoco.mj_forward(model, data)
    packed = tensor([np.r_[data.qpos, data.qvel][mujoco_columns(model, robot)]]).requires_grad_()
    task.measure(RobotState.unpack(packed)).frame.link_pos_w[0, -1, 2].backward()
    jacobian = np.zeros((3, model.nv))
    mujoco.mj_jacBody(model, data, jacobian, None, model.body(robot.links[-1]).id)
    joints = [model.joint(name).dofadr[0] for name in robot.joints]
    ours = RobotState.unpack(packed.grad).joint_pos[0].numpy()
    assert ours == pytest.approx(jacobian[2, joints], abs=1e-5)


def test_a_rebuilt_robot_moves_as_a_model_compiled_that_way(x3):
    model = training_model(x3, Stepping(steps_per_tick=4))
    torso = model.body("torso_link")
    physics, com = ONE_THREAD(model, torso.id, 2), torso.ipos + np.array([0.02, 0.05, -0.05])
    draws = (0.8 * x3.kp, 1.2 * x3.kd, np.array([0.3]), com)
    physics.set_parameters(
        np.array([1]), PhysicalParameters(*(torch.tensor(values[None]) for values in draws))
    )
    qpos, qvel = np.tile(model.qpos0, (2, 1)), np.zeros((2, model.nv))
    qpos[:, 2], qvel[:, 1] = 0.7905, 1.0

    torso.ipos, model.geom_friction[:, 0] = com, 0.3
    model.actuator_gainprm[:, 0] *= 0.8
    model.actuator_biasprm[:, 1:3] *= [0.8, 1.2]
    data = mujoco.MjData(model)
    data.qpos, data.qvel, data.ctrl = qpos[1], qvel[1], x3.default_pos
    mujoco.mj_step(model, data, 40)
    qpos, qvel, targets = map(torch.tensor, (qpos, qvel, np.tile(x3.default_pos, (2, 1))))
    for _ in range(10):
        qpos, qvel, _ = physics.step(qpos, qvel, targets)
    qpos = qpos.numpy()
    assert qpos[1] == pytest.approx(data.qpos, abs=1e-9)
    assert np.abs(qpos[0] - data.qpos).max() > 0.02


@pytest.mark.long
def test_warp_and_threaded_mujoco_agree(kinematics, x3):
    """Tick by tick from the same states: randomised, on the floor, one with its legs crossed."""
    chosen = recipe("paper")
    threaded = environment(kinematics, chosen)
    warp = environment(kinematics, chosen, backend=backend("warp", "cpu", 1))
    state = threaded.episodes.state
    state[0, 7:35] = 0.0
    state[0, [2, 8, 14]] = tensor([2.0, -0.11, 0.11])
    state[:, 2] += 1e-4  # Exactly on the floor, rounding decides what touches.
    rng, touches = np.random.default_rng(1), 0
    for _ in range(12):
        warp.episodes.state.copy_(threaded.episodes.state)
        action = tensor(rng.normal(0, 0.3, (4, 28)))
        ours, theirs = threaded.step(action), warp.step(action)
        difference = (warp.episodes.state - threaded.episodes.state).abs()
        assert difference[:, :35].max() < 1e-5
        assert difference[:, 35:].max() < 1e-3
        apart = ours.terms[:, -1] == 0  # Between the robot's own shapes, they pick other points.
        torch.testing.assert_close(theirs.terms[apart], ours.terms[apart], atol=1e-3, rtol=0)
        assert torch.equal(theirs.terms[:, -1] == 0, apart)
        assert torch.equal(theirs.failed, ours.failed)
        touches += (~apart).sum()
    assert touches
