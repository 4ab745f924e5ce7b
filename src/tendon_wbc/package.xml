<?xml version="1.0"?>
<package format="3">
  <name>tendon_wbc</name>
  <version>0.1.0</version>
  <description>Whole-body control of cable-driven humanoids: the library.</description>
  <maintainer email="maintainers@users.noreply.tendonwbc.example">The tendon-wbc maintainers</maintainer>
  <license>Apache-2.0</license>
  <buildtool_depend>python3-setuptools</buildtool_depend>
  <!-- pyproject.toml at the root gives the versions, and `make board` installs them in .venv.
       lz4, mcap and zstandard have no rosdep key. MuJoCo, ONNX Runtime and rosbags have only pip
       keys, with which rosdep would install unpinned versions into the system's Python. -->
  <exec_depend>python3-grpc-tools</exec_depend>
  <exec_depend>python3-grpcio</exec_depend>
  <exec_depend>python3-matplotlib</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-packaging</exec_depend>
  <exec_depend>python3-psutil</exec_depend>
  <exec_depend>python3-pydantic</exec_depend>
  <exec_depend>python3-ruamel.yaml</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-tqdm</exec_depend>
  <exec_depend>python3-venv</exec_depend>
  <test_depend>python3-pytest</test_depend>
  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
