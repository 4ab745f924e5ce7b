format: 1
robot: x3
origin: {kind: simulation, plant: tendon, unit: 2}
motors:
  left_hip_pitch_joint:
    offset: -0.013302
    joints: {left_hip_pitch_joint: 1.018111, left_hip_roll_joint: -0.000251, left_hip_yaw_joint: 
        0.000121, left_knee_joint: 0.000115, left_ankle_pitch_joint: -0.000107, 
        left_ankle_roll_joint: -0.000278}
    backlash: 0.033593
    stretch: 0.004675
  left_hip_roll_joint:
    offset: -0.017078
    joints: {left_hip_pitch_joint: 0.000022, left_hip_roll_joint: 0.994012, left_hip_yaw_joint: 
        -0.000184, left_knee_joint: -0.000034, left_ankle_pitch_joint: 0.000161, 
        left_ankle_roll_joint: 0.000247}
    backlash: 0.028842
    stretch: 0.004968
  left_hip_yaw_joint:
    offset: 0.00257
    joints: {left_hip_pitch_joint: -0.000121, left_hip_roll_joint: 0.000252, left_hip_yaw_joint: 
        0.980932, left_knee_joint: -0.000251, left_ankle_pitch_joint: 0.00003, left_ankle_roll_joint: 
        -0.000407}
    backlash: 0.025318
    stretch: 0.004791
  left_knee_joint:
    offset: -0.001611
    joints: {left_hip_pitch_joint: 0.000088, left_hip_roll_joint: 0.000006, left_hip_yaw_joint: 
        -0.00002, left_knee_joint: 1.014549, left_ankle_pitch_joint: 0.000044, left_ankle_roll_joint: 
        0.000289}
    backlash: 0.024495
    stretch: 0.003078
  left_ankle_pitch_joint:
    offset: -0.005967
    joints: {left_hip_pitch_joint: 0.000289, left_hip_roll_joint: -0.000856, left_hip_yaw_joint: 
        -0.000115, left_knee_joint: 0.295475, left_ankle_pitch_joint: 0.986222, 
        left_ankle_roll_joint: -0.000529}
    backlash: 0.024627
    stretch: 0.004727
  left_ankle_roll_joint:
    offset: 0.016156
    joints: {left_hip_pitch_joint: 0.000054, left_hip_roll_joint: 0.000452, left_hip_yaw_joint: 
        0.000264, left_knee_joint: -0.000312, left_ankle_pitch_joint: -0.000042, 
        left_ankle_roll_joint: 0.990324}
    backlash: 0.032705
    stretch: 0.012443
  right_hip_pitch_joint:
    offset: 0.00604
    joints: {right_hip_pitch_joint: 1.015515, right_hip_roll_joint: 0.000582, right_hip_yaw_joint: 
        -0.000105, right_knee_joint: -0.000077, right_ankle_pitch_joint: 0.000144, 
        right_ankle_roll_joint: -0.000143}
    backlash: 0.033774
    stretch: 0.005078
  right_hip_roll_joint:
    offset: -0.001336
    joints: {right_hip_pitch_joint: -0.000131, right_hip_roll_joint: 1.001039, right_hip_yaw_joint: 
        -0.000107, right_knee_joint: 0.00006, right_ankle_pitch_joint: -0.000002, 
        right_ankle_roll_joint: 0.000375}
    backlash: 0.026917
    stretch: 0.003646
  right_hip_yaw_joint:
    offset: -0.010765
    joints: {right_hip_pitch_joint: -0.000014, right_hip_roll_joint: 0.00013, right_hip_yaw_joint: 
        0.992805, right_knee_joint: 0.000111, right_ankle_pitch_joint: 0.000176, 
        right_ankle_roll_joint: 0.000065}
    backlash: 0.025302
    stretch: 0.005101
  right_knee_joint:
    offset: -0.004224
    joints: {right_hip_pitch_joint: -0.00005, right_hip_roll_joint: -0.000294, right_hip_yaw_joint: 
        0.000213, right_knee_joint: 1.002017, right_ankle_pitch_joint: -0.000034, 
        right_ankle_roll_joint: 0.000147}
    backlash: 0.031153
    stretch: 0.003146
  right_ankle_pitch_joint:
    offset: 0.019106
    joints: {right_hip_pitch_joint: -0.000148, right_hip_roll_joint: 0.000932, right_hip_yaw_joint: 
        -0.000283, right_knee_joint: 0.304673, right_ankle_pitch_joint: 1.016216, 
        right_ankle_roll_joint: -0.000472}
    backlash: 0.028782
    stretch: 0.005857
  right_ankle_roll_joint:
    offset: -0.015131
    joints: {right_hip_pitch_joint: 0.000006, right_hip_roll_joint: -0.000081, right_hip_yaw_joint: 
        0.000422, right_knee_joint: -0.000371, right_ankle_pitch_joint: -0.000177, 
        right_ankle_roll_joint: 1.00215}
    backlash: 0.027955
    stretch: 0.013881
  waist_roll_joint:
    offset: -0.018764
    joints: {waist_roll_joint: 0.998956, waist_yaw_joint: -0.000027}
    backlash: 0.034496
    stretch: 0.002409
  waist_yaw_joint:
    offset: -0.00406
    joints: {waist_roll_joint: -0.001092, waist_yaw_joint: 1.006828}
    backlash: 0.035391
    stretch: 0.002066
  left_shoulder_pitch_joint:
    offset: -0.000253
    joints: {left_shoulder_pitch_joint: 1.016756, left_shoulder_roll_joint: -0.000149, 
        left_shoulder_yaw_joint: 0.000177, left_elbow_joint: -0.000017, left_wrist_roll_joint: 
        0.000052, left_wrist_pitch_joint: -0.000182, left_wrist_yaw_joint: 0.000148}
    backlash: 0.02593
    stretch: 0.009321
  left_shoulder_roll_joint:
    offset: -0.001265
    joints: {left_shoulder_pitch_joint: -0.000164, left_shoulder_roll_joint: 0.993722, 
        left_shoulder_yaw_joint: 0.000188, left_elbow_joint: 0.000132, left_wrist_roll_joint: 
        0.000078, left_wrist_pitch_joint: -0.000447, left_wrist_yaw_joint: -0.000074}
    backlash: 0.02122
    stretch: 0.011448
  left_shoulder_yaw_joint:
    offset: 0.015143
    joints: {left_shoulder_pitch_joint: 0.000367, left_shoulder_roll_joint: 0.001068, 
        left_shoulder_yaw_joint: 1.004285, left_elbow_joint: -0.0018, left_wrist_roll_joint: 
        0.000002, left_wrist_pitch_joint: 0.000281, left_wrist_yaw_joint: -0.000261}
    backlash: 0.032269
    stretch: 0.00784
  left_elbow_joint:
    offset: 0.021353
    joints: {left_shoulder_pitch_joint: 0.300063, left_shoulder_roll_joint: -0.000147, 
        left_shoulder_yaw_joint: -0.00036, left_elbow_joint: 1.000341, left_wrist_roll_joint: 
        0.000087, left_wrist_pitch_joint: 0.000153, left_wrist_yaw_joint: 0.000094}
    backlash: 0.035659
    stretch: 0.012039
  left_wrist_roll_joint:
    offset: 0.006316
    joints: {left_shoulder_pitch_joint: 0.001603, left_shoulder_roll_joint: 0.00054, 
        left_shoulder_yaw_joint: -0.0002, left_elbow_joint: 0.000143, left_wrist_roll_joint: 
        1.002679, left_wrist_pitch_joint: 0.002813, left_wrist_yaw_joint: 0.004455}
    backlash: 0.031316
    stretch: 0.006518
  left_wrist_pitch_joint:
    offset: -0.013186
    joints: {left_shoulder_pitch_joint: 0.000594, left_shoulder_roll_joint: -0.000029, 
        left_shoulder_yaw_joint: -0.000742, left_elbow_joint: 0.303683, left_wrist_roll_joint: 
        0.001224, left_wrist_pitch_joint: 1.011541, left_wrist_yaw_joint: -0.000235}
    backlash: 0.039263
    stretch: 0.021411
  left_wrist_yaw_joint:
    offset: 0.014546
    joints: {left_shoulder_pitch_joint: -0.000375, left_shoulder_roll_joint: 0.000042, 
        left_shoulder_yaw_joint: -0.000293, left_elbow_joint: -0.000686, left_wrist_roll_joint: 
        0.001662, left_wrist_pitch_joint: 0.000989, left_wrist_yaw_joint: 1.020861}
    backlash: 0.039338
    stretch: 0.017661
  right_shoulder_pitch_joint:
    offset: 0.007718
    joints: {right_shoulder_pitch_joint: 1.01952, right_shoulder_roll_joint: 0.000399, 
        right_shoulder_yaw_joint: 0.000027, right_elbow_joint: 0.000047, right_wrist_roll_joint: 
        -0.000042, right_wrist_pitch_joint: -0.000011, right_wrist_yaw_joint: -0.000128}
    backlash: 0.02228
    stretch: 0.009402
  right_shoulder_roll_joint:
    offset: 0.011917
    joints: {right_shoulder_pitch_joint: -0.000334, right_shoulder_roll_joint: 0.98165, 
        right_shoulder_yaw_joint: 0.000032, right_elbow_joint: -0.000211, right_wrist_roll_joint: 
        0.000159, right_wrist_pitch_joint: 0.000547, right_wrist_yaw_joint: 0.000303}
    backlash: 0.035105
    stretch: 0.012979
  right_shoulder_yaw_joint:
    offset: -0.002769
    joints: {right_shoulder_pitch_joint: -0.000684, right_shoulder_roll_joint: 0.00172, 
        right_shoulder_yaw_joint: 0.986579, right_elbow_joint: 0.001715, right_wrist_roll_joint: 
        -0.000234, right_wrist_pitch_joint: -0.000134, right_wrist_yaw_joint: -0.000159}
    backlash: 0.038765
    stretch: 0.007816
  right_elbow_joint:
    offset: 0.004712
    joints: {right_shoulder_pitch_joint: 0.294531, right_shoulder_roll_joint: 0.000047, 
        right_shoulder_yaw_joint: 0.000106, right_elbow_joint: 0.981596, right_wrist_roll_joint: 
        0.000047, right_wrist_pitch_joint: 0.000192, right_wrist_yaw_joint: 0.000096}
    backlash: 0.034952
    stretch: 0.010995
  right_wrist_roll_joint:
    offset: 0.01259
    joints: {right_shoulder_pitch_joint: -0.000078, right_shoulder_roll_joint: -0.000378, 
        right_shoulder_yaw_joint: -0.000247, right_elbow_joint: 0.000172, right_wrist_roll_joint: 
        0.990548, right_wrist_pitch_joint: -0.002777, right_wrist_yaw_joint: 0.002975}
    backlash: 0.033965
    stretch: 0.004395
  right_wrist_pitch_joint:
    offset: -0.003053
    joints: {right_shoulder_pitch_joint: 0.000073, right_shoulder_roll_joint: 0.000103, 
        right_shoulder_yaw_joint: 0.000579, right_elbow_joint: 0.304737, right_wrist_roll_joint: 
        -0.000723, right_wrist_pitch_joint: 1.015245, right_wrist_yaw_joint: 0.000094}
    backlash: 0.03232
    stretch: 0.018401
  right_wrist_yaw_joint:
    offset: -0.002368
    joints: {right_shoulder_pitch_joint: 0.000463, right_shoulder_roll_joint: 0.000264, 
        right_shoulder_yaw_joint: -0.000559, right_elbow_joint: 0.000479, right_wrist_roll_joint: 
        0.000929, right_wrist_pitch_joint: -0.000542, right_wrist_yaw_joint: 1.012816}
    backlash: 0.022802
    stretch: 0.014872
