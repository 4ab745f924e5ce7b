"""Writes a whole mapper as one ONNX file: its affine maps, history, network and motor limits."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnx.compose
import onnx.parser

from tendon_wbc.control.mapper import CHANNELS
from tendon_wbc.errors import InputError
from tendon_wbc.files import atomic_create
from tendon_wbc.inference import model
from tendon_wbc.inference.onnx import open_session
from tendon_wbc.math.arrays import HUGE
from tendon_wbc.standalone import TendonMapper

FORMAT = 1
TOLERANCE_RAD = 1e-5
CHECK_TICKS = 20
"""The file's commands must stay within `TOLERANCE_RAD` of the mapper's for this many ticks."""
CHECK_SPREAD = 0.05
"""The standard deviation of the check's inputs, in their own units as seen from the joints."""
UNITS = {
    "target": "rad",
    "joint_pos": "rad",
    "joint_vel": "rad/s",
    "motor_pos": "rad",
    "motor_vel": "rad/s",
    "motor_current": "as in the recordings; motor_peak_current is its value at full torque",
    "last_command": "rad",
    "command": "rad",
    "kp": "N m/rad",
    "kd": "N m s/rad",
}
DESCRIPTION = (
    "A tendon mapper. At rate_hz, give it a joint target, the sensors and its last next_state as "
    "state, which is all zeros at the start. If ok is true, send command to the motors' PD loops, "
    "with motor_kp and motor_kd. It limits neither torque nor speed, and detects no faults."
)
# The state is a flag that is 1 once a step has been made, and then the history. With the flag at
# 0, the history is filled with this tick's features, as `math.history.advance` does.
# In a Cast, 1 is float32, 6 is int32, 9 is bool and 11 is float64.
BEFORE_NETWORK = """
    flag = Slice(state, zero, one)
    started = Cast<to = 9>(flag)
    previous = Where(started, last_command, motor_pos)
    inputs = Concat<axis = 0>(
        target, joint_pos, joint_vel, motor_pos, motor_vel, motor_current, previous
    )
    product = MatMul(matrix, inputs)
    affine = Add(product, offset)
    linear = Slice(affine, zero, joint_count)
    features = Slice(affine, joint_count, end)
    kept = Slice(state, second_tick, end)
    advanced = Concat<axis = 0>(kept, features)
    filled = Tile(features, history_length)
    history = Where(started, advanced, filled)
    row = Reshape(history, row_shape)
    network_input = Cast<to = 1>(row)
"""
AFTER_NETWORK = """
    correction_row = Cast<to = 11>(network_output)
    correction = Reshape(correction_row, joint_count)
    mapped = Add(linear, correction)
    ordered = Gather(mapped, to_robot_order)
    raised = Max(ordered, lowest)
    clipped = Min(raised, highest)
    checked = Concat<axis = 0>(inputs, mapped)
    sizes = Abs(checked)
    are_usable = Less(sizes, huge)
    usable_numbers = Cast<to = 6>(are_usable)
    all_usable = ReduceMin(usable_numbers)
    ok = Cast<to = 9>(all_usable)
    command = Where(ok, clipped, not_a_number)
    new_state = Concat<axis = 0>(started_flag, history)
    next_state = Where(ok, new_state, state)
"""


def export_mapper(mapper: TendonMapper, out: Path) -> float:
    """Write the new file, and return its largest difference from the mapper on a check, in rad."""
    proto = _model(mapper)
    proto.doc_string = DESCRIPTION
    entries = {key: json.dumps(value) for key, value in _metadata(mapper).items()}
    onnx.helper.set_model_props(proto, entries)
    with atomic_create(out) as scratch:
        onnx.save(proto, scratch, format="protobuf")
        error = _largest_difference(mapper, scratch)
        if not error <= TOLERANCE_RAD:
            raise InputError(
                f"{mapper.stage.model.folder}: as one file it is {error:.3g} rad from the mapper "
                f"itself, and the limit is {TOLERANCE_RAD}, so nothing was written"
            )
    return error


def state_size(mapper: TendonMapper) -> int:
    """Return the number of values in the file's state."""
    return 1 + mapper.stage.model.network.inputs


def _model(mapper: TendonMapper) -> onnx.ModelProto:
    """Return the mapper's network, wrapped in the steps that `MapperStage` runs around it."""
    path = mapper.stage.model.folder / model.NETWORK
    network = onnx.compose.add_prefix(onnx.load(path), "network/")
    vector, state = f"double[{len(mapper.joints)}]", f"double[{state_size(mapper)}]"
    inputs = ", ".join(f"{vector} {channel}" for channel in CHANNELS)
    graph = onnx.parser.parse_graph(
        f"tendon_mapper ({inputs}, {state} state) => "
        f"({vector} command, {state} next_state, bool[1] ok) {{ {BEFORE_NETWORK} }}"
    )
    graph.node.extend(
        [
            onnx.helper.make_node("Identity", ["network_input"], [network.graph.input[0].name]),
            *network.graph.node,
            onnx.helper.make_node("Identity", [network.graph.output[0].name], ["network_output"]),
            *onnx.parser.parse_graph(f"after () => () {{ {AFTER_NETWORK} }}").node,
        ]
    )
    graph.initializer.extend(network.graph.initializer)
    for name, values in _constants(mapper).items():
        graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(values), name))
    return onnx.helper.make_model(
        graph,
        ir_version=network.ir_version,
        opset_imports=network.opset_import,
        functions=network.functions,
        producer_name="tendon-wbc",
    )


def _constants(mapper: TendonMapper) -> dict[str, Any]:
    stage, joints = mapper.stage, len(mapper.joints)
    lowest, highest = mapper.calibration.motor_limits
    return {
        "matrix": stage.matrix,
        "offset": stage.offset,
        "to_robot_order": stage.to_robot_order,
        "lowest": lowest,
        "highest": highest,
        "zero": [0],
        "one": [1],
        "end": [np.iinfo(np.int64).max],
        "joint_count": [joints],
        "second_tick": [1 + len(stage.offset) - joints],
        "history_length": [stage.model.manifest.history],
        "row_shape": [1, -1],
        "started_flag": [1.0],
        "huge": HUGE,
        "not_a_number": np.nan,
    }


def _metadata(mapper: TendonMapper) -> dict[str, Any]:
    """Return what a program needs to know to use the file. Lists are in its arrays' order."""
    calibration, loaded = mapper.calibration, mapper.stage.model
    metadata = {
        "format": FORMAT,
        "robot": loaded.manifest.robot,
        "joint_names": mapper.joints,
        "motor_names": mapper.motors,
        "rate_hz": mapper.rate_hz,
        "delay_ms": mapper.delay_ms,
        "units": UNITS,
        "motor_kp": calibration.motor_gain(mapper.joint_kp).tolist(),
        "motor_kd": calibration.motor_gain(mapper.joint_kd).tolist(),
        "joint_kp": mapper.joint_kp.tolist(),
        "joint_kd": mapper.joint_kd.tolist(),
        "motor_limits": calibration.motor_limits.T.tolist(),
        "motor_peak_current": calibration.peak_current.tolist(),
        "objective": loaded.manifest.objective,
        "origin": calibration.origin.kind,
        "mapper_sha256": model.folder_sha256(loaded.folder),
    }
    if calibration.wiring:
        for key in ("joint_sign", "joint_zero", "motor_sign", "motor_zero"):
            metadata[key] = getattr(calibration.wiring, key).tolist()
    return metadata


def _largest_difference(mapper: TendonMapper, path: Path) -> float:
    """Step the file and the mapper through readings near the default pose, and compare them."""
    session, rng = open_session(path), np.random.default_rng(0)
    joint_pos, gearing = mapper.calibration.robot.default_pos, mapper.calibration.gearing
    motor_pos = mapper.calibration.motor_pos(joint_pos)
    at_rest = dict.fromkeys(CHANNELS, np.zeros_like(joint_pos))
    at_rest |= {"target": joint_pos, "joint_pos": joint_pos}
    at_rest |= {"motor_pos": motor_pos, "last_command": motor_pos}
    spreads = dict.fromkeys(CHANNELS, np.full_like(gearing, CHECK_SPREAD))
    spreads |= dict.fromkeys(("motor_pos", "motor_vel", "last_command"), CHECK_SPREAD * gearing)
    spreads["motor_current"] = CHECK_SPREAD / gearing
    state, differences = np.zeros(state_size(mapper)), []
    mapper.reset()
    for _ in range(CHECK_TICKS):
        inputs = {name: rng.normal(values, spreads[name]) for name, values in at_rest.items()}
        command, state = session.run(["command", "next_state"], inputs | {"state": state})
        differences.append(command - mapper.step(**inputs).position)
    mapper.reset()
    return float(np.abs(differences).max())
