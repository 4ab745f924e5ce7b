"""For colcon. pip installs the pyproject.toml at the root instead."""

from setuptools import find_packages, setup

setup(
    name="tendon_wbc",
    version="0.1.0",
    packages=find_packages(),
    package_data={"tendon_wbc": ["py.typed", "plant/droidup/*.proto", "share/**/*"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/tendon_wbc"]),
        ("share/tendon_wbc", ["package.xml"]),
    ],
    entry_points={"console_scripts": ["tendon = tendon_wbc.cli.main:main"]},
)
