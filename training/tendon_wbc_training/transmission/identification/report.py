"""A survey, and the checks of a mapper, as people read them."""

from io import BytesIO
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from tendon_wbc import page
from tendon_wbc.cli.text import number
from tendon_wbc.page import Section
from tendon_wbc_training.transmission.identification.predictors import static_map
from tendon_wbc_training.transmission.identification.sensor_faults import listed
from tendon_wbc_training.transmission.identification.summary import Survey

PAGE = "report.html"
POINTS = 1500
HEADINGS = {"static": "static", "linear": "ridge", "model": "model", "physics": "physics alone"}


def paragraphs(survey: Survey, content: dict[str, Any]) -> list[str]:
    errors = ", ".join(f"{HEADINGS[k]} {own:.4f}" for k, own in content["heldout_rmse"].items())
    found = [
        f"{content['samples']} samples over {survey.log.seconds:.0f} s, origin "
        f"{content['origin']}. Trajectories: {content['trajectories']}. Gaps, lost samples or "
        f"restarts: {content['breaks']}. Held out: {content['heldout_samples']} samples.",
        *survey.log.notes,
        f"Held-out error of the next joint position, rad RMS: {errors}.",
    ]
    if survey.physics:
        low, usual, high = (1000.0 * delay for delay in survey.physics.delays_s)
        found.append(f"The command delay is {usual:.1f} ms ({low:.1f} to {high:.1f}).")
    if survey.faults:
        found.append(f"FAULTS. {listed(survey.faults)}.")
    return found + [f"Not covered. {text}" for text in content["not_covered"]]


def sections(content: dict[str, Any]) -> list[Section]:
    def span(ends: list[float] | None, digits: int) -> str:
        return "-" if ends is None else " to ".join(f"{end:z.{digits}f}" for end in ends)

    kinds, joints = list(content["heldout_rmse"]), content["joints"].items()
    found = [
        Section(
            "Joints",
            "Held-out error of the next position in rad RMS. The cable's backlash, as ± rad, and "
            "stiffness, in N·m/rad, are as its motor meets them. Then what the data covered.",
            ["joint", *map(HEADINGS.__getitem__, kinds), "backlash", "stiffness", "rad", "N·m"],
            [
                [
                    name,
                    *(number(own["heldout_rmse"][kind], 4) for kind in kinds),
                    number(own["backlash_rad"], 3),
                    number(own["stiffness_nm_per_rad"], 0),
                    span(own["angle_rad"], 2),
                    span(own["torque_nm"], 1),
                ]
                for name, own in joints
            ],
        )
    ]
    if "checks" in content:
        note = (
            "In the identified model, on held-out trajectories: the torque that the joints failed "
            "to get, over kp, in rad RMS; and how far a command still moves a tick at rest, in rad."
        )
        rows = [
            [" to ".join(f"{end:.0f}" for end in check["delay_ms"])]
            + [
                number(value, 4)
                for value in (*check["torque_error_rad"].values(), check["ringing"])
            ]
            for check in content["checks"]
        ]
        found.append(
            Section("Mapper", note, ["delay, ms", "off", "feedback", "on", "ringing"], rows)
        )
    return found


def write_page(folder: Path, survey: Survey, content: dict[str, Any]) -> None:
    svgs = {}
    with matplotlib.rc_context(page.FIGURE_STYLE | {"svg.fonttype": "none"}):
        for caption, figure in (_hysteresis(survey), _coupling(survey)):
            figure.savefig(stream := BytesIO(), format="svg", dpi=80, metadata={"Date": None})
            svgs[caption] = stream.getvalue()
    words = [*content.get("warnings", []), *paragraphs(survey, content)]
    text = page.render("The transmission", words, sections(content), svgs)
    (folder / PAGE).write_text(text, "utf-8")


def _hysteresis(survey: Survey) -> tuple[str, Figure]:
    log, torque = survey.log, survey.torque
    command, joint_pos = log.signals["command"], log.signals["joint_pos"]
    if survey.physics and torque is not None:
        matrix, offset = survey.physics.model.matrix.numpy(), survey.physics.model.offset.numpy()
        x, y = torque[:-1], (log.signals["motor_pos"] - joint_pos @ matrix.T - offset)[:-1]
        caption = "how far each motor leads its joints, in rad, against its torque, in N·m"
    else:
        matrix, offset = static_map(log)
        x, y = command[:-1], joint_pos[1:] - command[:-1] @ matrix.T - offset
        caption = "how far each joint is from the static map against its command, in rad"
    rows = np.flatnonzero(np.diff(log.stretch) == 0)
    rows = rows[:: 1 + len(rows) // POINTS]
    rising = (joint_pos[rows + 1] > joint_pos[rows]).T
    columns = min(len(log.joints), 4)
    lines = -(-len(log.joints) // columns)
    figure = Figure(figsize=(9.0, 0.4 + 1.7 * lines), layout="constrained")
    for j, name in enumerate(log.joints):
        axes = figure.add_subplot(lines, columns, j + 1, title=name)
        colours = np.where(rising[j], "#0072b2", "#d55e00")
        axes.scatter(x[rows, j], y[rows, j], 2.0, colours, linewidths=0.0, rasterized=True)
        axes.locator_params(nbins=3)
    return f"Hysteresis: {caption}. Blue while the joint rises, orange while it falls.", figure


def _coupling(survey: Survey) -> tuple[str, Figure]:
    physics, names = survey.physics, survey.log.joints
    matrix = np.linalg.inv(physics.model.matrix.numpy()) if physics else static_map(survey.log)[0]
    figure = Figure(figsize=(9.0, 3.0 + 0.17 * len(names)), layout="constrained")
    axes, most = figure.add_subplot(), np.abs(matrix).max()
    image = axes.imshow(matrix, "RdBu", vmin=-most, vmax=most, interpolation="none")
    figure.colorbar(image, shrink=0.6)
    axes.set_xticks(range(len(names)), names, rotation=90)
    axes.set_yticks(range(len(names)), names)
    return "Coupling: how far each row's joint turns when each column's motor turns by 1.", figure
