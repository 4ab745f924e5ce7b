<!-- DroidUp X3 from primitives. Lengths, masses and ranges follow a public X3-family model, rounded
     and made symmetric; the shapes are ours. Armature and motors come from x3.yaml. -->
<mujoco model="x3">
  <compiler angle="radian"/>
  <default>
    <geom type="capsule" material="shell"/>
    <default class="cover">
      <geom contype="0" conaffinity="0" material="dark"/>
    </default>
  </default>
  <asset>
    <material name="shell" rgba="0.85 0.86 0.88 1"/>
    <material name="dark" rgba="0.2 0.22 0.25 1"/>
  </asset>
  <worldbody>
    <body name="pelvis" pos="0 0 0.7915">
      <freejoint name="root"/>
      <inertial pos="0 0 -0.047" mass="0.9" diaginertia="0.0008 0.0008 0.0006"/>
      <geom name="pelvis" size="0.055" fromto="0 0 0.05 0 0 0.13"/>
      <body name="left_hip_pitch_link" pos="0 0.0495 0.044">
        <joint name="left_hip_pitch_joint" axis="0 1 0" range="-1.8125 1.8125"/>
        <inertial pos="0 0.045 0" mass="1.38" diaginertia="0.002 0.0022 0.0015"/>
        <geom name="left_hip" class="cover" size="0.045" fromto="0 0.01 0 0 0.06 0"/>
        <body name="left_hip_roll_link" pos="0 0.048 -0.0465">
          <joint name="left_hip_roll_joint" axis="1 0 0" range="-0.5236 1.5708"/>
          <inertial pos="0 0 -0.008" mass="0.25" diaginertia="0.0001 0.0001 0.0001"/>
          <body name="left_hip_yaw_link">
            <joint name="left_hip_yaw_joint" axis="0 0 1" range="-1.8326 1.8326"/>
            <inertial pos="0 0 -0.128" mass="1.64" diaginertia="0.0117 0.0112 0.0015"/>
            <geom name="left_thigh" size="0.048" fromto="0 0 -0.07 0 0 -0.27"/>
            <body name="left_knee_link" pos="0 0 -0.3135">
              <joint name="left_knee_joint" axis="0 1 0" range="-0.0175 2.3562"/>
              <inertial pos="0.003 0 -0.139" mass="0.69" diaginertia="0.0123 0.0124 0.0004"/>
              <geom name="left_shank" size="0.032" fromto="0 0 -0.02 0 0 -0.35"/>
              <body name="left_ankle_pitch_link" pos="0 0 -0.39">
                <joint name="left_ankle_pitch_joint" axis="0 1 0" range="-1.2217 0.8727"/>
                <inertial pos="0.004 0 -0.024" mass="0.2" diaginertia="0.00015 0.0002 0.0001"/>
                <geom name="left_ankle" class="cover" size="0.022" fromto="0 0 0 0 0 -0.04"/>
                <body name="left_ankle_roll_link" pos="0 0 -0.058">
                  <joint name="left_ankle_roll_joint" axis="1 0 0" range="-0.5236 0.5236"/>
                  <inertial pos="0.048 0 -0.008" mass="0.5" diaginertia="0.00017 0.00084 0.00086"/>
                  <geom name="left_foot" type="box" pos="0.038 0 -0.0125" size="0.115 0.039 0.015" material="dark"/>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
      <body name="right_hip_pitch_link" pos="0 -0.0495 0.044">
        <joint name="right_hip_pitch_joint" axis="0 1 0" range="-1.8125 1.8125"/>
        <inertial pos="0 -0.045 0" mass="1.38" diaginertia="0.002 0.0022 0.0015"/>
        <geom name="right_hip" class="cover" size="0.045" fromto="0 -0.01 0 0 -0.06 0"/>
        <body name="right_hip_roll_link" pos="0 -0.048 -0.0465">
          <joint name="right_hip_roll_joint" axis="1 0 0" range="-1.5708 0.5236"/>
          <inertial pos="0 0 -0.008" mass="0.25" diaginertia="0.0001 0.0001 0.0001"/>
          <body name="right_hip_yaw_link">
            <joint name="right_hip_yaw_joint" axis="0 0 1" range="-1.8326 1.8326"/>
            <inertial pos="0 0 -0.128" mass="1.64" diaginertia="0.0117 0.0112 0.0015"/>
            <geom name="right_thigh" size="0.048" fromto="0 0 -0.07 0 0 -0.27"/>
            <body name="right_knee_link" pos="0 0 -0.3135">
              <joint name="right_knee_joint" axis="0 1 0" range="-0.0175 2.3562"/>
              <inertial pos="0.003 0 -0.139" mass="0.69" diaginertia="0.0123 0.0124 0.0004"/>
              <geom name="right_shank" size="0.032" fromto="0 0 -0.02 0 0 -0.35"/>
              <body name="right_ankle_pitch_link" pos="0 0 -0.39">
                <joint name="right_ankle_pitch_joint" axis="0 1 0" range="-1.2217 0.8727"/>
                <inertial pos="0.004 0 -0.024" mass="0.2" diaginertia="0.00015 0.0002 0.0001"/>
                <geom name="right_ankle" class="cover" size="0.022" fromto="0 0 0 0 0 -0.04"/>
                <body name="right_ankle_roll_link" pos="0 0 -0.058">
                  <joint name="right_ankle_roll_joint" axis="1 0 0" range="-0.5236 0.5236"/>
                  <inertial pos="0.048 0 -0.008" mass="0.5" diaginertia="0.00017 0.00084 0.00086"/>
                  <geom name="right_foot" type="box" pos="0.038 0 -0.0125" size="0.115 0.039 0.015" material="dark"/>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
      <body name="waist_roll_link" pos="0 0 0.19">
        <joint name="waist_roll_joint" axis="1 0 0" range="-0.5236 0.5236"/>
        <inertial pos="0 0 0.007" mass="0.26" diaginertia="0.0001 0.0001 0.0001"/>
        <body name="torso_link">
          <joint name="waist_yaw_joint" axis="0 0 1" range="-1.5708 1.5708"/>
          <inertial pos="-0.022 0 0.277" mass="8.28" diaginertia="0.224 0.224 0.027"/>
          <geom name="chest" size="0.08" fromto="-0.01 0 0.1 -0.045 0 0.27"/>
          <geom name="neck" class="cover" size="0.028" fromto="-0.055 0 0.34 -0.055 0 0.48"/>
          <geom name="head" size="0.08" fromto="-0.05 0 0.56 -0.05 0 0.61"/>
          <body name="left_shoulder_pitch_link" pos="-0.065 0.058 0.2885">
            <joint name="left_shoulder_pitch_joint" axis="0 1 0" range="-3.6652 1.5708"/>
            <inertial pos="0 0.055 0" mass="1.28" diaginertia="0.0018 0.001 0.0019"/>
            <geom name="left_shoulder" class="cover" size="0.042" fromto="0 0.03 0 0 0.1 0"/>
            <body name="left_shoulder_roll_link" pos="0 0.1012 0">
              <joint name="left_shoulder_roll_joint" axis="1 0 0" range="-0.2618 3.1416"/>
              <inertial pos="0 0 -0.008" mass="0.23" diaginertia="0.00007 0.00007 0.00006"/>
              <body name="left_shoulder_yaw_link">
                <joint name="left_shoulder_yaw_joint" axis="0 0 1" range="-2.1817 2.1817"/>
                <inertial pos="0 0 -0.129" mass="1.19" diaginertia="0.0041 0.0041 0.0008"/>
                <geom name="left_upper_arm" size="0.034" fromto="0 0 -0.06 0 0 -0.2"/>
                <body name="left_elbow_link" pos="0 0 -0.23">
                  <joint name="left_elbow_joint" axis="0 1 0" range="-0.6981 1.5707"/>
                  <inertial pos="0.017 0 0" mass="0.185" diaginertia="0.00008 0.00011 0.00012"/>
                  <geom name="left_elbow" class="cover" size="0.03" fromto="0 -0.008 0 0 0.008 0"/>
                  <body name="left_wrist_roll_link">
                    <joint name="left_wrist_roll_joint" axis="1 0 0" range="-2.0071 2.0071"/>
                    <inertial pos="0.099 0 0" mass="1.37" diaginertia="0.0005 0.0044 0.0044"/>
                    <geom name="left_forearm" size="0.028" fromto="0.06 0 0 0.205 0 0"/>
                    <body name="left_wrist_pitch_link" pos="0.235 0 0">
                      <joint name="left_wrist_pitch_joint" axis="0 1 0" range="-0.5236 0.5236"/>
                      <inertial pos="0.008 0 0" mass="0.04" diaginertia="0.00001 0.00001 0.00001"/>
                      <body name="left_wrist_yaw_link" pos="0.021 0 0">
                        <joint name="left_wrist_yaw_joint" axis="0 0 1" range="-1.3963 1.3963"/>
                        <inertial pos="0.086 -0.006 0.008" mass="0.53" diaginertia="0.0005 0.0021 0.0019"/>
                        <geom name="left_hand" material="dark" size="0.024" fromto="0.03 0 0 0.13 0 0"/>
                      </body>
                    </body>
                  </body>
                </body>
              </body>
            </body>
          </body>
          <body name="right_shoulder_pitch_link" pos="-0.065 -0.058 0.2885">
            <joint name="right_shoulder_pitch_joint" axis="0 1 0" range="-3.6652 1.5708"/>
            <inertial pos="0 -0.055 0" mass="1.28" diaginertia="0.0018 0.001 0.0019"/>
            <geom name="right_shoulder" class="cover" size="0.042" fromto="0 -0.03 0 0 -0.1 0"/>
            <body name="right_shoulder_roll_link" pos="0 -0.1012 0">
              <joint name="right_shoulder_roll_joint" axis="1 0 0" range="-3.1416 0.2618"/>
              <inertial pos="0 0 -0.008" mass="0.23" diaginertia="0.00007 0.00007 0.00006"/>
              <body name="right_shoulder_yaw_link">
                <joint name="right_shoulder_yaw_joint" axis="0 0 1" range="-2.1817 2.1817"/>
                <inertial pos="0 0 -0.129" mass="1.19" diaginertia="0.0041 0.0041 0.0008"/>
                <geom name="right_upper_arm" size="0.034" fromto="0 0 -0.06 0 0 -0.2"/>
                <body name="right_elbow_link" pos="0 0 -0.23">
                  <joint name="right_elbow_joint" axis="0 1 0" range="-0.6981 1.5707"/>
                  <inertial pos="0.017 0 0" mass="0.185" diaginertia="0.00008 0.00011 0.00012"/>
                  <geom name="right_elbow" class="cover" size="0.03" fromto="0 0.008 0 0 -0.008 0"/>
                  <body name="right_wrist_roll_link">
                    <joint name="right_wrist_roll_joint" axis="1 0 0" range="-2.0071 2.0071"/>
                    <inertial pos="0.099 0 0" mass="1.37" diaginertia="0.0005 0.0044 0.0044"/>
                    <geom name="right_forearm" size="0.028" fromto="0.06 0 0 0.205 0 0"/>
                    <body name="right_wrist_pitch_link" pos="0.235 0 0">
                      <joint name="right_wrist_pitch_joint" axis="0 1 0" range="-0.5236 0.5236"/>
                      <inertial pos="0.008 0 0" mass="0.04" diaginertia="0.00001 0.00001 0.00001"/>
                      <body name="right_wrist_yaw_link" pos="0.021 0 0">
                        <joint name="right_wrist_yaw_joint" axis="0 0 1" range="-1.3963 1.3963"/>
                        <inertial pos="0.086 0.006 0.008" mass="0.53" diaginertia="0.0005 0.0021 0.0019"/>
                        <geom name="right_hand" material="dark" size="0.024" fromto="0.03 0 0 0.13 0 0"/>
                      </body>
                    </body>
                  </body>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <contact>
    <exclude body1="pelvis" body2="torso_link"/>
    <exclude body1="left_shoulder_yaw_link" body2="left_wrist_roll_link"/>
    <exclude body1="right_shoulder_yaw_link" body2="right_wrist_roll_link"/>
  </contact>
</mujoco>
