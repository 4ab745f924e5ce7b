"""A small robot whose MJCF has what a URDF cannot say directly."""

import trimesh

from tendon_wbc.robot.description import Robot, RobotDescription

AWKWARD = """
<mujoco>
  <compiler meshdir="the meshes"/>
  <asset>
    <mesh name="wedge" file="wedge.stl" scale="0.1 0.2 0.3"/>
    <mesh name="inline" vertex="0 0 0  0.1 0 0  0 0.2 0  0 0 0.3"/>
  </asset>
  <worldbody>
    <body name="table" pos="3 0 0"><geom size="0.1"/></body>
    <body name="base" pos="0.3 0 1" euler="0 0 40">
      <freejoint/>
      <geom type="box" size="0.1 0.2 0.05" rgba="1 0 0 1"/>
      <geom size="0.3" group="3"/>
      <body name="thigh" pos="0 0.1 -0.1" euler="10 20 30">
        <joint name="hip_a" pos="0.02 0 0.05" axis="1 0 0" ref="25"/>
        <joint name="hip_b" pos="0 0.03 0" axis="0 2 1" ref="-40"/>
        <joint name="hip_c" pos="-0.01 0.02 0.04" axis="0 0 1"/>
        <geom type="capsule" size="0.03" fromto="0 0 0 0.3 0 0" group="3"/>
        <body pos="0.3 0 0" euler="0 90 35">
          <geom type="mesh" mesh="wedge" pos="0.01 0.02 0.03" euler="15 0 70"/>
          <frame pos="0 0.05 0" euler="20 0 0">
            <body name="shin &amp; &lt;foot&gt;" pos="0 0 0.1">
              <joint name="twist" pos="0.1 0 0" axis="0 1 1" ref="7"/>
              <joint name="knee" axis="0 1 0" ref="60"/>
              <geom type="cylinder" size="0.02 0.1" euler="0 -90 20"/>
            </body>
          </frame>
        </body>
      </body>
      <body name="hip_a_frame" pos="0 -0.1 0.2" euler="0 -90 0">
        <joint name="neck" axis="1 0 0"/>
        <geom type="mesh" mesh="inline"/>
        <geom size="0.2" rgba="0 0 0 0"/>
      </body>
    </body>
  </worldbody>
</mujoco>
"""


def awkward_robot(folder):
    """Return a robot with offset joints, `ref`, several joints in a body, and unusual names."""
    (folder / "the meshes").mkdir()
    corners = [[1, 1, 0], [2, 1, 0], [1, 3, 0], [1, 1.5, 1]]
    trimesh.convex.convex_hull(corners).export(folder / "the meshes" / "wedge.stl")
    (folder / "robot.xml").write_text(AWKWARD)
    names = ["knee", "hip_c", "neck", "hip_a", "twist", "hip_b"]
    description = RobotDescription(
        format=1,
        name="awkward",
        root="base",
        anchor="base",
        imu={"link": "thigh"},
        tracked_links=["thigh", "base"],
        feet=[],
        end_effectors=[],
        drives={"any": {"kp": 1, "kd": 1, "torque": 7, "armature": 1}},
        joints={name: {"drive": "any", "limits": (-2, 3), "sweep": (0, 1)} for name in names},
        chains={"all": {"joints": names}},
    )
    return Robot(description, folder / "robot.xml")
