"""Small states, robots and policies that many tests start from."""

import json
import time
from dataclasses import replace

import numpy as np
import onnx
import onnx.parser
from ruamel.yaml import YAML

from tendon_wbc import shipped
from tendon_wbc.files import write_yaml
from tendon_wbc.inference import model
from tendon_wbc.inference.manifest import PolicyManifest
from tendon_wbc.recording.reader import Bag
from tendon_wbc.runtime.config import resolve
from tendon_wbc.runtime.loop import Loop
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.signals import JointTarget, PlantState, Sensors
from tendon_wbc.transport import topics


def sensors(robot, **changes):
    """Return the sensors of a robot that is upright and still in the default pose, with changes."""
    zeros = np.zeros(len(robot.joints))
    still = Sensors(
        joint_pos=robot.default_pos,
        joint_vel=zeros,
        motor_pos=robot.routing() @ robot.default_pos,
        motor_vel=zeros,
        motor_current=zeros,
        imu_quat_w=np.array([1.0, 0, 0, 0]),
        imu_gyro_b=np.zeros(3),
        root_pos_w=np.empty(0),
    )
    return replace(still, **changes)


def state(robot, tick, mode="active", fallback=False, **changes):
    """Return a plant state with the `sensors` above, whose last command is where the motors are."""
    measured = sensors(robot, **changes)
    return PlantState(1, tick, 0, mode, "off", fallback, measured, measured.motor_pos)


def joint_target(robot, position, tick=0, **changes):
    """Return a target with the robot's gains, in answer to the `state` above."""
    return JointTarget(state(robot, tick, **changes), position, robot.kp, robot.kd)


def load_yaml(path):
    return YAML(typ="safe").load(path)


def edited_yaml(source, target, edit):
    """Copy a YAML file, with `edit` applied in place to its content, and return the new path."""
    content = load_yaml(source)
    edit(content)
    write_yaml(content, target)
    return str(target)


def edited_x3(folder, edit):
    """Write the X3's description with `edit` applied in place, and return its path."""

    def with_model(content):
        content["model"] = str(shipped.ROBOTS.locate("x3").with_suffix(".xml"))
        edit(content)

    return edited_yaml(shipped.ROBOTS.locate("x3"), folder / "robot.yaml", with_model)


def edited_npz(source, target, edit):
    """Copy an .npz file, with `edit` applied in place to its arrays, and return the new path."""
    arrays = dict(np.load(source))
    edit(arrays)
    np.savez(target, **arrays)
    return str(target)


def shuffled(mapping, seed=0):
    names = np.random.default_rng(seed).permutation(list(mapping)).tolist()
    return {name: mapping[name] for name in names}


def write_linear_network(path, weights, **save_options):
    """Write an ONNX network that multiplies by `weights`, (inputs, outputs)."""
    inputs, outputs = weights.shape
    network = onnx.parser.parse_model(
        f"""<ir_version: 8, opset_import: ["": 17]>
        linear (float[1, {inputs}] x) => (float[1, {outputs}] y) {{ y = MatMul(x, w) }}"""
    )
    network.graph.initializer.append(onnx.numpy_helper.from_array(weights.astype("f"), "w"))
    onnx.save(network, path, **save_options)


def linear_policy(folder, weights, terms, mean=0.0, std=1.0, **changes):
    """Write and return an X3 policy for the gantry, whose network is the matrix `weights`."""
    content = load_yaml(shipped.POLICIES.locate("x3") / model.MANIFEST)
    content |= {"balances": False, "motion": "swing", "action": {"form": "residual", "clip": 1.0}}
    content |= {"observation": {"terms": terms}} | changes
    folder.mkdir()
    write_linear_network(folder / model.NETWORK, weights)
    ones = np.ones(len(weights))
    arrays = {"observation_mean": mean * ones, "observation_std": std * ones}
    return model.finish_folder(folder, PolicyManifest.model_validate(content), arrays)


def reactive_policy(folder, joints):
    """Write a policy that reads every kind of term, with history, and return its folder."""
    terms = [
        {"name": "ref_joint_pos+joint_pos", "history": 2},
        {"name": "last_action", "history": 3},
        {"name": "anchor_orientation_error"},
        {"name": "imu_gyro"},
    ]
    weights = np.random.default_rng(0).normal(0, 0.02, (7 * joints + 9, joints))
    return linear_policy(folder, weights, terms).folder


def run(**options):
    """Run the plain loop to its end with these settings, and return the result."""
    return Loop(resolve(Settings(**options))).run_to_end()


def applied(bag):
    """Return every position, kp and kd that reached the motors in a bag, (ticks, 3, motors)."""
    servos = [command.servo for command in Bag(bag).read(topics.APPLIED)]
    return np.array([[servo.position, servo.kp, servo.kd] for servo in servos])


def reported(main, capsys, *words):
    """Run a command that must succeed, and return its `--json` output."""
    assert main([*map(str, words), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def refusal(main, capsys, *words):
    """Run a command that must exit with status 2, and return its one line of error."""
    try:
        status = main(list(map(str, words)))
    except SystemExit as stop:
        status = stop.code
    out, err = capsys.readouterr()
    assert (status, out, err.count("\n")) == (2, "", 1), err
    return err


def wait_for(condition):
    """Poll until `condition()` is true, and fail after a minute."""
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)
