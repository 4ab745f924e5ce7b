"""The command `tendon-train mapper export`."""

import argparse

from tendon_wbc.cli.program import Subcommands, add_command, report, user_path
from tendon_wbc.files import require_new


def add_commands(commands: Subcommands) -> None:
    parser = add_command(
        commands,
        "export",
        "Write a mapper as one ONNX file, for a control loop of your own.",
        _export,
        example="tendon-train mapper export x3 --out work/x3-mapper.onnx",
    )
    parser.add_argument("mapper", help="a mapper folder, or a shipped mapper's name")
    parser.add_argument("--out", type=user_path, required=True, help="the new ONNX file")
    parser.add_argument("--robot", help="the robot's YAML, if it is not a shipped robot")
    parser.add_argument(
        "--joints",
        nargs="+",
        metavar="NAME",
        help="all the joints, in the order of your arrays (default: the order of the robot's YAML)",
    )


def _export(arguments: argparse.Namespace) -> None:
    from tendon_wbc.standalone import TendonMapper
    from tendon_wbc_training.export.mapper_file import export_mapper, state_size

    require_new(arguments.out)
    mapper = TendonMapper.load(arguments.mapper, robot=arguments.robot, joints=arguments.joints)
    error = export_mapper(mapper, arguments.out)
    warnings = []
    if (origin := mapper.calibration.origin.kind) != "hardware":
        warnings.append(f"Its recordings' origin is {origin}, so do not run it on a real robot.")
    if mapper.stage.model.manifest.objective == "paper":
        warnings.append("It has the paper's objective, which is for simulation only.")
    content = {
        "out": str(arguments.out),
        "joints": mapper.joints,
        "state_size": state_size(mapper),
        "max_error": error,
        "warnings": warnings,
    }
    lines = [
        f"Wrote {arguments.out}: {len(mapper.joints)} joints at {mapper.rate_hz} Hz, with a state "
        f"of {state_size(mapper)} values. It is within {error:.1e} rad of the mapper.",
        "It has none of the bridge's protections, so your loop must limit torque and speed, "
        "and damp the motors on a fault.",
    ]
    report(arguments, content, "\n".join(lines + warnings))
