# BVH with Biovision's names: Xsens, and CMU's conversion for 3ds Max.
format: 1
sides: [Left, Right]
parts:
  pelvis: Hips
  chest: [Chest4, Chest3, Chest2, Chest]
  hip: "{side}Hip"
  knee: "{side}Knee"
  ankle: "{side}Ankle"
  toe: ["{side}Toe", "{side}Ankle/end"]
  shoulder: "{side}Shoulder"
  elbow: "{side}Elbow"
  wrist: "{side}Wrist"
