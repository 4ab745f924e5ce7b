format: 1
robot: x3
origin: {kind: simulation, plant: tendon, unit: 2}
motors:
  left_hip_pitch_joint:
    offset: -0.012771
    joints: {left_hip_pitch_joint: 1.018766, left_hip_roll_joint: -0.000234, left_hip_yaw_joint: 
        -0.00015, left_knee_joint: -0.000644, left_ankle_pitch_joint: -0.000358, 
        left_ankle_roll_joint: 0.000422}
  left_hip_roll_joint:
    offset: -0.017607
    joints: {left_hip_pitch_joint: -0.000228, left_hip_roll_joint: 0.995186, left_hip_yaw_joint: 
        -0.000396, left_knee_joint: 0.000361, left_ankle_pitch_joint: -0.000104, 
        left_ankle_roll_joint: 0.000325}
  left_hip_yaw_joint:
    offset: 0.002886
    joints: {left_hip_pitch_joint: 0.00007, left_hip_roll_joint: -0.000889, left_hip_yaw_joint: 
        0.981463, left_knee_joint: -0.000451, left_ankle_pitch_joint: 0.000306, 
        left_ankle_roll_joint: -0.00043}
  left_knee_joint:
    offset: -0.002317
    joints: {left_hip_pitch_joint: 0.000447, left_hip_roll_joint: -0.000649, left_hip_yaw_joint: 
        0.000195, left_knee_joint: 1.016236, left_ankle_pitch_joint: 0.000089, left_ankle_roll_joint: 
        0.001506}
  left_ankle_pitch_joint:
    offset: -0.00478
    joints: {left_hip_pitch_joint: 0.000615, left_hip_roll_joint: -0.002171, left_hip_yaw_joint: 
        -0.000129, left_knee_joint: 0.294511, left_ankle_pitch_joint: 0.988537, 
        left_ankle_roll_joint: -0.001332}
  left_ankle_roll_joint:
    offset: 0.018125
    joints: {left_hip_pitch_joint: -0.000604, left_hip_roll_joint: -0.000114, left_hip_yaw_joint: 
        0.002691, left_knee_joint: -0.003968, left_ankle_pitch_joint: 0.001719, 
        left_ankle_roll_joint: 0.997085}
  right_hip_pitch_joint:
    offset: 0.006175
    joints: {right_hip_pitch_joint: 1.017006, right_hip_roll_joint: 0.001032, right_hip_yaw_joint: 
        -0.001557, right_knee_joint: 0.000137, right_ankle_pitch_joint: -0.000239, 
        right_ankle_roll_joint: 0.000257}
  right_hip_roll_joint:
    offset: -0.001204
    joints: {right_hip_pitch_joint: 0.000058, right_hip_roll_joint: 1.002167, right_hip_yaw_joint: 
        -0.000037, right_knee_joint: 0.000281, right_ankle_pitch_joint: -0.000069, 
        right_ankle_roll_joint: 0.000319}
  right_hip_yaw_joint:
    offset: -0.010437
    joints: {right_hip_pitch_joint: 0.000125, right_hip_roll_joint: 0.000402, right_hip_yaw_joint: 
        0.993233, right_knee_joint: 0.000103, right_ankle_pitch_joint: 0.000518, 
        right_ankle_roll_joint: 0.000416}
  right_knee_joint:
    offset: -0.004991
    joints: {right_hip_pitch_joint: -0.000161, right_hip_roll_joint: -0.002859, right_hip_yaw_joint: 
        0.001344, right_knee_joint: 1.002863, right_ankle_pitch_joint: 0.000272, 
        right_ankle_roll_joint: 0.001884}
  right_ankle_pitch_joint:
    offset: 0.019682
    joints: {right_hip_pitch_joint: -0.000334, right_hip_roll_joint: 0.002406, right_hip_yaw_joint: 
        -0.000664, right_knee_joint: 0.30331, right_ankle_pitch_joint: 1.015563, 
        right_ankle_roll_joint: 0.00032}
  right_ankle_roll_joint:
    offset: -0.014641
    joints: {right_hip_pitch_joint: 0.000419, right_hip_roll_joint: 0.007062, right_hip_yaw_joint: 
        0.002714, right_knee_joint: -0.000578, right_ankle_pitch_joint: 0.000958, 
        right_ankle_roll_joint: 0.998863}
  waist_roll_joint:
    offset: -0.018689
    joints: {waist_roll_joint: 1.003848, waist_yaw_joint: 0.000656}
  waist_yaw_joint:
    offset: -0.00393
    joints: {waist_roll_joint: -0.000307, waist_yaw_joint: 1.006356}
  left_shoulder_pitch_joint:
    offset: -0.000062
    joints: {left_shoulder_pitch_joint: 1.015944, left_shoulder_roll_joint: -0.000624, 
        left_shoulder_yaw_joint: 0.000076, left_elbow_joint: -0.000386, left_wrist_roll_joint: 
        0.000005, left_wrist_pitch_joint: -0.000225, left_wrist_yaw_joint: 0.000142}
  left_shoulder_roll_joint:
    offset: -0.001355
    joints: {left_shoulder_pitch_joint: 0.000131, left_shoulder_roll_joint: 0.99398, 
        left_shoulder_yaw_joint: 0.000227, left_elbow_joint: 0.000148, left_wrist_roll_joint: 
        0.000083, left_wrist_pitch_joint: -0.000163, left_wrist_yaw_joint: -0.000054}
  left_shoulder_yaw_joint:
    offset: 0.01503
    joints: {left_shoulder_pitch_joint: 0.000272, left_shoulder_roll_joint: 0.001738, 
        left_shoulder_yaw_joint: 1.004764, left_elbow_joint: -0.001493, left_wrist_roll_joint: 
        0.000136, left_wrist_pitch_joint: 0.000333, left_wrist_yaw_joint: -0.000316}
  left_elbow_joint:
    offset: 0.015587
    joints: {left_shoulder_pitch_joint: 0.299182, left_shoulder_roll_joint: -0.000484, 
        left_shoulder_yaw_joint: 0.000482, left_elbow_joint: 0.99967, left_wrist_roll_joint: 
        0.000063, left_wrist_pitch_joint: -0.000578, left_wrist_yaw_joint: 0.00021}
  left_wrist_roll_joint:
    offset: 0.008459
    joints: {left_shoulder_pitch_joint: 0.00061, left_shoulder_roll_joint: -0.002495, 
        left_shoulder_yaw_joint: -0.00176, left_elbow_joint: -0.000966, left_wrist_roll_joint: 
        1.003138, left_wrist_pitch_joint: 0.004924, left_wrist_yaw_joint: 0.007652}
  left_wrist_pitch_joint:
    offset: -0.028123
    joints: {left_shoulder_pitch_joint: 0.000351, left_shoulder_roll_joint: -0.000363, 
        left_shoulder_yaw_joint: -0.00066, left_elbow_joint: 0.303382, left_wrist_roll_joint: 
        0.001279, left_wrist_pitch_joint: 1.01171, left_wrist_yaw_joint: -0.000213}
  left_wrist_yaw_joint:
    offset: 0.014915
    joints: {left_shoulder_pitch_joint: 0.000309, left_shoulder_roll_joint: 0.00266, 
        left_shoulder_yaw_joint: -0.000366, left_elbow_joint: -0.001025, left_wrist_roll_joint: 
        0.001626, left_wrist_pitch_joint: 0.000676, left_wrist_yaw_joint: 1.020966}
  right_shoulder_pitch_joint:
    offset: 0.007712
    joints: {right_shoulder_pitch_joint: 1.018871, right_shoulder_roll_joint: 0.000458, 
        right_shoulder_yaw_joint: 0.000149, right_elbow_joint: -0.000153, right_wrist_roll_joint: 
        0.000013, right_wrist_pitch_joint: -0.000239, right_wrist_yaw_joint: -0.000124}
  right_shoulder_roll_joint:
    offset: 0.01084
    joints: {right_shoulder_pitch_joint: -0.000732, right_shoulder_roll_joint: 0.981702, 
        right_shoulder_yaw_joint: 0.00002, right_elbow_joint: -0.000179, right_wrist_roll_joint: 
        0.000214, right_wrist_pitch_joint: 0.000341, right_wrist_yaw_joint: 0.000198}
  right_shoulder_yaw_joint:
    offset: -0.003474
    joints: {right_shoulder_pitch_joint: -0.000775, right_shoulder_roll_joint: 0.002235, 
        right_shoulder_yaw_joint: 0.987047, right_elbow_joint: 0.001598, right_wrist_roll_joint: 
        0.000156, right_wrist_pitch_joint: 0.000183, right_wrist_yaw_joint: -0.000224}
  right_elbow_joint:
    offset: -0.014419
    joints: {right_shoulder_pitch_joint: 0.294642, right_shoulder_roll_joint: -0.000097, 
        right_shoulder_yaw_joint: 0.000172, right_elbow_joint: 0.981709, right_wrist_roll_joint: 
        0.00004, right_wrist_pitch_joint: -0.000211, right_wrist_yaw_joint: 0.000035}
  right_wrist_roll_joint:
    offset: 0.014405
    joints: {right_shoulder_pitch_joint: -0.00168, right_shoulder_roll_joint: -0.000318, 
        right_shoulder_yaw_joint: -0.000895, right_elbow_joint: -0.002453, right_wrist_roll_joint: 
        0.991065, right_wrist_pitch_joint: -0.010575, right_wrist_yaw_joint: 0.0077}
  right_wrist_pitch_joint:
    offset: -0.019742
    joints: {right_shoulder_pitch_joint: -0.000612, right_shoulder_roll_joint: 0.000033, 
        right_shoulder_yaw_joint: 0.000215, right_elbow_joint: 0.304908, right_wrist_roll_joint: 
        -0.000776, right_wrist_pitch_joint: 1.013159, right_wrist_yaw_joint: 0.000399}
  right_wrist_yaw_joint:
    offset: -0.002773
    joints: {right_shoulder_pitch_joint: 0.000263, right_shoulder_roll_joint: 0.001155, 
        right_shoulder_yaw_joint: -0.000568, right_elbow_joint: 0.000694, right_wrist_roll_joint: 
        0.001185, right_wrist_pitch_joint: -0.000436, right_wrist_yaw_joint: 1.012916}
