"""Makes command-line options of a settings class, and checks the values of options."""

import argparse
import math
from collections.abc import Collection
from typing import Any, Literal, TypeVar, get_args, get_origin

from pydantic import ValidationError
from pydantic.fields import FieldInfo

from tendon_wbc.errors import InputError
from tendon_wbc.runtime.settings import BaseSettings

AnySettings = TypeVar("AnySettings", bound=BaseSettings)
MAX_PORT = 2**16 - 1


def add_options(
    parser: argparse.ArgumentParser, schema: type[BaseSettings], without: Collection[str]
) -> None:
    """Add an option for each field of the settings class, except those named in `without`."""
    for name, field in schema.model_fields.items():
        if name not in without:
            parser.add_argument(_flag(name), **_argparse_keywords(field))


def add_only(parser: argparse.ArgumentParser, schema: type[BaseSettings], *names: str) -> None:
    """Add an option for each of the named fields of the settings class."""
    add_options(parser, schema, without=schema.model_fields.keys() - names)


def settings_from(
    arguments: argparse.Namespace, schema: type[AnySettings], **overrides: Any
) -> AnySettings:
    """Return the settings that the parsed options state. An error names the bad value's flag."""
    values = {name: value for name, value in vars(arguments).items() if name in schema.model_fields}
    try:
        return schema.model_validate(values | overrides)
    except ValidationError as error:
        first = error.errors()[0]
        cause = first["msg"].removeprefix("Value error, ")
        raise InputError(f"{_flag(str(first['loc'][0]))} {first['input']}: {cause}") from None


def require_range(flag: str, value: float, low: float, high: float = math.inf) -> None:
    """Refuse an option's value unless `low <= value <= high`."""
    if not low <= value <= high:
        allowed = f"at least {low}" if high == math.inf else f"from {low} to {high}"
        raise InputError(f"{flag} {value}: must be {allowed}")


def _flag(field_name: str) -> str:
    return "--" + field_name.replace("_", "-")


def _argparse_keywords(field: FieldInfo) -> dict[str, Any]:
    """Return how argparse reads a field. Its default and its range are left to pydantic."""
    keywords: dict[str, Any] = {"help": field.description, "default": argparse.SUPPRESS}
    if field.annotation is bool and field.default:
        keywords |= {"metavar": "true|false", "help": f"{field.description} (default: true)"}
    elif field.annotation is bool:
        keywords["action"] = "store_true"
    elif get_origin(field.annotation) is list:
        keywords |= {"nargs": "+", "action": "extend"}
    elif field.default not in (None, ""):
        keywords["help"] += f" (default: {field.default})"
    for annotation in (field.annotation, *get_args(field.annotation)):
        if get_origin(annotation) is Literal:
            keywords |= {"choices": get_args(annotation), "type": str.lower}
    return keywords
