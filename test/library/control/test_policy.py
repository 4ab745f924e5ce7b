"""`PolicyStage` and its observations: from a reference command to a joint target."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from examples import linear_policy, load_yaml, state, write_linear_network
from tendon_wbc import shipped
from tendon_wbc.control.observation import TERMS, ObservationBuilder, ObservationInputs, width
from tendon_wbc.control.policy import PolicyStage
from tendon_wbc.errors import InputError
from tendon_wbc.inference import model
from tendon_wbc.inference.manifest import ObservationSpec, PolicyManifest
from tendon_wbc.math.history import History
from tendon_wbc.motion import clip
from tendon_wbc.signals import Frame, ReferenceCommand

UPRIGHT = np.array([1.0, 0, 0, 0])


@pytest.fixture(scope="module")
def standing(x3, kinematics):
    return clip.standing(kinematics, x3.default_pos)[0]


def reference_command(x3, frame, tick, **changes):
    plant_state = state(x3, tick, **changes)
    return ReferenceCommand(plant_state, frame, UPRIGHT, in_clip=True, playing=True)


def builder_for(x3, terms, **options):
    return ObservationBuilder(ObservationSpec(terms=terms, **options), x3, np.arange(28), "test")


def observation_inputs(x3, frame, **changes):
    zeros = np.zeros(28)
    at_rest = ObservationInputs(
        x3, zeros, frame, zeros, zeros, UPRIGHT, np.zeros(3), UPRIGHT, zeros
    )
    return replace(at_rest, **changes)


@pytest.mark.parametrize(
    ("layout", "expected"),
    [
        ("by_term", [11, 12, 13, 21, 22, 23, 0, 0, -1, 0, 0, -1]),
        ("by_tick", [11, 12, 13, 0, 0, -1, 21, 22, 23, 0, 0, -1]),
    ],
)
def test_history_is_oldest_first_in_either_layout(x3, standing, layout, expected):
    terms = [{"name": "imu_gyro", "history": 2}, {"name": "imu_gravity", "history": 2}]
    builder = builder_for(x3, terms, layout=layout)
    history = History(builder.depth, builder.width)
    for tick in range(3):
        values = builder.read(observation_inputs(x3, standing, imu_gyro_b=10.0 * tick + np.r_[1:4]))
        observation = builder.arrange(history.push(tick, values))
    assert observation.tolist() == expected


@pytest.mark.parametrize(("scale_first", "expected"), [(False, [1.5, 3, -3]), (True, [1, 1, -1])])
def test_clip_and_scale_in_either_order(x3, standing, scale_first, expected):
    term = {"name": "imu_gyro", "clip": [-1, 1], "scale": [3], "scale_first": scale_first}
    builder = builder_for(x3, [term])
    observation = builder.read(observation_inputs(x3, standing, imu_gyro_b=np.array([0.5, 2, -2])))
    assert observation.tolist() == expected
    assert np.isnan(
        builder.read(observation_inputs(x3, standing, imu_gyro_b=np.full(3, np.inf)))
    ).all()


def test_the_body_terms_by_hand(x3, standing):
    """The reference faces +y and bows by 90°; the robot faces +y, upright."""
    bowed = Rotation.from_euler("ZY", [90, 90], degrees=True).as_quat(scalar_first=True)
    facing = Rotation.from_euler("Z", 90, degrees=True).as_quat(scalar_first=True)
    frame = replace(
        standing,
        link_quat_w=np.tile(bowed, (14, 1)),
        link_lin_vel_w=np.tile([0.0, 2, 0], (14, 1)),
        link_ang_vel_w=np.tile([-3.0, 0, 0], (14, 1)),
    )
    inputs = observation_inputs(x3, frame, anchor_quat_w=facing, imu_quat_w=bowed)
    expected = {
        "ref_anchor_lin_vel": [0, 0, 2],
        "ref_anchor_ang_vel": [0, 3, 0],
        "ref_anchor_gravity": [1, 0, 0],
        "imu_gravity": [1, 0, 0],
        "anchor_orientation_error": [0, 0, 0, 1, -1, 0],
        "ref_feet_height": [0.0275 - standing.link_pos_w[x3.root, 2]] * 2,
    }
    for name, values in expected.items():
        builder = builder_for(x3, [{"name": name}])
        assert builder.read(inputs) == pytest.approx(values, abs=1e-9), name


def test_terms_take_a_batch(x3, standing):
    single = observation_inputs(x3, standing, joint_pos=x3.default_pos)
    frames = Frame(*(np.stack([getattr(standing, name)] * 5) for name in clip.FIELDS))
    arrays = {
        n: np.stack([getattr(single, n)] * 5) for n in single.__slots__ if n not in ("robot", "ref")
    }
    for name in TERMS:
        builder = builder_for(x3, [{"name": name}])
        values = builder.read(replace(single, ref=frames, **arrays))
        assert values.shape == (5, width(name, x3))
        assert values[3] == pytest.approx(builder.read(single))


def test_equation_3_with_normaliser_and_both_clips(x3, standing, tmp_path):
    policy = linear_policy(tmp_path / "p", np.eye(28), [{"name": "joint_vel"}], mean=1.0, std=4.0)
    knee = x3.joints.index("left_knee_joint")
    wrist = x3.joints.index("left_wrist_pitch_joint")
    velocity, reference = np.full(28, 3.0), x3.default_pos.copy()
    velocity[[knee, wrist]] = 1000.0
    reference[wrist] = 0.88
    frame = replace(standing, joint_pos=reference)
    target = PolicyStage(policy, x3).step(reference_command(x3, frame, 0, joint_vel=velocity))
    assert target.position[0] == pytest.approx(-0.2 + 0.4 * 75 / 100 * 0.5)
    assert target.position[knee] == pytest.approx(0.45 + 0.32)
    assert target.position[wrist] == pytest.approx(0.95 * 0.5236 + 0.4)  # With overtravel.
    assert (target.kp[knee], target.kd[knee]) == (150, 4)


@pytest.fixture
def accumulator(x3, tmp_path):
    """A policy whose action is its last action plus the joint velocity."""
    terms = [{"name": "last_action"}, {"name": "joint_vel"}]
    return PolicyStage(linear_policy(tmp_path / "p", np.vstack([np.eye(28)] * 2), terms), x3)


def hip_action(stage, x3, standing, tick, velocity, mode="active"):
    """Step the policy, and return the action that the first joint's target shows."""
    target = stage.step(
        reference_command(x3, standing, tick, mode=mode, joint_vel=np.full(28, velocity))
    )
    return (target.position[0] + 0.2) / 0.3


@pytest.mark.parametrize("bad_value", [np.nan, np.inf])
def test_a_bad_value_gives_no_target_and_is_forgotten(accumulator, x3, standing, bad_value):
    actions = [
        hip_action(accumulator, x3, standing, t, v) for t, v in enumerate([0.1, bad_value, 0.2])
    ]
    assert actions == pytest.approx([0.1, np.nan, 0.3], nan_ok=True)


def test_actions_from_before_engagement_are_forgotten(accumulator, x3, standing):
    modes = ["hold", "hold", "active", "active"]
    actions = [hip_action(accumulator, x3, standing, t, 0.1, mode) for t, mode in enumerate(modes)]
    assert actions == pytest.approx([0.1, 0.1, 0.1, 0.2])


def test_a_term_without_a_sensor_is_refused_by_name(x3, tmp_path):
    policy = linear_policy(tmp_path / "p", np.zeros((3, 28)), [{"name": "base_lin_vel"}])
    with pytest.raises(InputError, match="cannot supply the observation terms base_lin_vel"):
        PolicyStage(policy, x3)


def test_a_network_of_another_width_is_refused(x3, tmp_path):
    policy = linear_policy(tmp_path / "p", np.zeros((4, 28)), [{"name": "imu_gyro"}])
    with pytest.raises(InputError, match=r"maps 4 values to 28, but .* needs 3 to 28"):
        PolicyStage(policy, x3)


def test_a_swapped_network_fails_its_check_vectors(tmp_path):
    folder = shutil.copytree(shipped.POLICIES.locate("x3"), tmp_path / "p")
    inputs = model.load(PolicyManifest, folder).network.inputs
    write_linear_network(folder / model.NETWORK, np.ones((inputs, 28)))
    with pytest.raises(InputError, match="check vectors"):
        model.load(PolicyManifest, folder)


def test_the_shipped_policy_has_the_robots_gains_and_pose(x3):
    joints = load_yaml(shipped.POLICIES.locate("x3") / model.MANIFEST)["joints"]
    stored = [[joints[name][key] for name in x3.joints] for key in ("kp", "kd", "default")]
    assert np.array(stored) == pytest.approx(np.array([x3.kp, x3.kd, x3.default_pos]))
