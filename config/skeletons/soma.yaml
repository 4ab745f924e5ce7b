# BVH with the names of NVIDIA's SOMA, as in Kimodo and SEED. Its `Leg` is the thigh.
format: 1
sides: [Left, Right]
parts:
  pelvis: Hips
  chest: Chest
  hip: "{side}Leg"
  knee: "{side}Shin"
  ankle: "{side}Foot"
  toe: ["{side}ToeBase", "{side}Foot/end"]
  shoulder: "{side}Arm"
  elbow: "{side}ForeArm"
  wrist: "{side}Hand"
