"""The bridge's operator controls: three services, the `stop` topic and the `mapping` parameter."""

from collections.abc import Callable
from functools import partial
from typing import Any

from rcl_interfaces.msg import SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile, ReliabilityPolicy
from std_msgs.msg import Empty
from std_srvs.srv import Trigger
from tendon_wbc_msgs.srv import SetMode

from tendon_wbc.errors import RefusedError
from tendon_wbc.safety import supervisor
from tendon_wbc.safety.bridge import MotorBridge
from tendon_wbc.safety.faults import EMERGENCY_STOP
from tendon_wbc.safety.input_log import Request
from tendon_wbc.signals import Source
from tendon_wbc_ros.settings import mapping_name


class OperatorControls:
    """Passes what arrives at a node's services, topic and parameter to the bridge's supervisor."""

    def __init__(self, node: Node, bridge: MotorBridge, sources: list[Source]) -> None:
        self._bridge = bridge
        # The bridge computes `feedback` itself. Only a hanging excitation has no source `off`, and
        # it has no mapping to choose.
        self._mappings: list[Source] = [*sources, "feedback"] if "off" in sources else []
        set_mode = partial(self._serve, lambda message: supervisor.SetMode(message.mode))
        node.create_service(SetMode, "set_mode", set_mode)
        node.create_service(Trigger, "stop", partial(self._serve, lambda _: EMERGENCY_STOP))
        node.create_service(Trigger, "reset", partial(self._serve, lambda _: supervisor.Reset()))
        # A reliable subscription loses no message, but cannot hear a best-effort publisher.
        for reliability in (ReliabilityPolicy.RELIABLE, ReliabilityPolicy.BEST_EFFORT):
            profile = QoSProfile(depth=1, reliability=reliability)
            node.create_subscription(Empty, "stop", self._stop, profile)
        node.add_pre_set_parameters_callback(_with_mapping_as_text)
        node.add_on_set_parameters_callback(self._check_mapping)
        node.add_post_set_parameters_callback(self._switch_mapping)

    def _serve(self, to_request: Callable[[Any], Request], message: Any, response: Any) -> Any:
        try:
            self._bridge.submit(to_request(message))
            response.success, response.message = True, self._bridge.supervisor.state.mode
        except RefusedError as error:
            response.success, response.message = False, str(error)
        return response

    def _stop(self, _: Empty) -> None:
        self._bridge.submit(EMERGENCY_STOP)

    def _check_mapping(self, parameters: list[Parameter]) -> SetParametersResult:
        for mapping in _requested_mappings(parameters):
            if mapping not in self._mappings:
                choices = ", ".join(self._mappings) or "none while it excites the motors"
                reason = f"no mapping {mapping!r} is running; this graph has: {choices}"
                return SetParametersResult(successful=False, reason=reason)
            try:
                self._bridge.supervisor.check(supervisor.SetMapping(mapping))
            except RefusedError as error:
                return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _switch_mapping(self, parameters: list[Parameter]) -> None:
        for mapping in _requested_mappings(parameters):
            self._bridge.submit(supervisor.SetMapping(mapping))


def _requested_mappings(parameters: list[Parameter]) -> list[Any]:
    return [mapping_name(each.value) for each in parameters if each.name == "mapping"]


def _with_mapping_as_text(parameters: list[Parameter]) -> list[Parameter]:
    mappings = [Parameter("mapping", value=word) for word in _requested_mappings(parameters)]
    return [each for each in parameters if each.name != "mapping"] + mappings
