format: 1
robot: x3
origin: {kind: simulation, plant: realistic, unit: 1}
motors:
  left_hip_pitch_joint:
    offset: -0.00845
    joints: {left_hip_pitch_joint: 0.983915, left_hip_roll_joint: -0.003308, left_hip_yaw_joint: 
        0.006313, left_knee_joint: -0.000518, left_ankle_pitch_joint: 0.012934, 
        left_ankle_roll_joint: -0.024123}
    backlash: 0.026827
    stretch: 0.005193
  left_hip_roll_joint:
    offset: 0.026236
    joints: {left_hip_pitch_joint: -0.000774, left_hip_roll_joint: 1.025108, left_hip_yaw_joint: 
        0.00647, left_knee_joint: -0.021161, left_ankle_pitch_joint: 0.001872, left_ankle_roll_joint: 
        -0.01816}
    backlash: 0.023797
    stretch: 0.004756
  left_hip_yaw_joint:
    offset: -0.014737
    joints: {left_hip_pitch_joint: -0.001217, left_hip_roll_joint: 0.00962, left_hip_yaw_joint: 
        1.026748, left_knee_joint: -0.012426, left_ankle_pitch_joint: 0.014475, 
        left_ankle_roll_joint: -0.018446}
    backlash: 0.020508
    stretch: 0.004753
  left_knee_joint:
    offset: -0.033611
    joints: {left_hip_pitch_joint: -0.006818, left_hip_roll_joint: 0.001139, left_hip_yaw_joint: 
        -0.036414, left_knee_joint: 1.057441, left_ankle_pitch_joint: -0.000505, 
        left_ankle_roll_joint: 0.021699}
    backlash: 0.036979
    stretch: 0.002716
  left_ankle_pitch_joint:
    offset: -0.002894
    joints: {left_hip_pitch_joint: 0.016805, left_hip_roll_joint: 0.023781, left_hip_yaw_joint: 
        -0.011449, left_knee_joint: 0.306138, left_ankle_pitch_joint: 1.020201, 
        left_ankle_roll_joint: 0.000598}
    backlash: 0.037238
    stretch: 0.004135
  left_ankle_roll_joint:
    offset: -0.019329
    joints: {left_hip_pitch_joint: 0.000107, left_hip_roll_joint: 0.005982, left_hip_yaw_joint: 
        0.001425, left_knee_joint: 0.013856, left_ankle_pitch_joint: 0.008664, left_ankle_roll_joint: 
        1.002512}
    backlash: 0.007835
    stretch: 0.02648
  right_hip_pitch_joint:
    offset: 0.030054
    joints: {right_hip_pitch_joint: 1.019877, right_hip_roll_joint: 0.030389, right_hip_yaw_joint: 
        -0.001603, right_knee_joint: 0.002021, right_ankle_pitch_joint: 0.009462, 
        right_ankle_roll_joint: -0.000196}
    backlash: 0.023356
    stretch: 0.004983
  right_hip_roll_joint:
    offset: 0.016134
    joints: {right_hip_pitch_joint: -0.00368, right_hip_roll_joint: 1.010565, right_hip_yaw_joint: 
        0.000701, right_knee_joint: 0.003985, right_ankle_pitch_joint: 0.011697, 
        right_ankle_roll_joint: 0.012159}
    backlash: 0.024091
    stretch: 0.004155
  right_hip_yaw_joint:
    offset: 0.014505
    joints: {right_hip_pitch_joint: 0.010686, right_hip_roll_joint: 0.004769, right_hip_yaw_joint: 
        0.995804, right_knee_joint: -0.003215, right_ankle_pitch_joint: -0.011999, 
        right_ankle_roll_joint: -0.011058}
    backlash: 0.021177
    stretch: 0.00489
  right_knee_joint:
    offset: -0.045072
    joints: {right_hip_pitch_joint: -0.008249, right_hip_roll_joint: -0.040984, right_hip_yaw_joint: 
        0.000314, right_knee_joint: 1.017783, right_ankle_pitch_joint: -0.000272, 
        right_ankle_roll_joint: -0.013916}
    backlash: 0.024451
    stretch: 0.002414
  right_ankle_pitch_joint:
    offset: -0.01618
    joints: {right_hip_pitch_joint: 0.000155, right_hip_roll_joint: 0.036293, right_hip_yaw_joint: 
        -0.014005, right_knee_joint: 0.321255, right_ankle_pitch_joint: 1.011181, 
        right_ankle_roll_joint: -0.013565}
    backlash: 0.014914
    stretch: 0.007401
  right_ankle_roll_joint:
    offset: 0.000457
    joints: {right_hip_pitch_joint: -0.002173, right_hip_roll_joint: 0.020584, right_hip_yaw_joint: 
        0.003202, right_knee_joint: -0.000018, right_ankle_pitch_joint: 0.007828, 
        right_ankle_roll_joint: 1.043431}
    backlash: 0.006998
    stretch: 0.027626
  waist_roll_joint:
    offset: -0.009879
    joints: {waist_roll_joint: 1.016108, waist_yaw_joint: 0.004217}
    backlash: 0.013209
    stretch: 0.002527
  waist_yaw_joint:
    offset: 0.005384
    joints: {waist_roll_joint: -0.003136, waist_yaw_joint: 1.011226}
    backlash: 0.011149
    stretch: 0.003709
  left_shoulder_pitch_joint:
    offset: 0.008955
    joints: {left_shoulder_pitch_joint: 1.015733, left_shoulder_roll_joint: -0.024897, 
        left_shoulder_yaw_joint: -0.015604, left_elbow_joint: 0.002301, left_wrist_roll_joint: 
        0.001917, left_wrist_pitch_joint: 0.000944, left_wrist_yaw_joint: -0.002622}
    backlash: 0.028732
    stretch: 0.009485
  left_shoulder_roll_joint:
    offset: 0.023849
    joints: {left_shoulder_pitch_joint: -0.009309, left_shoulder_roll_joint: 1.027649, 
        left_shoulder_yaw_joint: 0.008861, left_elbow_joint: 0.00034, left_wrist_roll_joint: 
        0.000949, left_wrist_pitch_joint: 0.014635, left_wrist_yaw_joint: 0.000484}
    backlash: 0.027387
    stretch: 0.005305
  left_shoulder_yaw_joint:
    offset: 0.018222
    joints: {left_shoulder_pitch_joint: -0.001441, left_shoulder_roll_joint: 0.03027, 
        left_shoulder_yaw_joint: 1.025335, left_elbow_joint: -0.010437, left_wrist_roll_joint: 
        0.003175, left_wrist_pitch_joint: 0.010855, left_wrist_yaw_joint: 0.007463}
    backlash: 0.00837
    stretch: 0.003541
  left_elbow_joint:
    offset: -0.01504
    joints: {left_shoulder_pitch_joint: 0.308079, left_shoulder_roll_joint: -0.024104, 
        left_shoulder_yaw_joint: 0.013993, left_elbow_joint: 1.044736, left_wrist_roll_joint: 
        0.006884, left_wrist_pitch_joint: 0.011291, left_wrist_yaw_joint: -0.005341}
    backlash: 0.027363
    stretch: 0.008414
  left_wrist_roll_joint:
    offset: 0.016618
    joints: {left_shoulder_pitch_joint: -0.002007, left_shoulder_roll_joint: -0.008092, 
        left_shoulder_yaw_joint: -0.006785, left_elbow_joint: -0.011036, left_wrist_roll_joint: 
        0.985511, left_wrist_pitch_joint: -0.011417, left_wrist_yaw_joint: 0.022556}
    backlash: 0.010516
    stretch: 0.005982
  left_wrist_pitch_joint:
    offset: -0.03986
    joints: {left_shoulder_pitch_joint: -0.006346, left_shoulder_roll_joint: -0.00133, 
        left_shoulder_yaw_joint: 0.006926, left_elbow_joint: 0.298445, left_wrist_roll_joint: 
        0.006572, left_wrist_pitch_joint: 1.018313, left_wrist_yaw_joint: -0.004199}
    backlash: 0.008685
    stretch: 0.008171
  left_wrist_yaw_joint:
    offset: 0.019986
    joints: {left_shoulder_pitch_joint: 0.009371, left_shoulder_roll_joint: 0.025324, 
        left_shoulder_yaw_joint: 0.00634, left_elbow_joint: -0.01802, left_wrist_roll_joint: 
        0.013014, left_wrist_pitch_joint: 0.005116, left_wrist_yaw_joint: 0.991731}
    backlash: 0.007413
    stretch: 0.005735
  right_shoulder_pitch_joint:
    offset: 0.012225
    joints: {right_shoulder_pitch_joint: 1.034865, right_shoulder_roll_joint: 0.011735, 
        right_shoulder_yaw_joint: 0.006272, right_elbow_joint: 0.003393, right_wrist_roll_joint: 
        -0.006317, right_wrist_pitch_joint: 0.008394, right_wrist_yaw_joint: 0.013148}
    backlash: 0.025676
    stretch: 0.00944
  right_shoulder_roll_joint:
    offset: -0.013822
    joints: {right_shoulder_pitch_joint: -0.017434, right_shoulder_roll_joint: 1.038699, 
        right_shoulder_yaw_joint: 0.021258, right_elbow_joint: 0.011639, right_wrist_roll_joint: 
        0.005297, right_wrist_pitch_joint: -0.003007, right_wrist_yaw_joint: -0.007294}
    backlash: 0.020918
    stretch: 0.00677
  right_shoulder_yaw_joint:
    offset: -0.033789
    joints: {right_shoulder_pitch_joint: 0.004049, right_shoulder_roll_joint: 0.039716, 
        right_shoulder_yaw_joint: 0.975031, right_elbow_joint: 0.007765, right_wrist_roll_joint: 
        0.003265, right_wrist_pitch_joint: 0.018946, right_wrist_yaw_joint: 0.010355}
    backlash: 0.008571
    stretch: 0.003065
  right_elbow_joint:
    offset: -0.012494
    joints: {right_shoulder_pitch_joint: 0.330381, right_shoulder_roll_joint: -0.019913, 
        right_shoulder_yaw_joint: 0.004582, right_elbow_joint: 0.987815, right_wrist_roll_joint: 
        -0.011496, right_wrist_pitch_joint: -0.000242, right_wrist_yaw_joint: 0.008551}
    backlash: 0.026242
    stretch: 0.010479
  right_wrist_roll_joint:
    offset: 0.031663
    joints: {right_shoulder_pitch_joint: -0.015255, right_shoulder_roll_joint: -0.000123, 
        right_shoulder_yaw_joint: 0.004752, right_elbow_joint: -0.002794, right_wrist_roll_joint: 
        1.036635, right_wrist_pitch_joint: -0.048768, right_wrist_yaw_joint: 0.015312}
    backlash: 0.012796
    stretch: 0.00807
  right_wrist_pitch_joint:
    offset: -0.022052
    joints: {right_shoulder_pitch_joint: 0.022459, right_shoulder_roll_joint: -0.016462, 
        right_shoulder_yaw_joint: 0.0006, right_elbow_joint: 0.291517, right_wrist_roll_joint: 
        -0.015678, right_wrist_pitch_joint: 1.018402, right_wrist_yaw_joint: 0.010249}
    backlash: 0.009522
    stretch: 0.012507
  right_wrist_yaw_joint:
    offset: -0.025272
    joints: {right_shoulder_pitch_joint: -0.007313, right_shoulder_roll_joint: 0.00972, 
        right_shoulder_yaw_joint: 0.016677, right_elbow_joint: 0.016736, right_wrist_roll_joint: 
        0.011939, right_wrist_pitch_joint: -0.000348, right_wrist_yaw_joint: 0.975545}
    backlash: 0.008961
    stretch: 0.006859
