"""Command-line flags from a settings class."""

import argparse
from collections.abc import Collection
from typing import Any, Literal, TypeVar, get_args, get_origin

from pydantic import ValidationError

from tendon_wbc.errors import InputError
from tendon_wbc.runtime.settings import BaseSettings

AnySettings = TypeVar("AnySettings", bound=BaseSettings)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def add_options(
    parser: argparse.ArgumentParser, schema: type[BaseSettings], without: Collection[str]
) -> None:
    for name, field in schema.model_fields.items():
        if name in without:
            continue
        form: dict[str, Any] = {"help": field.description, "default": argparse.SUPPRESS}
        if field.annotation is bool and field.default:
            form |= {"metavar": "true|false", "help": f"{field.description} (default: true)"}
        elif field.annotation is bool:
            form["action"] = "store_true"
        elif get_origin(field.annotation) is list:
            form |= {"nargs": "+", "action": "extend"}
        elif field.default is not None:
            form["help"] += f" (default: {field.default})"
        for annotation in (field.annotation, *get_args(field.annotation)):
            if get_origin(annotation) is Literal:
                form |= {"choices": get_args(annotation), "type": str.lower}
        parser.add_argument(flag(name), **form)


def add_only(parser: argparse.ArgumentParser, schema: type[BaseSettings], *names: str) -> None:
    add_options(parser, schema, without=schema.model_fields.keys() - names)


def settings_from(
    arguments: argparse.Namespace, schema: type[AnySettings], **fixed: Any
) -> AnySettings:
    given = {name: value for name, value in vars(arguments).items() if name in schema.model_fields}
    try:
        return schema.model_validate(given | fixed)
    except ValidationError as error:
        first = error.errors()[0]
        cause = first["msg"].removeprefix("Value error, ")
        raise InputError(f"{flag(str(first['loc'][0]))} {first['input']}: {cause}") from None
