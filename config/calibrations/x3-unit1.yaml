format: 1
robot: x3
origin: {kind: simulation, plant: tendon, unit: 1}
motors:
  left_hip_pitch_joint:
    offset: -0.009859
    joints: {left_hip_pitch_joint: 0.983372, left_hip_roll_joint: 0.000543, left_hip_yaw_joint: 
        0.000756, left_knee_joint: -0.00187, left_ankle_pitch_joint: 0.000181, left_ankle_roll_joint: 
        -0.001559}
  left_hip_roll_joint:
    offset: 0.015325
    joints: {left_hip_pitch_joint: -0.000248, left_hip_roll_joint: 1.003034, left_hip_yaw_joint: 
        -0.000192, left_knee_joint: 0.000317, left_ankle_pitch_joint: -0.000074, 
        left_ankle_roll_joint: 0.000252}
  left_hip_yaw_joint:
    offset: -0.014424
    joints: {left_hip_pitch_joint: 0.000036, left_hip_roll_joint: -0.001585, left_hip_yaw_joint: 
        0.993186, left_knee_joint: -0.000701, left_ankle_pitch_joint: 0.000335, 
        left_ankle_roll_joint: -0.000472}
  left_knee_joint:
    offset: 0.001901
    joints: {left_hip_pitch_joint: 0.000764, left_hip_roll_joint: -0.000828, left_hip_yaw_joint: 
        0.000441, left_knee_joint: 1.020107, left_ankle_pitch_joint: 0.000016, left_ankle_roll_joint: 
        0.001265}
  left_ankle_pitch_joint:
    offset: -0.022944
    joints: {left_hip_pitch_joint: 0.001003, left_hip_roll_joint: -0.004366, left_hip_yaw_joint: 
        0.000583, left_knee_joint: 0.296108, left_ankle_pitch_joint: 0.994019, left_ankle_roll_joint: 
        -0.003381}
  left_ankle_roll_joint:
    offset: -0.010359
    joints: {left_hip_pitch_joint: -0.000031, left_hip_roll_joint: -0.000539, left_hip_yaw_joint: 
        -0.000139, left_knee_joint: -0.000358, left_ankle_pitch_joint: 0.001872, 
        left_ankle_roll_joint: 0.985628}
  right_hip_pitch_joint:
    offset: 0.010514
    joints: {right_hip_pitch_joint: 0.99695, right_hip_roll_joint: 0.001505, right_hip_yaw_joint: 
        -0.001369, right_knee_joint: -0.000031, right_ankle_pitch_joint: -0.000008, 
        right_ankle_roll_joint: 0.000639}
  right_hip_roll_joint:
    offset: 0.019819
    joints: {right_hip_pitch_joint: -0.00008, right_hip_roll_joint: 0.994886, right_hip_yaw_joint: 
        -0.000058, right_knee_joint: 0.000368, right_ankle_pitch_joint: -0.000168, 
        right_ankle_roll_joint: 0.000552}
  right_hip_yaw_joint:
    offset: 0.003177
    joints: {right_hip_pitch_joint: 0.000189, right_hip_roll_joint: -0.000461, right_hip_yaw_joint: 
        0.988555, right_knee_joint: 0.000287, right_ankle_pitch_joint: 0.00055, 
        right_ankle_roll_joint: 0.000669}
  right_knee_joint:
    offset: -0.019358
    joints: {right_hip_pitch_joint: -0.000386, right_hip_roll_joint: -0.003251, right_hip_yaw_joint: 
        0.00117, right_knee_joint: 1.010414, right_ankle_pitch_joint: 0.000412, 
        right_ankle_roll_joint: 0.001473}
  right_ankle_pitch_joint:
    offset: -0.003756
    joints: {right_hip_pitch_joint: -0.000072, right_hip_roll_joint: 0.001652, right_hip_yaw_joint: 
        0.000216, right_knee_joint: 0.303163, right_ankle_pitch_joint: 1.014019, 
        right_ankle_roll_joint: 0.000715}
  right_ankle_roll_joint:
    offset: 0.001633
    joints: {right_hip_pitch_joint: -0.000454, right_hip_roll_joint: 0.00329, right_hip_yaw_joint: 
        0.000815, right_knee_joint: -0.001333, right_ankle_pitch_joint: 0.000128, 
        right_ankle_roll_joint: 1.00877}
  waist_roll_joint:
    offset: -0.013509
    joints: {waist_roll_joint: 0.992955, waist_yaw_joint: 0.000316}
  waist_yaw_joint:
    offset: 0.001278
    joints: {waist_roll_joint: -0.006734, waist_yaw_joint: 0.998916}
  left_shoulder_pitch_joint:
    offset: 0.019336
    joints: {left_shoulder_pitch_joint: 1.001722, left_shoulder_roll_joint: -0.000556, 
        left_shoulder_yaw_joint: 0.000043, left_elbow_joint: -0.000395, left_wrist_roll_joint: 
        -0.000023, left_wrist_pitch_joint: -0.000328, left_wrist_yaw_joint: 0.000148}
  left_shoulder_roll_joint:
    offset: 0.012794
    joints: {left_shoulder_pitch_joint: 0.000096, left_shoulder_roll_joint: 1.012497, 
        left_shoulder_yaw_joint: 0.000032, left_elbow_joint: 0.000044, left_wrist_roll_joint: 
        0.000047, left_wrist_pitch_joint: -0.000211, left_wrist_yaw_joint: -0.000075}
  left_shoulder_yaw_joint:
    offset: -0.004077
    joints: {left_shoulder_pitch_joint: 0.000252, left_shoulder_roll_joint: 0.001573, 
        left_shoulder_yaw_joint: 1.007226, left_elbow_joint: -0.001815, left_wrist_roll_joint: 
        0.000108, left_wrist_pitch_joint: 0.000255, left_wrist_yaw_joint: -0.000239}
  left_elbow_joint:
    offset: 0.013767
    joints: {left_shoulder_pitch_joint: 0.305015, left_shoulder_roll_joint: -0.000443, 
        left_shoulder_yaw_joint: 0.000506, left_elbow_joint: 1.019415, left_wrist_roll_joint: 
        0.000042, left_wrist_pitch_joint: -0.000793, left_wrist_yaw_joint: 0.000276}
  left_wrist_roll_joint:
    offset: 0.012988
    joints: {left_shoulder_pitch_joint: 0.000244, left_shoulder_roll_joint: -0.001962, 
        left_shoulder_yaw_joint: -0.001215, left_elbow_joint: -0.000543, left_wrist_roll_joint: 
        0.98575, left_wrist_pitch_joint: 0.00574, left_wrist_yaw_joint: 0.006509}
  left_wrist_pitch_joint:
    offset: -0.018924
    joints: {left_shoulder_pitch_joint: -0.000373, left_shoulder_roll_joint: -0.001585, 
        left_shoulder_yaw_joint: 0.000018, left_elbow_joint: 0.303233, left_wrist_roll_joint: 
        0.000192, left_wrist_pitch_joint: 1.010325, left_wrist_yaw_joint: 0.000081}
  left_wrist_yaw_joint:
    offset: 0.002751
    joints: {left_shoulder_pitch_joint: 0.000075, left_shoulder_roll_joint: 0.001939, 
        left_shoulder_yaw_joint: -0.000064, left_elbow_joint: -0.001038, left_wrist_roll_joint: 
        0.001407, left_wrist_pitch_joint: 0.000641, left_wrist_yaw_joint: 0.987322}
  right_shoulder_pitch_joint:
    offset: 0.012762
    joints: {right_shoulder_pitch_joint: 1.015235, right_shoulder_roll_joint: 0.00046, 
        right_shoulder_yaw_joint: 0.00015, right_elbow_joint: -0.000135, right_wrist_roll_joint: 
        0.000003, right_wrist_pitch_joint: -0.000314, right_wrist_yaw_joint: -0.00014}
  right_shoulder_roll_joint:
    offset: 0.007403
    joints: {right_shoulder_pitch_joint: -0.000685, right_shoulder_roll_joint: 0.990504, 
        right_shoulder_yaw_joint: 0.000031, right_elbow_joint: -0.000167, right_wrist_roll_joint: 
        0.00022, right_wrist_pitch_joint: 0.000267, right_wrist_yaw_joint: 0.00016}
  right_shoulder_yaw_joint:
    offset: -0.013458
    joints: {right_shoulder_pitch_joint: -0.000993, right_shoulder_roll_joint: 0.00268, 
        right_shoulder_yaw_joint: 1.00079, right_elbow_joint: 0.002391, right_wrist_roll_joint: 
        -0.000056, right_wrist_pitch_joint: 0.000022, right_wrist_yaw_joint: -0.000331}
  right_elbow_joint:
    offset: 0.015549
    joints: {right_shoulder_pitch_joint: 0.298023, right_shoulder_roll_joint: 0.000734, 
        right_shoulder_yaw_joint: -0.000772, right_elbow_joint: 0.994866, right_wrist_roll_joint: 
        0.000028, right_wrist_pitch_joint: -0.000945, right_wrist_yaw_joint: -0.000067}
  right_wrist_roll_joint:
    offset: 0.015014
    joints: {right_shoulder_pitch_joint: -0.001689, right_shoulder_roll_joint: -0.000892, 
        right_shoulder_yaw_joint: -0.000519, right_elbow_joint: -0.002539, right_wrist_roll_joint: 
        0.987881, right_wrist_pitch_joint: -0.010206, right_wrist_yaw_joint: 0.008346}
  right_wrist_pitch_joint:
    offset: 0.0037
    joints: {right_shoulder_pitch_joint: 0.000267, right_shoulder_roll_joint: 0.000247, 
        right_shoulder_yaw_joint: 0.000914, right_elbow_joint: 0.301653, right_wrist_roll_joint: 
        -0.000971, right_wrist_pitch_joint: 1.005719, right_wrist_yaw_joint: 0.00002}
  right_wrist_yaw_joint:
    offset: -0.008146
    joints: {right_shoulder_pitch_joint: 0.000197, right_shoulder_roll_joint: 0.001413, 
        right_shoulder_yaw_joint: -0.00048, right_elbow_joint: 0.000797, right_wrist_roll_joint: 
        0.001167, right_wrist_pitch_joint: -0.000515, right_wrist_yaw_joint: 0.981355}
