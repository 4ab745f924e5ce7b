# BVH with the names of Bandai Namco Research's motion data set.
format: 1
sides: [L, R]
parts:
  pelvis: Hips
  chest: Chest
  hip: "UpperLeg_{side}"
  knee: "LowerLeg_{side}"
  ankle: "Foot_{side}"
  toe: ["Toes_{side}", "Foot_{side}/end"]
  shoulder: "UpperArm_{side}"
  elbow: "LowerArm_{side}"
  wrist: "Hand_{side}"
