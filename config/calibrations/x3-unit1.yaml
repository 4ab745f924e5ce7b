format: 1
robot: x3
origin: {kind: simulation, plant: tendon, unit: 1}
motors:
  left_hip_pitch_joint:
    offset: -0.009439
    joints: {left_hip_pitch_joint: 0.984065, left_hip_roll_joint: -0.004436, left_hip_yaw_joint: 
        -0.000111, left_knee_joint: -0.000201, left_ankle_pitch_joint: -0.000199, 
        left_ankle_roll_joint: 0.000976}
  left_hip_roll_joint:
    offset: 0.016092
    joints: {left_hip_pitch_joint: 0.000426, left_hip_roll_joint: 1.002416, left_hip_yaw_joint: 
        -1.1e-05, left_knee_joint: -0.000158, left_ankle_pitch_joint: -9.8e-05, 
        left_ankle_roll_joint: -4.5e-05}
  left_hip_yaw_joint:
    offset: -0.016133
    joints: {left_hip_pitch_joint: -0.000597, left_hip_roll_joint: 0.001856, left_hip_yaw_joint: 
        0.992328, left_knee_joint: -0.000213, left_ankle_pitch_joint: 0.000449, 
        left_ankle_roll_joint: -0.000507}
  left_knee_joint:
    offset: 0.003411
    joints: {left_hip_pitch_joint: 0.000541, left_hip_roll_joint: -0.000416, left_hip_yaw_joint: 
        7.6e-05, left_knee_joint: 1.018196, left_ankle_pitch_joint: 0.00028, left_ankle_roll_joint: 
        5.7e-05}
  left_ankle_pitch_joint:
    offset: -0.025547
    joints: {left_hip_pitch_joint: -0.000876, left_hip_roll_joint: -0.002388, left_hip_yaw_joint: 
        -0.000846, left_knee_joint: 0.296634, left_ankle_pitch_joint: 0.993384, 
        left_ankle_roll_joint: 0.004219}
  left_ankle_roll_joint:
    offset: -0.008483
    joints: {left_hip_pitch_joint: 0.001662, left_hip_roll_joint: -0.005115, left_hip_yaw_joint: 
        -0.000589, left_knee_joint: 0.002418, left_ankle_pitch_joint: -0.00052, 
        left_ankle_roll_joint: 0.984946}
  right_hip_pitch_joint:
    offset: 0.009707
    joints: {right_hip_pitch_joint: 0.996081, right_hip_roll_joint: 0.000603, right_hip_yaw_joint: 
        -0.000144, right_knee_joint: 0.00063, right_ankle_pitch_joint: 0.00013, 
        right_ankle_roll_joint: -0.001421}
  right_hip_roll_joint:
    offset: 0.019521
    joints: {right_hip_pitch_joint: -0.0001, right_hip_roll_joint: 0.994042, right_hip_yaw_joint: 
        -0.000219, right_knee_joint: 0.000288, right_ankle_pitch_joint: 2.6e-05, 
        right_ankle_roll_joint: -0.000129}
  right_hip_yaw_joint:
    offset: 0.003259
    joints: {right_hip_pitch_joint: 0.000406, right_hip_roll_joint: 0.001073, right_hip_yaw_joint: 
        0.988964, right_knee_joint: 0.000911, right_ankle_pitch_joint: -0.000123, 
        right_ankle_roll_joint: 0.000308}
  right_knee_joint:
    offset: -0.018012
    joints: {right_hip_pitch_joint: -0.000289, right_hip_roll_joint: -0.00024, right_hip_yaw_joint: 
        -0.000136, right_knee_joint: 1.009483, right_ankle_pitch_joint: -0.000128, 
        right_ankle_roll_joint: 0.000385}
  right_ankle_pitch_joint:
    offset: -0.004237
    joints: {right_hip_pitch_joint: -0.001654, right_hip_roll_joint: 0.003426, right_hip_yaw_joint: 
        0.000594, right_knee_joint: 0.304446, right_ankle_pitch_joint: 1.015748, 
        right_ankle_roll_joint: -0.000374}
  right_ankle_roll_joint:
    offset: -0.000259
    joints: {right_hip_pitch_joint: -0.000884, right_hip_roll_joint: 0.001151, right_hip_yaw_joint: 
        -0.002586, right_knee_joint: -0.001103, right_ankle_pitch_joint: -0.000198, 
        right_ankle_roll_joint: 1.012824}
  waist_roll_joint:
    offset: -0.013534
    joints: {waist_roll_joint: 0.991535, waist_yaw_joint: -5e-05}
  waist_yaw_joint:
    offset: 0.000924
    joints: {waist_roll_joint: -0.002854, waist_yaw_joint: 0.99963}
  left_shoulder_pitch_joint:
    offset: 0.01882
    joints: {left_shoulder_pitch_joint: 1.003561, left_shoulder_roll_joint: 0.000204, 
        left_shoulder_yaw_joint: 0.000204, left_elbow_joint: 0.000234, left_wrist_roll_joint: 
        8.3e-05, left_wrist_pitch_joint: -0.000276, left_wrist_yaw_joint: 1.5e-05}
  left_shoulder_roll_joint:
    offset: 0.018464
    joints: {left_shoulder_pitch_joint: 7.6e-05, left_shoulder_roll_joint: 1.011929, 
        left_shoulder_yaw_joint: -5.1e-05, left_elbow_joint: 0.000471, left_wrist_roll_joint: 
        -6.6e-05, left_wrist_pitch_joint: -0.000134, left_wrist_yaw_joint: -0.000221}
  left_shoulder_yaw_joint:
    offset: -0.006375
    joints: {left_shoulder_pitch_joint: 0.000289, left_shoulder_roll_joint: 0.001671, 
        left_shoulder_yaw_joint: 1.007177, left_elbow_joint: -0.00128, left_wrist_roll_joint: 
        -1.9e-05, left_wrist_pitch_joint: -0.000914, left_wrist_yaw_joint: -0.000119}
  left_elbow_joint:
    offset: 0.018477
    joints: {left_shoulder_pitch_joint: 0.302914, left_shoulder_roll_joint: -0.005267, 
        left_shoulder_yaw_joint: 0.002715, left_elbow_joint: 1.019972, left_wrist_roll_joint: 
        0.000814, left_wrist_pitch_joint: 0.000168, left_wrist_yaw_joint: -0.000538}
  left_wrist_roll_joint:
    offset: 0.011069
    joints: {left_shoulder_pitch_joint: 0.00022, left_shoulder_roll_joint: 0.00069, 
        left_shoulder_yaw_joint: -0.000164, left_elbow_joint: -0.000195, left_wrist_roll_joint: 
        0.985142, left_wrist_pitch_joint: 0.004318, left_wrist_yaw_joint: 0.005427}
  left_wrist_pitch_joint:
    offset: -0.017615
    joints: {left_shoulder_pitch_joint: -0.000745, left_shoulder_roll_joint: -0.003916, 
        left_shoulder_yaw_joint: 0.000692, left_elbow_joint: 0.305883, left_wrist_roll_joint: 
        -0.003655, left_wrist_pitch_joint: 1.012904, left_wrist_yaw_joint: -0.0012}
  left_wrist_yaw_joint:
    offset: 0.002418
    joints: {left_shoulder_pitch_joint: 0.000221, left_shoulder_roll_joint: 0.000911, 
        left_shoulder_yaw_joint: -0.000531, left_elbow_joint: -0.000565, left_wrist_roll_joint: 
        0.00127, left_wrist_pitch_joint: -0.000658, left_wrist_yaw_joint: 0.987286}
  right_shoulder_pitch_joint:
    offset: 0.016596
    joints: {right_shoulder_pitch_joint: 1.014699, right_shoulder_roll_joint: 0.001798, 
        right_shoulder_yaw_joint: 0.000466, right_elbow_joint: 0.000484, right_wrist_roll_joint: 
        -6.6e-05, right_wrist_pitch_joint: -0.001582, right_wrist_yaw_joint: -0.000284}
  right_shoulder_roll_joint:
    offset: 0.003195
    joints: {right_shoulder_pitch_joint: -0.00024, right_shoulder_roll_joint: 0.991784, 
        right_shoulder_yaw_joint: 0.000304, right_elbow_joint: -0.000342, right_wrist_roll_joint: 
        5.6e-05, right_wrist_pitch_joint: -0.000261, right_wrist_yaw_joint: -0.000104}
  right_shoulder_yaw_joint:
    offset: -0.029782
    joints: {right_shoulder_pitch_joint: -0.001213, right_shoulder_roll_joint: 0.001663, 
        right_shoulder_yaw_joint: 1.001177, right_elbow_joint: 0.001617, right_wrist_roll_joint: 
        0.000109, right_wrist_pitch_joint: 0.001399, right_wrist_yaw_joint: 0.000265}
  right_elbow_joint:
    offset: -0.015431
    joints: {right_shoulder_pitch_joint: 0.299479, right_shoulder_roll_joint: -0.001076, 
        right_shoulder_yaw_joint: 0.000758, right_elbow_joint: 0.995893, right_wrist_roll_joint: 
        -5.1e-05, right_wrist_pitch_joint: -3.5e-05, right_wrist_yaw_joint: -8.5e-05}
  right_wrist_roll_joint:
    offset: 0.015926
    joints: {right_shoulder_pitch_joint: -0.000211, right_shoulder_roll_joint: -0.000168, 
        right_shoulder_yaw_joint: -0.000369, right_elbow_joint: -0.001572, right_wrist_roll_joint: 
        0.986663, right_wrist_pitch_joint: -0.007342, right_wrist_yaw_joint: 0.008131}
  right_wrist_pitch_joint:
    offset: -0.001063
    joints: {right_shoulder_pitch_joint: -0.000197, right_shoulder_roll_joint: -0.00252, 
        right_shoulder_yaw_joint: 0.001015, right_elbow_joint: 0.30215, right_wrist_roll_joint: 
        -0.000439, right_wrist_pitch_joint: 1.006258, right_wrist_yaw_joint: -4.7e-05}
  right_wrist_yaw_joint:
    offset: -0.029784
    joints: {right_shoulder_pitch_joint: -0.002256, right_shoulder_roll_joint: -0.000383, 
        right_shoulder_yaw_joint: -0.001115, right_elbow_joint: -0.000345, right_wrist_roll_joint: 
        0.001792, right_wrist_pitch_joint: 7.3e-05, right_wrist_yaw_joint: 0.980903}
