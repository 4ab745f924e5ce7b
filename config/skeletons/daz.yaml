# BVH with DAZ's names, as in CMU's conversion for it.
format: 1
sides: [l, r]
parts:
  pelvis: hip
  chest: chest
  hip: "{side}Thigh"
  knee: "{side}Shin"
  ankle: "{side}Foot"
  toe: ["{side}Toe", "{side}Foot/end"]
  shoulder: "{side}Shldr"
  elbow: "{side}ForeArm"
  wrist: "{side}Hand"
