"""Declares a class of settings as a node's ROS parameters, with types, descriptions and ranges."""

from collections.abc import Collection
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo
from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.exceptions import ParameterException
from rclpy.node import Node

from tendon_wbc.errors import InputError
from tendon_wbc_ros.settings import UNSET, AnySettings, is_optional_number, parse_settings


def declare_parameters(
    node: Node, schema: type[AnySettings], writable: Collection[str]
) -> AnySettings:
    """Declare each setting, and return their values. Only the `writable` ones can change later."""
    values, source = {}, f"the parameters of {node.get_name()}"
    for name, field in schema.model_fields.items():
        descriptor = _descriptor(field)
        descriptor.read_only = name not in writable
        descriptor.dynamic_typing = name == "mapping"  # ROS reads `on` and `off` as booleans.
        try:
            values[name] = node.declare_parameter(name, _default(field), descriptor).value
        except ParameterException as error:
            raise InputError(f"{source}: {error}") from None
    return parse_settings(schema, values, source)


def _default(field: FieldInfo) -> Any:
    """Return the default in a form from which ROS can tell the type."""
    if is_optional_number(field):
        return UNSET
    if field.default == []:
        return [""]
    return "" if field.default is None else field.default


def _descriptor(field: FieldInfo) -> ParameterDescriptor:
    descriptor = ParameterDescriptor(description=field.description)
    bounds = {
        name: getattr(constraint, name)
        for constraint in field.metadata
        for name in ("ge", "le", "lt")
        if hasattr(constraint, name)
    }
    if field.annotation is int:
        descriptor.integer_range = [
            IntegerRange(from_value=bounds["ge"], to_value=bounds["lt"] - 1)
        ]
    elif bounds:
        lowest = float(bounds["ge"])
        if is_optional_number(field):
            descriptor.additional_constraints = f"at least {lowest:g}, or {UNSET:g} for the default"
            lowest = UNSET
        descriptor.floating_point_range = [
            FloatingPointRange(from_value=lowest, to_value=float(bounds["le"]))
        ]
    for annotation in (field.annotation, *get_args(field.annotation)):
        if get_origin(annotation) is Literal:
            descriptor.additional_constraints = f"one of: {', '.join(get_args(annotation))}"
    return descriptor
