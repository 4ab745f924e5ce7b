# BVH with the names of Reallusion's Character Creator, with or without their prefix `CC_Base_`.
format: 1
sides: [L, R]
parts:
  pelvis: [Pelvis, Hip]
  chest: [Spine02, Spine01, Waist]
  hip: "{side}_Thigh"
  knee: "{side}_Calf"
  ankle: "{side}_Foot"
  toe: ["{side}_ToeBase", "{side}_Foot/end"]
  shoulder: "{side}_Upperarm"
  elbow: "{side}_Forearm"
  wrist: "{side}_Hand"
