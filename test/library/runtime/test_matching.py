"""What is made for another robot is refused; order and heading change nothing."""

import shutil

import numpy as np
import pytest

from examples import (
    applied,
    edited_npz,
    edited_x3,
    edited_yaml,
    linear_policy,
    load_yaml,
    reactive_policy,
    run,
    shuffled,
)
from tendon_wbc import shipped
from tendon_wbc.errors import MismatchError
from tendon_wbc.math import rotation
from tendon_wbc.runtime.config import resolve
from tendon_wbc.runtime.controller import Controller
from tendon_wbc.runtime.settings import Settings

KNEE = "left_knee_joint"
SWING = shipped.MOTIONS.locate("swing")
CALIBRATION = shipped.CALIBRATIONS.locate("x3-unit1")


def edited_model(assets, tmp_path, edit):
    folder = shutil.copytree(assets.locate("x3"), tmp_path / assets.kind)
    edited_yaml(folder / "manifest.yaml", folder / "manifest.yaml", edit)
    return str(folder)


def without_knee(content):
    if "motors" in content:
        for cable in content["motors"].values():
            cable["joints"].pop(KNEE, None)
    elif "joints" in content:
        del content["joints"][KNEE]
    else:
        keep = content["joint_names"] != KNEE
        for key in ("joint_names", "joint_pos", "joint_vel"):
            content[key] = content[key][..., keep]


@pytest.mark.parametrize("option", ["policy", "mapper", "motion", "calibration"])
@pytest.mark.parametrize(
    ("edit", "difference"),
    [
        (lambda content: content.update(robot="h1"), "made for the robot h1 .*not for x3"),
        (without_knee, f"lacks the joints {KNEE}$"),
    ],
)
def test_a_misfit_is_refused_with_its_difference(tmp_path, option, edit, difference):
    made = {
        "policy": lambda: edited_model(shipped.POLICIES, tmp_path, edit),
        "mapper": lambda: edited_model(shipped.MAPPERS, tmp_path, edit),
        "motion": lambda: [edited_npz(SWING, tmp_path / "motion.npz", edit)],
        "calibration": lambda: edited_yaml(CALIBRATION, tmp_path / "calibration.yaml", edit),
    }[option]()
    with pytest.raises(MismatchError, match=f"{option}.*{difference}"):
        Controller.build(resolve(Settings(**{option: made})))


@pytest.fixture(scope="module")
def policy(tmp_path_factory):
    return str(reactive_policy(tmp_path_factory.mktemp("policy") / "reactive", 28))


@pytest.fixture
def commands(tmp_path, policy):
    """Return a function that runs with some settings, and returns the applied commands."""

    def record(**options):
        folder = tmp_path / f"bag{len(list(tmp_path.glob('bag*')))}"
        assert run(**({"policy": policy, "seconds": 2, "record": str(folder)} | options)).completed
        return applied(folder)

    return record


def test_a_shuffled_clip_gives_the_same_commands(tmp_path, commands):
    def shuffle(arrays):
        rng = np.random.default_rng(0)
        orders = {"joint": rng.permutation(28), "link": rng.permutation(14)}
        for key, values in arrays.items():
            if (order := orders.get(key.partition("_")[0])) is not None:
                arrays[key] = values[order] if values.ndim == 1 else values[:, order]

    other = edited_npz(SWING, tmp_path / "shuffled.npz", shuffle)
    assert np.array_equal(commands(motion=[other]), commands(motion=["swing"]))


def test_a_shuffled_calibration_gives_the_same_commands(tmp_path, commands):
    def shuffle(content):
        content["motors"] = shuffled(content["motors"])

    other = edited_yaml(CALIBRATION, tmp_path / "shuffled.yaml", shuffle)
    assert np.array_equal(commands(calibration=other), commands(calibration="x3-unit1"))


def test_a_policy_in_another_order_gives_the_same_commands(tmp_path, commands, x3):
    joints = load_yaml(shipped.POLICIES.locate("x3") / "manifest.yaml")["joints"]
    order = [x3.joints.index(name) for name in shuffled(joints)]
    weights, terms = np.random.default_rng(1).normal(0, 0.05, (28, 28)), [{"name": "joint_pos"}]
    plain = linear_policy(tmp_path / "a", weights, terms)
    other = linear_policy(tmp_path / "b", weights[order][:, order], terms, joints=shuffled(joints))
    expected = commands(policy=str(plain.folder))
    assert commands(policy=str(other.folder)) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("mapping", ["off", "on", "feedback"])
def test_a_robot_in_another_order_gets_the_same_command_at_each_motor(
    tmp_path, commands, x3, mapping
):
    """To this robot, the policy, mapper, clip and calibration are all in another order."""

    def shuffle(content):
        content["joints"] = shuffled(content["joints"])
        content["tracked_links"].reverse()

    order = [x3.joints.index(name) for name in shuffled(x3.description.joints)]
    other = commands(robot=edited_x3(tmp_path, shuffle), mapping=mapping)
    assert other == pytest.approx(commands(mapping=mapping)[..., order], abs=1e-4)


@pytest.mark.parametrize("heading", [37, 180, -180])
def test_the_robots_heading_changes_nothing(commands, heading):
    assert commands(heading=heading) == pytest.approx(commands(), abs=1e-5)


def test_the_clips_heading_and_place_change_nothing(tmp_path, commands):
    def turn(arrays):
        quat = rotation.about_z(2.5)
        arrays["link_quat_w"] = rotation.multiply(quat, arrays["link_quat_w"])
        arrays["link_pos_w"] = rotation.rotate(quat, arrays["link_pos_w"]) + np.array([5, -3, 0])

    turned = edited_npz(SWING, tmp_path / "turned.npz", turn)
    assert commands(motion=[turned]) == pytest.approx(commands(), abs=1e-5)


@pytest.mark.parametrize(
    ("options", "expected"),
    [({}, "simulation"), ({"unit": 9}, "nominal"), ({"plant": "rigid"}, "nominal")],
)
def test_a_default_calibration_is_never_another_units(options, expected):
    assert resolve(Settings(**options)).calibration.origin.kind == expected
