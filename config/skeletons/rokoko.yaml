# BVH with Rokoko's own names. Its Mixamo and HumanIK presets have MotionBuilder's.
format: 1
sides: [Left, Right]
parts:
  pelvis: Hips
  chest: [Chest, Spine4, Spine3, Spine2, Spine1, Spine]
  hip: "{side}Thigh"
  knee: "{side}Shin"
  ankle: "{side}Foot"
  toe: ["{side}Toe", "{side}Foot/end"]
  shoulder: "{side}Arm"
  elbow: "{side}ForeArm"
  wrist: "{side}Hand"
