# BVH with MotionBuilder's names: CMU's usual conversion, LAFAN1, Mixamo.
format: 1
sides: [Left, Right]
parts:
  pelvis: Hips
  chest: [Spine3, Spine2, Spine1, Spine]
  hip: "{side}UpLeg"
  knee: "{side}Leg"
  ankle: "{side}Foot"
  toe: ["{side}ToeBase", "{side}Toe", "{side}ForeFoot", "{side}Foot/end"]
  shoulder: "{side}Arm"
  elbow: "{side}ForeArm"
  wrist: "{side}Hand"
