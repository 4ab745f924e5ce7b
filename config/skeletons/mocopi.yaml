# BVH with the names of Sony's mocopi.
format: 1
sides: [l, r]
parts:
  pelvis: root
  chest: torso_7
  hip: "{side}_up_leg"
  knee: "{side}_low_leg"
  ankle: "{side}_foot"
  toe: ["{side}_toes", "{side}_foot/end"]
  shoulder: "{side}_up_arm"
  elbow: "{side}_low_arm"
  wrist: "{side}_hand"
