"""What the mapper was given in a recorded run, and what it answered."""

from tendon_wbc.recording.reader import Bag
from tendon_wbc.signals import PdCommand
from tendon_wbc.transport import topics

SENSORS = ("joint_pos", "joint_vel", "motor_pos", "motor_vel", "motor_current")


def recorded_ticks(bag, order=slice(None)):
    """Return each tick's inputs by name, and its command, with the joints in this order."""
    ticks = []
    targets, commands = Bag(bag).read(topics.TARGET), Bag(bag).read(topics.COMMANDS["on"])
    for target, command in zip(targets, commands, strict=True):
        inputs = {name: getattr(target.state.sensors, name) for name in SENSORS}
        inputs |= {"target": target.position, "last_command": target.state.last_command}
        servo = command.servo
        ticks.append(
            (
                {name: values[order] for name, values in inputs.items()},
                PdCommand(servo.position[order], servo.kp[order], servo.kd[order]),
            )
        )
    return ticks
