"""For colcon. pip installs the pyproject.toml at the root instead."""

import os
import sys
from pathlib import Path

from setuptools import find_packages, setup

# apt's colcon runs this file on the system's Python, which lacks our dependencies. setuptools puts
# `sys.executable` in the first line of each script, so we name an environment that has them: the
# active one, or else the checkout's. Unlike setup.cfg's `executable`, this also holds for
# `colcon build --symlink-install`.
for environment in (os.environ.get("VIRTUAL_ENV"), Path(__file__).resolve().parents[2] / ".venv"):
    if environment and Path(environment, "bin", "tendon").exists():
        sys.executable = str(Path(environment, "bin", "python"))
        break

setup(
    name="tendon_wbc",
    version="0.1.0",
    packages=find_packages(),
    package_data={"tendon_wbc": ["py.typed", "plant/droidup/*.proto", "share/**/*"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/tendon_wbc"]),
        ("share/tendon_wbc", ["package.xml"]),
    ],
    extras_require={"test": ["pytest"]},
    entry_points={
        "console_scripts": ["tendon = tendon_wbc.cli.main:main"],
        "tendon_wbc.drivers": ["droidup = tendon_wbc.plant.droidup.driver:DroidUpHardware"],
        "tendon_wbc.servers": ["droidup = tendon_wbc.sim.droidup_server:serve"],
    },
)
