format: 1
robot: x3
origin: {kind: simulation, plant: realistic, unit: 2}
motors:
  left_hip_pitch_joint:
    offset: -0.018199
    joints: {left_hip_pitch_joint: 1.017531, left_hip_roll_joint: 0.013025, left_hip_yaw_joint: 
        0.004936, left_knee_joint: 0.003732, left_ankle_pitch_joint: 0.0133, left_ankle_roll_joint: 
        -0.02335}
    backlash: 0.027252
    stretch: 0.004843
  left_hip_roll_joint:
    offset: -0.006326
    joints: {left_hip_pitch_joint: -0.001401, left_hip_roll_joint: 1.012402, left_hip_yaw_joint: 
        0.005021, left_knee_joint: -0.019195, left_ankle_pitch_joint: -0.000228, 
        left_ankle_roll_joint: -0.018859}
    backlash: 0.026094
    stretch: 0.004947
  left_hip_yaw_joint:
    offset: 0.010317
    joints: {left_hip_pitch_joint: -0.002468, left_hip_roll_joint: 0.008904, left_hip_yaw_joint: 
        0.997587, left_knee_joint: -0.009312, left_ankle_pitch_joint: 0.010236, 
        left_ankle_roll_joint: -0.012608}
    backlash: 0.021331
    stretch: 0.004879
  left_knee_joint:
    offset: -0.030586
    joints: {left_hip_pitch_joint: 0.002993, left_hip_roll_joint: -0.009011, left_hip_yaw_joint: 
        -0.024136, left_knee_joint: 1.059323, left_ankle_pitch_joint: -0.000712, 
        left_ankle_roll_joint: 0.011352}
    backlash: 0.028699
    stretch: 0.002571
  left_ankle_pitch_joint:
    offset: -0.005269
    joints: {left_hip_pitch_joint: 0.012853, left_hip_roll_joint: -0.042342, left_hip_yaw_joint: 
        0.007349, left_knee_joint: 0.304189, left_ankle_pitch_joint: 0.998404, left_ankle_roll_joint: 
        0.028526}
    backlash: 0.010841
    stretch: 0.00572
  left_ankle_roll_joint:
    offset: -0.000975
    joints: {left_hip_pitch_joint: -0.008525, left_hip_roll_joint: 0.030799, left_hip_yaw_joint: 
        0.000462, left_knee_joint: 0.01394, left_ankle_pitch_joint: 0.011217, left_ankle_roll_joint: 
        0.988063}
    backlash: 0.00945
    stretch: 0.014984
  right_hip_pitch_joint:
    offset: 0.009823
    joints: {right_hip_pitch_joint: 1.021327, right_hip_roll_joint: 0.014426, right_hip_yaw_joint: 
        0.001893, right_knee_joint: -0.00392, right_ankle_pitch_joint: 0.007065, 
        right_ankle_roll_joint: 0.003919}
    backlash: 0.023953
    stretch: 0.006015
  right_hip_roll_joint:
    offset: -0.005104
    joints: {right_hip_pitch_joint: -0.002643, right_hip_roll_joint: 1.018544, right_hip_yaw_joint: 
        0.002368, right_knee_joint: 0.00318, right_ankle_pitch_joint: 0.013264, 
        right_ankle_roll_joint: 0.007818}
    backlash: 0.021139
    stretch: 0.003698
  right_hip_yaw_joint:
    offset: -0.010562
    joints: {right_hip_pitch_joint: 0.010861, right_hip_roll_joint: 0.00743, right_hip_yaw_joint: 
        0.993381, right_knee_joint: -0.000318, right_ankle_pitch_joint: -0.011345, 
        right_ankle_roll_joint: -0.014274}
    backlash: 0.019015
    stretch: 0.004757
  right_knee_joint:
    offset: -0.040801
    joints: {right_hip_pitch_joint: -0.010339, right_hip_roll_joint: -0.047997, right_hip_yaw_joint: 
        0.002519, right_knee_joint: 1.037401, right_ankle_pitch_joint: 0.003043, 
        right_ankle_roll_joint: -0.011961}
    backlash: 0.023989
    stretch: 0.002519
  right_ankle_pitch_joint:
    offset: 0.024256
    joints: {right_hip_pitch_joint: 0.013505, right_hip_roll_joint: -0.035064, right_hip_yaw_joint: 
        0.005586, right_knee_joint: 0.30935, right_ankle_pitch_joint: 1.043545, 
        right_ankle_roll_joint: -0.011343}
    backlash: 0.025022
    stretch: 0.005678
  right_ankle_roll_joint:
    offset: -0.013047
    joints: {right_hip_pitch_joint: -0.006569, right_hip_roll_joint: -0.030664, right_hip_yaw_joint: 
        -0.007576, right_knee_joint: -0.003049, right_ankle_pitch_joint: 0.011408, 
        right_ankle_roll_joint: 1.005861}
    backlash: 0.014477
    stretch: 0.021016
  waist_roll_joint:
    offset: -0.017496
    joints: {waist_roll_joint: 1.038657, waist_yaw_joint: 0.002109}
    backlash: 0.018209
    stretch: 0.003306
  waist_yaw_joint:
    offset: -0.000949
    joints: {waist_roll_joint: -0.020207, waist_yaw_joint: 1.009416}
    backlash: 0.011218
    stretch: 0.003509
  left_shoulder_pitch_joint:
    offset: -0.005402
    joints: {left_shoulder_pitch_joint: 1.006031, left_shoulder_roll_joint: -0.021525, 
        left_shoulder_yaw_joint: -0.013241, left_elbow_joint: 0.002856, left_wrist_roll_joint: 
        0.003848, left_wrist_pitch_joint: 0.002605, left_wrist_yaw_joint: -0.000956}
    backlash: 0.024125
    stretch: 0.008277
  left_shoulder_roll_joint:
    offset: 0.004935
    joints: {left_shoulder_pitch_joint: -0.012315, left_shoulder_roll_joint: 1.031589, 
        left_shoulder_yaw_joint: 0.008015, left_elbow_joint: -0.001596, left_wrist_roll_joint: 
        0.00269, left_wrist_pitch_joint: 0.008259, left_wrist_yaw_joint: 0.002788}
    backlash: 0.019166
    stretch: 0.006817
  left_shoulder_yaw_joint:
    offset: 0.046021
    joints: {left_shoulder_pitch_joint: 0.000569, left_shoulder_roll_joint: 0.017817, 
        left_shoulder_yaw_joint: 1.037086, left_elbow_joint: -0.009027, left_wrist_roll_joint: 
        0.005633, left_wrist_pitch_joint: 0.019241, left_wrist_yaw_joint: 0.000212}
    backlash: 0.007435
    stretch: 0.003292
  left_elbow_joint:
    offset: -0.004386
    joints: {left_shoulder_pitch_joint: 0.304763, left_shoulder_roll_joint: -0.018591, 
        left_shoulder_yaw_joint: 0.014676, left_elbow_joint: 1.018115, left_wrist_roll_joint: 
        0.008385, left_wrist_pitch_joint: 0.009862, left_wrist_yaw_joint: -0.004209}
    backlash: 0.029985
    stretch: 0.008794
  left_wrist_roll_joint:
    offset: 0.010088
    joints: {left_shoulder_pitch_joint: 0.002799, left_shoulder_roll_joint: -0.00699, 
        left_shoulder_yaw_joint: -0.012528, left_elbow_joint: -0.001993, left_wrist_roll_joint: 
        0.996624, left_wrist_pitch_joint: -0.008141, left_wrist_yaw_joint: 0.020289}
    backlash: 0.014976
    stretch: 0.009826
  left_wrist_pitch_joint:
    offset: -0.035721
    joints: {left_shoulder_pitch_joint: -0.012392, left_shoulder_roll_joint: 0.007959, 
        left_shoulder_yaw_joint: 0.003402, left_elbow_joint: 0.291412, left_wrist_roll_joint: 
        0.008735, left_wrist_pitch_joint: 1.036184, left_wrist_yaw_joint: -0.003325}
    backlash: 0.01624
    stretch: 0.016653
  left_wrist_yaw_joint:
    offset: 0.033704
    joints: {left_shoulder_pitch_joint: 0.008053, left_shoulder_roll_joint: 0.025298, 
        left_shoulder_yaw_joint: 0.006602, left_elbow_joint: -0.020358, left_wrist_roll_joint: 
        0.011824, left_wrist_pitch_joint: 0.002283, left_wrist_yaw_joint: 1.028481}
    backlash: 0.008041
    stretch: 0.005641
  right_shoulder_pitch_joint:
    offset: 0.000681
    joints: {right_shoulder_pitch_joint: 1.025695, right_shoulder_roll_joint: 0.005617, 
        right_shoulder_yaw_joint: 0.007562, right_elbow_joint: 0.003569, right_wrist_roll_joint: 
        -0.009165, right_wrist_pitch_joint: 0.008961, right_wrist_yaw_joint: 0.013922}
    backlash: 0.023977
    stretch: 0.008862
  right_shoulder_roll_joint:
    offset: -0.018033
    joints: {right_shoulder_pitch_joint: -0.015063, right_shoulder_roll_joint: 1.006492, 
        right_shoulder_yaw_joint: 0.024325, right_elbow_joint: -0.000732, right_wrist_roll_joint: 
        0.000591, right_wrist_pitch_joint: 0.002165, right_wrist_yaw_joint: -0.007371}
    backlash: 0.032996
    stretch: 0.005596
  right_shoulder_yaw_joint:
    offset: -0.040776
    joints: {right_shoulder_pitch_joint: 0.0046, right_shoulder_roll_joint: 0.026289, 
        right_shoulder_yaw_joint: 0.990019, right_elbow_joint: 0.012172, right_wrist_roll_joint: 
        -0.003126, right_wrist_pitch_joint: 0.006791, right_wrist_yaw_joint: 0.014922}
    backlash: 0.007513
    stretch: 0.002621
  right_elbow_joint:
    offset: -0.025657
    joints: {right_shoulder_pitch_joint: 0.321737, right_shoulder_roll_joint: -0.018456, 
        right_shoulder_yaw_joint: 0.00517, right_elbow_joint: 0.976545, right_wrist_roll_joint: 
        -0.010821, right_wrist_pitch_joint: 0.000861, right_wrist_yaw_joint: 0.008529}
    backlash: 0.025913
    stretch: 0.008588
  right_wrist_roll_joint:
    offset: 0.028006
    joints: {right_shoulder_pitch_joint: -0.019827, right_shoulder_roll_joint: 0.000152, 
        right_shoulder_yaw_joint: 0.00317, right_elbow_joint: -0.000889, right_wrist_roll_joint: 
        1.022123, right_wrist_pitch_joint: -0.047554, right_wrist_yaw_joint: 0.012168}
    backlash: 0.010706
    stretch: 0.007177
  right_wrist_pitch_joint:
    offset: -0.034411
    joints: {right_shoulder_pitch_joint: 0.012363, right_shoulder_roll_joint: 0.009104, 
        right_shoulder_yaw_joint: -0.006629, right_elbow_joint: 0.325653, right_wrist_roll_joint: 
        0.004358, right_wrist_pitch_joint: 1.047876, right_wrist_yaw_joint: 0.016316}
    backlash: 0.009573
    stretch: 0.013691
  right_wrist_yaw_joint:
    offset: -0.024695
    joints: {right_shoulder_pitch_joint: -0.009644, right_shoulder_roll_joint: 0.004691, 
        right_shoulder_yaw_joint: 0.01683, right_elbow_joint: 0.017144, right_wrist_roll_joint: 
        0.007626, right_wrist_pitch_joint: 0.002653, right_wrist_yaw_joint: 1.00867}
    backlash: 0.008217
    stretch: 0.00656
