<?xml version="1.0"?>
<package format="3">
  <name>tendon_wbc</name>
  <version>0.1.0</version>
  <description>Whole-body control of cable-driven humanoids: the library.</description>
  <maintainer email="maintainers@users.noreply.tendonwbc.example">The tendon-wbc maintainers</maintainer>
  <license>Apache-2.0</license>
  <!-- Its dependencies come from PyPI: see pyproject.toml at the root. -->
  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
