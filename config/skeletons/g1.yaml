# The Unitree G1's kinematics, from the vendor's figures, so that its motions can be read without its
# MJCF. `index` is the vendor's joint order.
format: 1
robot: g1
sides: [left, right]
parts:
  pelvis: pelvis
  chest: torso_link
  hip: "{side}_hip_roll_link"
  knee: "{side}_knee_link"
  ankle: "{side}_ankle_roll_link"
  toe: "{side}_toe"
  shoulder: "{side}_shoulder_roll_link"
  elbow: "{side}_elbow_link"
  wrist: "{side}_wrist_pitch_link"
# The files of GMT, ASAP and PBHC leave these out.
optional: ["{side}_wrist_roll_joint", "{side}_wrist_pitch_joint", "{side}_wrist_yaw_joint"]
# Unitree's own G1 with 23 joints lacks these.
variants:
  - [waist_roll_joint, waist_pitch_joint, "{side}_wrist_pitch_joint", "{side}_wrist_yaw_joint"]
bones:
  pelvis: {}
  "{side}_hip_pitch_link":
    {parent: pelvis, offset: [0, 0.0645, -0.1027],
     joint: "{side}_hip_pitch_joint", axis: y, index: [0, 6]}
  "{side}_hip_roll_link":
    {parent: "{side}_hip_pitch_link", offset: [0, 0.052, -0.0305], tilt: [0, -0.175, 0],
     joint: "{side}_hip_roll_joint", axis: x, index: [1, 7]}
  "{side}_hip_yaw_link":
    {parent: "{side}_hip_roll_link", offset: [0.025, 0, -0.1241],
     joint: "{side}_hip_yaw_joint", axis: z, index: [2, 8]}
  "{side}_knee_link":
    {parent: "{side}_hip_yaw_link", offset: [-0.0783, 0.0021, -0.1773], tilt: [0, 0.175, 0],
     joint: "{side}_knee_joint", axis: y, index: [3, 9]}
  "{side}_ankle_pitch_link":
    {parent: "{side}_knee_link", offset: [0, -0.0001, -0.3],
     joint: "{side}_ankle_pitch_joint", axis: y, index: [4, 10]}
  "{side}_ankle_roll_link":
    {parent: "{side}_ankle_pitch_link", offset: [0, 0, -0.0176],
     joint: "{side}_ankle_roll_joint", axis: x, index: [5, 11]}
  waist_yaw_link:
    {parent: pelvis, offset: [0, 0, 0],
     joint: waist_yaw_joint, axis: z, index: [12]}
  waist_roll_link:
    {parent: waist_yaw_link, offset: [-0.004, 0, 0.044],
     joint: waist_roll_joint, axis: x, index: [13]}
  torso_link:
    {parent: waist_roll_link, offset: [0, 0, 0],
     joint: waist_pitch_joint, axis: y, index: [14]}
  "{side}_shoulder_pitch_link":
    {parent: torso_link, offset: [0.004, 0.1002, 0.2478], tilt: [0.279, 0, 0],
     joint: "{side}_shoulder_pitch_joint", axis: y, index: [15, 22]}
  "{side}_shoulder_roll_link":
    {parent: "{side}_shoulder_pitch_link", offset: [0, 0.038, -0.0138], tilt: [-0.279, 0, 0],
     joint: "{side}_shoulder_roll_joint", axis: x, index: [16, 23]}
  "{side}_shoulder_yaw_link":
    {parent: "{side}_shoulder_roll_link", offset: [0, 0.0062, -0.1032],
     joint: "{side}_shoulder_yaw_joint", axis: z, index: [17, 24]}
  "{side}_elbow_link":
    {parent: "{side}_shoulder_yaw_link", offset: [0.0158, 0, -0.0805],
     joint: "{side}_elbow_joint", axis: y, index: [18, 25]}
  "{side}_wrist_roll_link":
    {parent: "{side}_elbow_link", offset: [0.1, 0.0019, -0.01],
     joint: "{side}_wrist_roll_joint", axis: x, index: [19, 26]}
  "{side}_wrist_pitch_link":
    {parent: "{side}_wrist_roll_link", offset: [0.038, 0, 0],
     joint: "{side}_wrist_pitch_joint", axis: y, index: [20, 27]}
  "{side}_wrist_yaw_link":
    {parent: "{side}_wrist_pitch_link", offset: [0.046, 0, 0],
     joint: "{side}_wrist_yaw_joint", axis: z, index: [21, 28]}
  "{side}_toe": {parent: "{side}_ankle_roll_link", offset: [0.12, 0, -0.03]}
