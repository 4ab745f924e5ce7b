"""A stand-in for `ros2 launch`, for machines that have rclpy but not launch and launch_ros.

Run it as `python -I -S launch_stand_in.py FILE [--show-args] [name:=value ...]`, so that the launch
file can import nothing but the standard library and the few classes below. It really starts the
processes that the file describes. Like launch, it keeps all files' configurations in one
dictionary, exits with 1 after an exception, and otherwise with 0.
"""

import json
import logging
import os
import runpy
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from types import ModuleType, SimpleNamespace


class LaunchContext:
    def __init__(self, argv, root):
        self.argv = argv
        self.locals = SimpleNamespace(event=SimpleNamespace(launch_description=root))
        self.launch_configurations = {}
        self.running = {}
        self.shutting_down = False


class Action:
    def describe_sub_entities(self):
        return []

    def describe_conditional_sub_entities(self):
        return []


class LaunchDescription(Action):
    def __init__(self, entities):
        self.entities = list(entities)

    def describe_sub_entities(self):
        return self.entities

    def execute(self, context):
        return self.entities


class IncludeLaunchDescription(Action):
    def __init__(self, path, *, launch_arguments=()):
        self.launch_description_source = SimpleNamespace(location=path)
        self.launch_arguments = tuple(launch_arguments)
        self.description = runpy.run_path(path)["generate_launch_description"]()

    def describe_sub_entities(self):
        return [self.description]

    def execute(self, context):
        context.launch_configurations.update(self.launch_arguments)
        return [self.description]


class DeclareLaunchArgument(Action):
    def __init__(self, name, *, default_value=None, description=""):
        self.name, self.default_value, self.description = name, default_value, description

    def execute(self, context):
        if context.launch_configurations.setdefault(self.name, self.default_value) is None:
            raise RuntimeError(f"missing required argument '{self.name}'")


class OpaqueFunction(Action):
    def __init__(self, *, function):
        self.execute = function


class Shutdown(Action):
    def execute(self, context):
        context.shutting_down = True


class ExecuteProcess(Action):
    def __init__(self, *, cmd, name, output, additional_env, on_exit=None, sigterm_timeout="5"):
        self.cmd, self.name, self.additional_env, self.on_exit = cmd, name, additional_env, on_exit

    def execute(self, context):
        process = subprocess.Popen(self.cmd, env=os.environ | self.additional_env)
        context.running[process] = self
        label = f"{self.name}-{len(context.running)}"
        logging.getLogger(label).info("process started with pid [%d]", process.pid)


class ExecutableInPackage:
    def __init__(self, *, package, executable):
        self.package, self.executable = package, executable

    def perform(self, context):
        for prefix in os.environ["AMENT_PREFIX_PATH"].split(os.pathsep):
            if path := shutil.which(self.executable, path=Path(prefix, "lib", self.package)):
                return path
        raise RuntimeError(f"the package {self.package} has no executable {self.executable}")


class ParameterValue:
    def __init__(self, value, *, value_type):
        self.value = value


class Node(ExecuteProcess):
    def __init__(
        self, *, executable, name, namespace, parameters, ros_arguments, package=None, **options
    ):
        if package:
            executable = ExecutableInPackage(package=package, executable=executable).perform(None)
        command = [executable, "--ros-args", *ros_arguments, "-r", f"__node:={name}"]
        command += ["-r", f"__ns:=/{namespace.lstrip('/')}"]
        for group in parameters:
            for key, parameter in group.items():
                command += ["-p", f"{key}:={json.dumps(parameter.value)}"]
        super().__init__(cmd=command, name=Path(executable).name, **options)


def register_modules(log_dir):
    """Make the classes above importable under the names that ROS gives them."""
    actions = [DeclareLaunchArgument, ExecuteProcess, IncludeLaunchDescription, OpaqueFunction]
    classes = {
        "launch": [Action, LaunchContext, LaunchDescription],
        "launch.actions": [*actions, Shutdown],
        "launch_ros": [],
        "launch_ros.actions": [Node],
        "launch_ros.parameter_descriptions": [ParameterValue],
        "launch_ros.substitutions": [ExecutableInPackage],
    }
    modules = {name: {cls.__name__: cls for cls in members} for name, members in classes.items()}
    modules["launch.logging"] = {"get_logger": logging.getLogger}
    modules["launch.utilities"] = {
        "normalize_to_list_of_substitutions": lambda text: [text],
        "perform_substitutions": lambda context, texts: "".join(texts),
    }
    for name, members in modules.items():
        sys.modules[name] = ModuleType(name)
        vars(sys.modules[name]).update(members)


def visit(entity, context):
    for child in entity.execute(context) or []:
        visit(child, context)


def supervise(context):
    """Wait for the processes, and interrupt them all once a shutdown has been asked for."""
    interrupted = False
    while context.running:
        if context.shutting_down and not interrupted:
            interrupted = True
            for process in context.running:
                process.send_signal(signal.SIGINT)
        for process in [process for process in context.running if process.poll() is not None]:
            action = context.running.pop(process)
            if process.returncode != 0:
                logging.getLogger(action.name).error("process has died [%d]", process.returncode)
            if action.on_exit:
                visit(action.on_exit, context)
        time.sleep(0.02)


def main(path, *words):
    arguments = [word.split(":=", 1) for word in words if ":=" in word]
    include = IncludeLaunchDescription(path, launch_arguments=arguments)
    if "--show-args" in words:
        for entity in include.description.entities:
            if isinstance(entity, DeclareLaunchArgument):
                print(f"    '{entity.name}':\n        {entity.description}")
        return 0
    root = LaunchDescription([include])
    context, status = LaunchContext(words, root), 0
    signal.signal(signal.SIGINT, lambda *_: Shutdown().execute(context))
    try:
        visit(root, context)
    except Exception as error:
        logging.getLogger("launch").error("%s", error)
        context.shutting_down, status = True, 1
    supervise(context)
    return status


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="[%(levelname)s] [%(name)s]: %(message)s")
    with tempfile.TemporaryDirectory() as scratch:
        register_modules(scratch)
        sys.exit(main(*sys.argv[1:]))
