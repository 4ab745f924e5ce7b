<?xml version="1.0"?>
<package format="3">
  <name>tf2_msgs</name>
  <version>0.1.0</version>
  <description>
    The one message of tf2_msgs that tendon-wbc publishes, for the community wheels of ROS 2, which
    lack that package. Its name and field are the real one's, so its type hash is too.
  </description>
  <maintainer email="maintainers@users.noreply.tendonwbc.example">The tendon-wbc maintainers</maintainer>
  <license>Apache-2.0</license>
  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>rosidl_default_generators</buildtool_depend>
  <depend>geometry_msgs</depend>
  <exec_depend>rosidl_default_runtime</exec_depend>
  <member_of_group>rosidl_interface_packages</member_of_group>
  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
