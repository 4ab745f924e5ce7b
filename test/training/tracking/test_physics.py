import mujoco
import numpy as np
import pytest

from batches import ONE_THREAD, environment, recipe
from tendon_wbc import shipped
from tendon_wbc.robot.description import Robot
from tendon_wbc_training.tracking.physics.batch import Build, Stepping, training_model
from tendon_wbc_training.tracking.physics.choice import backend
from tendon_wbc_training.tracking.task.bodies import Bodies


@pytest.fixture(params=["x3", "x3, hinged off centre", "g1"])
def robot(request, x3, tmp_path):
    if request.param == "g1":
        mjcf = request.getfixturevalue("public_data") / "robots/g1.xml"
        return Robot.load(shipped.ROBOTS.locate("g1"), mjcf)
    text = x3.mjcf().read_text()
    if request.param != "x3":
        text = text.replace('knee_joint" axis', 'knee_joint" pos="0.02 0 0.05" ref="0.2" axis')
        text = text.replace('elbow_link" pos', 'elbow_link" euler="0.1 0.2 0.3" pos')
    (tmp_path / "robot.xml").write_text(text)
    return Robot(x3.description, tmp_path / "robot.xml")


def test_the_compiled_kinematics_are_mujocos_link_by_name(robot):
    model, rng = training_model(robot, Stepping(steps_per_tick=4)), np.random.default_rng(0)
    data = mujoco.MjData(model)
    data.qpos, data.qvel = rng.normal(size=model.nq), rng.normal(size=model.nv)
    mujoco.mj_normalizeQuat(model, data.qpos)
    mujoco.mj_forward(model, data)
    mujoco.mj_subtreeVel(model, data)
    bodies = Bodies(model, robot)
    truth = bodies.measure(data.qpos[None], data.qvel[None])
    frame, velocity = truth.frame, np.empty(6)
    for link, name in enumerate(robot.links):
        body = data.body(name)
        mujoco.mj_objectVelocity(model, data, mujoco.mjtObj.mjOBJ_XBODY, body.id, velocity, 0)
        assert frame.link_pos_w[0, link] == pytest.approx(body.xpos)
        assert frame.link_quat_w[0, link] == pytest.approx(body.xquat)
        assert np.r_[frame.link_ang_vel_w[0, link], frame.link_lin_vel_w[0, link]] == pytest.approx(
            velocity
        )
    assert truth.imu_quat_w[0] == pytest.approx(data.body(robot.description.imu.link).xquat)
    assert truth.com_pos_w[0] == pytest.approx(data.subtree_com[0])
    assert truth.com_vel_w[0] == pytest.approx(data.subtree_linvel[0])
    assert np.concatenate(bodies.state(frame), axis=1)[0] == pytest.approx(
        np.r_[data.qpos, data.qvel]
    )


def test_a_rebuilt_robot_moves_as_a_model_compiled_that_way(x3):
    model = training_model(x3, Stepping(steps_per_tick=4))
    torso = model.body("torso_link")
    physics, com = ONE_THREAD(model, torso.id, 2), torso.ipos + np.array([0.02, 0.05, -0.05])
    physics.rebuild(
        np.array([1]), Build(0.8 * x3.kp[None], 1.2 * x3.kd[None], np.array([0.3]), com)
    )
    qpos, qvel = np.tile(model.qpos0, (2, 1)), np.zeros((2, model.nv))
    qpos[:, 2], qvel[:, 1] = 0.7905, 1.0

    torso.ipos, model.geom_friction[:, 0] = com, 0.3
    model.actuator_gainprm[:, 0] *= 0.8
    model.actuator_biasprm[:, 1:3] *= [0.8, 1.2]
    data = mujoco.MjData(model)
    data.qpos, data.qvel, data.ctrl = qpos[1], qvel[1], x3.default_pos
    mujoco.mj_step(model, data, 40)
    for _ in range(10):
        qpos, qvel, _ = physics.step(qpos, qvel, np.tile(x3.default_pos, (2, 1)))
    assert qpos[1] == pytest.approx(data.qpos, abs=1e-9)
    assert np.abs(qpos[0] - data.qpos).max() > 0.02


def test_warp_and_threaded_mujoco_agree(kinematics, x3):
    """Tick by tick from the same states: randomised, on the floor, one with its legs crossed."""
    chosen = recipe("paper")
    threaded = environment(kinematics, chosen)
    warp = environment(kinematics, chosen, backend=backend("warp", "cpu", 1))
    threaded.episodes.qpos[0, 7:] = 0.0
    threaded.episodes.qpos[0, [2, 8, 14]] = [2.0, -0.11, 0.11]
    threaded.episodes.qpos[:, 2] += 1e-4  # Exactly on the floor, rounding decides what touches.
    rng, touches = np.random.default_rng(1), 0
    for _ in range(12):
        warp.episodes.qpos[:], warp.episodes.qvel[:] = (
            threaded.episodes.qpos,
            threaded.episodes.qvel,
        )
        action = rng.normal(0, 0.3, (4, 28))
        ours, theirs = threaded.step(action), warp.step(action)
        assert warp.episodes.qpos == pytest.approx(threaded.episodes.qpos, abs=1e-5)
        assert warp.episodes.qvel == pytest.approx(threaded.episodes.qvel, abs=1e-3)
        apart = ours.terms[-1] == 0  # Between the robot's own shapes, they pick other points.
        assert theirs.terms[:, apart] == pytest.approx(ours.terms[:, apart], abs=1e-3)
        assert ((theirs.terms[-1] < 0) == (ours.terms[-1] < 0)).all()
        assert (theirs.failed == ours.failed).all()
        touches += (ours.terms[-1] < 0).sum()
    assert touches
