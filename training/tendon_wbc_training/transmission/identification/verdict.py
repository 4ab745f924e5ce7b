"""What the report of a transmission concludes, and what its reader should do next.

`content` is what `--json` prints: the summary's, and after a fit the mapper's too. A fit that gave
no mapper adds the cause, as `refusal`.
"""

from typing import Any

from tendon_wbc.cli.text import number
from tendon_wbc.page import Notes, Verdict
from tendon_wbc_training.transmission.identification.sensor_faults import describe_faults
from tendon_wbc_training.transmission.identification.summary import TransmissionSummary

_READ_THE_GAPS = (
    "Read “Gaps in the recordings”. If your motions go where the recordings did not, record those "
    "too, since the model is least sure there."
)


def conclude(summary: TransmissionSummary, content: dict[str, Any]) -> tuple[Verdict, Notes]:
    """Return the verdict on a fit, or on the recordings if there was none, and the next steps."""
    if "refusal" in content:
        verdict, steps = _refused_fit(content)
    elif "checks" in content:
        verdict, steps = _finished_fit(summary, content)
    else:
        verdict, steps = _recordings_alone(summary, content)
    if summary.physics and content["not_covered"]:
        steps.append(_READ_THE_GAPS)
    return verdict, Notes("What to do next", steps)


def _refused_fit(content: dict[str, Any]) -> tuple[Verdict, list[str]]:
    verdict = Verdict("No mapper was written.", [f"The cause: {content['refusal']}."], "bad")
    return verdict, [
        "Check the robot's YAML and MJCF against the robot, above all its drives and masses. Then "
        "record again with `tendon excite`, and fit again.",
        "To go on without a fit, run `tendon-train calibrate`. Then use the mapping `feedback`, or "
        "run `tendon-train mapper adapt` on another mapper of this robot.",
    ]


def _finished_fit(
    summary: TransmissionSummary, content: dict[str, Any]
) -> tuple[Verdict, list[str]]:
    errors = {name: number(error, 4) for name, error in content["torque_error_rad"].items()}
    details = [
        "In the model identified from the recordings, on motion that it was not trained on, the "
        f"mapper (ON) leaves a torque error over kp of {errors['on']} rad RMS. A fixed "
        f"linear map (OFF) leaves {errors['off']}. That map with feedback of the cables' "
        f"deflection (`feedback`) leaves {errors['feedback']}."
    ]
    if closed_loop := content.get("closed_loop"):
        details.append(closed_loop["summary"])
    details += ["None of these checks ran on a real robot.", *content["warnings"]]
    trials = (
        "Compare it with the other mappings in simulation, giving this mapper's folder and your "
        "robot's options: `tendon trials --mapper FOLDER --arms off feedback on "
        "--out work/trials`. Then run `tendon report work/trials`."
    )
    if content["objective"] == "paper":
        headline = "The mapper was written, but it is for simulation only."
        return Verdict(headline, details), [
            trials,
            "For a real robot, fit again without `--objective paper`.",
        ]
    is_fixed = summary.log.calibration and summary.log.calibration.robot.is_fixed
    where = "at low speed" if is_fixed else "while the robot hangs on its gantry"
    steps = [trials, f"On a real robot, first compare it with `feedback` {where}."]
    if content["warnings"]:
        headline = "The mapper passed its checks, but only at the recordings' command delay."
        steps.append("If the drivers or the network change that delay, record and fit again.")
        return Verdict(headline, details), steps
    if "trials" not in content["closed_loop"]:
        headline = "The mapper passed its checks in the models, but was not tried in the simulator."
        return Verdict(headline, details), steps
    headline = "The mapper passed its checks, and is ready to be tried."
    return Verdict(headline, details, "good"), steps


def _recordings_alone(
    summary: TransmissionSummary, content: dict[str, Any]
) -> tuple[Verdict, list[str]]:
    if summary.faults:
        headline = "The recordings show faults, so no mapper can be fitted to them."
        return Verdict(headline, [f"{describe_faults(summary.faults)}."], "bad"), [
            "Check the encoders, signs and units of the joints named above.",
            "Record again with `tendon excite`, and run `tendon-train mapper identify` on that.",
        ]
    errors = content["heldout_rmse"]
    prediction = (
        "On data that it was not fitted to, the learned model predicts the joints' next positions "
        f"to {errors['model']:.4f} rad RMS. A fixed linear map of the commands is "
        f"{errors['static']:.4f} rad off."
    )
    if summary.physics is None:
        headline = "No sensor fault was found, but no mapper can be fitted to these recordings."
        return Verdict(headline, [f"{summary.no_physics_reason}.", prediction]), [
            "For a mapper, supply what is missing above. `tendon excite` records all that a fit "
            "needs: the commands, the joints' angles, and the motors' angles and currents."
        ]
    headline = "No sensor fault was found, and the transmission was identified."
    return Verdict(headline, [prediction], "good"), [
        "Fit a mapper to the same recordings: `tendon-train mapper fit BAG --out FOLDER`."
    ]
