"""The messages and services of `droidgrpc.proto`."""

import grpc

messages, services = grpc.protos_and_services("tendon_wbc/plant/droidup/droidgrpc.proto")

LIMBS = ("Leg", "Arm")
PORTS = (50051, 50052)
POSITION_CONTROL = 1
"""The `mode` of each motor in a command, in which it follows a position with its PD loop."""
MOTOR_MODE = 1
"""The `cmd_enable` of a command whose positions are the motors', and not the joints'."""
MOCK_PACE_KEY = "tendon-wbc-rehearsal"
"""The key of the trailing metadata by which our server says that it is a mock, and at what pace."""
