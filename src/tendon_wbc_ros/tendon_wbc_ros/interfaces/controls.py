"""An operator's ways to the bridge: three services, the `stop` topic, the `mapping` parameter."""

from collections.abc import Callable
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
from tendon_wbc.signals import Source
from tendon_wbc_ros.graph import mapping_word


def serve(node: Node, bridge: MotorBridge, sources: list[Source]) -> None:
    """Pass what arrives at the node's services, topic and parameter to the bridge's supervisor."""

    def service(event: Callable[[Any], supervisor.SupervisorInput]) -> Callable[[Any, Any], Any]:
        def callback(request: Any, response: Any) -> Any:
            try:
                bridge.submit(event(request))
                response.success, response.message = True, bridge.supervisor.state.mode
            except RefusedError as error:
                response.success, response.message = False, str(error)
            return response

        return callback

    node.create_service(SetMode, "set_mode", service(lambda r: supervisor.SetMode(r.mode)))
    node.create_service(Trigger, "stop", service(lambda _: EMERGENCY_STOP))
    node.create_service(Trigger, "reset", service(lambda _: supervisor.Reset()))
    # The first loses no message, and the second matches a publisher that the first would not.
    for reliability in (ReliabilityPolicy.RELIABLE, ReliabilityPolicy.BEST_EFFORT):
        profile = QoSProfile(depth=1, reliability=reliability)
        node.create_subscription(Empty, "stop", lambda _: bridge.submit(EMERGENCY_STOP), profile)

    mappings: list[Source] = [*sources, "feedback"] if "off" in sources else []

    def asked(parameters: list[Parameter]) -> list[Any]:
        return [mapping_word(item.value) for item in parameters if item.name == "mapping"]

    def check(parameters: list[Parameter]) -> SetParametersResult:
        for word in asked(parameters):
            if word not in mappings:
                choices = ", ".join(mappings) or "none while it excites the motors"
                reason = f"no mapping {word!r} is running; this graph has: {choices}"
                return SetParametersResult(successful=False, reason=reason)
            try:
                bridge.supervisor.check(supervisor.SetMapping(word))
            except RefusedError as error:
                return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def switch(parameters: list[Parameter]) -> None:
        for word in asked(parameters):
            bridge.submit(supervisor.SetMapping(word))

    def as_words(parameters: list[Parameter]) -> list[Parameter]:
        words = [Parameter("mapping", value=word) for word in asked(parameters)]
        return [item for item in parameters if item.name != "mapping"] + words

    node.add_pre_set_parameters_callback(as_words)
    node.add_on_set_parameters_callback(check)
    node.add_post_set_parameters_callback(switch)
