"""The messages and services of `droidgrpc.proto`."""

import grpc

messages, services = grpc.protos_and_services("tendon_wbc/plant/droidup/droidgrpc.proto")

LIMBS = ("Leg", "Arm")
PORTS = (50051, 50052)
POSITION_CONTROL = MOTOR_MODE = 1
REHEARSAL = "tendon-wbc-rehearsal"
"""The trailing metadata by which our own server says that it is no robot."""
