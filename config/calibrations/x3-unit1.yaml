format: 1
robot: x3
origin: {kind: simulation, plant: tendon, unit: 1}
motors:
  left_hip_pitch_joint:
    offset: -0.009476
    joints: {left_hip_pitch_joint: 0.984024, left_hip_roll_joint: -0.004356, left_hip_yaw_joint: 
        -0.000093, left_knee_joint: -0.000199, left_ankle_pitch_joint: -0.000191, 
        left_ankle_roll_joint: 0.000957}
  left_hip_roll_joint:
    offset: 0.016134
    joints: {left_hip_pitch_joint: 0.000439, left_hip_roll_joint: 1.002359, left_hip_yaw_joint: 
        -0.000008, left_knee_joint: -0.000157, left_ankle_pitch_joint: -0.000088, 
        left_ankle_roll_joint: -0.000035}
  left_hip_yaw_joint:
    offset: -0.016124
    joints: {left_hip_pitch_joint: -0.000596, left_hip_roll_joint: 0.001855, left_hip_yaw_joint: 
        0.99233, left_knee_joint: -0.000223, left_ankle_pitch_joint: 0.000453, left_ankle_roll_joint: 
        -0.000488}
  left_knee_joint:
    offset: 0.003424
    joints: {left_hip_pitch_joint: 0.000562, left_hip_roll_joint: -0.000385, left_hip_yaw_joint: 
        0.000086, left_knee_joint: 1.018185, left_ankle_pitch_joint: 0.000292, left_ankle_roll_joint: 
        0.000087}
  left_ankle_pitch_joint:
    offset: -0.025542
    joints: {left_hip_pitch_joint: -0.00089, left_hip_roll_joint: -0.002415, left_hip_yaw_joint: 
        -0.000849, left_knee_joint: 0.296632, left_ankle_pitch_joint: 0.993389, 
        left_ankle_roll_joint: 0.004223}
  left_ankle_roll_joint:
    offset: -0.008484
    joints: {left_hip_pitch_joint: 0.001664, left_hip_roll_joint: -0.005112, left_hip_yaw_joint: 
        -0.000587, left_knee_joint: 0.002418, left_ankle_pitch_joint: -0.000521, 
        left_ankle_roll_joint: 0.984945}
  right_hip_pitch_joint:
    offset: 0.009758
    joints: {right_hip_pitch_joint: 0.996121, right_hip_roll_joint: 0.000692, right_hip_yaw_joint: 
        -0.000154, right_knee_joint: 0.000603, right_ankle_pitch_joint: 0.000128, 
        right_ankle_roll_joint: -0.001359}
  right_hip_roll_joint:
    offset: 0.019522
    joints: {right_hip_pitch_joint: -0.000094, right_hip_roll_joint: 0.994048, right_hip_yaw_joint: 
        -0.000218, right_knee_joint: 0.000292, right_ankle_pitch_joint: 0.000024, 
        right_ankle_roll_joint: -0.000136}
  right_hip_yaw_joint:
    offset: 0.003252
    joints: {right_hip_pitch_joint: 0.000395, right_hip_roll_joint: 0.001063, right_hip_yaw_joint: 
        0.988964, right_knee_joint: 0.000905, right_ankle_pitch_joint: -0.000117, 
        right_ankle_roll_joint: 0.000317}
  right_knee_joint:
    offset: -0.018009
    joints: {right_hip_pitch_joint: -0.000288, right_hip_roll_joint: -0.000227, right_hip_yaw_joint: 
        -0.000132, right_knee_joint: 1.009492, right_ankle_pitch_joint: -0.000131, 
        right_ankle_roll_joint: 0.000371}
  right_ankle_pitch_joint:
    offset: -0.004196
    joints: {right_hip_pitch_joint: -0.001627, right_hip_roll_joint: 0.003519, right_hip_yaw_joint: 
        0.000595, right_knee_joint: 0.304442, right_ankle_pitch_joint: 1.015747, 
        right_ankle_roll_joint: -0.000376}
  right_ankle_roll_joint:
    offset: -0.000248
    joints: {right_hip_pitch_joint: -0.00088, right_hip_roll_joint: 0.001196, right_hip_yaw_joint: 
        -0.002594, right_knee_joint: -0.001103, right_ankle_pitch_joint: -0.000209, 
        right_ankle_roll_joint: 1.012837}
  waist_roll_joint:
    offset: -0.013535
    joints: {waist_roll_joint: 0.991535, waist_yaw_joint: -0.000049}
  waist_yaw_joint:
    offset: 0.000921
    joints: {waist_roll_joint: -0.00289, waist_yaw_joint: 0.999646}
  left_shoulder_pitch_joint:
    offset: 0.01882
    joints: {left_shoulder_pitch_joint: 1.003561, left_shoulder_roll_joint: 0.000204, 
        left_shoulder_yaw_joint: 0.000204, left_elbow_joint: 0.000234, left_wrist_roll_joint: 
        0.000083, left_wrist_pitch_joint: -0.000276, left_wrist_yaw_joint: 0.000015}
  left_shoulder_roll_joint:
    offset: 0.018464
    joints: {left_shoulder_pitch_joint: 0.000076, left_shoulder_roll_joint: 1.011929, 
        left_shoulder_yaw_joint: -0.000051, left_elbow_joint: 0.000471, left_wrist_roll_joint: 
        -0.000066, left_wrist_pitch_joint: -0.000134, left_wrist_yaw_joint: -0.000221}
  left_shoulder_yaw_joint:
    offset: -0.006375
    joints: {left_shoulder_pitch_joint: 0.000289, left_shoulder_roll_joint: 0.001671, 
        left_shoulder_yaw_joint: 1.007177, left_elbow_joint: -0.00128, left_wrist_roll_joint: 
        -0.000019, left_wrist_pitch_joint: -0.000914, left_wrist_yaw_joint: -0.000119}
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
    offset: 0.002456
    joints: {left_shoulder_pitch_joint: 0.000229, left_shoulder_roll_joint: 0.000903, 
        left_shoulder_yaw_joint: -0.000532, left_elbow_joint: -0.000562, left_wrist_roll_joint: 
        0.00126, left_wrist_pitch_joint: -0.000648, left_wrist_yaw_joint: 0.987278}
  right_shoulder_pitch_joint:
    offset: 0.016596
    joints: {right_shoulder_pitch_joint: 1.014699, right_shoulder_roll_joint: 0.001798, 
        right_shoulder_yaw_joint: 0.000466, right_elbow_joint: 0.000484, right_wrist_roll_joint: 
        -0.000066, right_wrist_pitch_joint: -0.001582, right_wrist_yaw_joint: -0.000284}
  right_shoulder_roll_joint:
    offset: 0.003195
    joints: {right_shoulder_pitch_joint: -0.00024, right_shoulder_roll_joint: 0.991784, 
        right_shoulder_yaw_joint: 0.000304, right_elbow_joint: -0.000342, right_wrist_roll_joint: 
        0.000056, right_wrist_pitch_joint: -0.000261, right_wrist_yaw_joint: -0.000104}
  right_shoulder_yaw_joint:
    offset: -0.029783
    joints: {right_shoulder_pitch_joint: -0.001213, right_shoulder_roll_joint: 0.001663, 
        right_shoulder_yaw_joint: 1.001177, right_elbow_joint: 0.001617, right_wrist_roll_joint: 
        0.000109, right_wrist_pitch_joint: 0.001399, right_wrist_yaw_joint: 0.000265}
  right_elbow_joint:
    offset: -0.015431
    joints: {right_shoulder_pitch_joint: 0.299479, right_shoulder_roll_joint: -0.001076, 
        right_shoulder_yaw_joint: 0.000758, right_elbow_joint: 0.995893, right_wrist_roll_joint: 
        -0.000051, right_wrist_pitch_joint: -0.000035, right_wrist_yaw_joint: -0.000085}
  right_wrist_roll_joint:
    offset: 0.015926
    joints: {right_shoulder_pitch_joint: -0.000211, right_shoulder_roll_joint: -0.000168, 
        right_shoulder_yaw_joint: -0.000369, right_elbow_joint: -0.001572, right_wrist_roll_joint: 
        0.986663, right_wrist_pitch_joint: -0.007342, right_wrist_yaw_joint: 0.008131}
  right_wrist_pitch_joint:
    offset: -0.001063
    joints: {right_shoulder_pitch_joint: -0.000197, right_shoulder_roll_joint: -0.00252, 
        right_shoulder_yaw_joint: 0.001015, right_elbow_joint: 0.30215, right_wrist_roll_joint: 
        -0.000439, right_wrist_pitch_joint: 1.006258, right_wrist_yaw_joint: -0.000047}
  right_wrist_yaw_joint:
    offset: -0.029785
    joints: {right_shoulder_pitch_joint: -0.002256, right_shoulder_roll_joint: -0.000383, 
        right_shoulder_yaw_joint: -0.001115, right_elbow_joint: -0.000346, right_wrist_roll_joint: 
        0.001792, right_wrist_pitch_joint: 0.000073, right_wrist_yaw_joint: 0.980903}
