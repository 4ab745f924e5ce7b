format: 1
kind: policy
robot: x3
balances: true
motion: walk
stands_in: default_pose
observation:
  layout: by_term
  terms:
  - name: ref_joint_pos
    history: 1
    scale: [0.5]
    scale_first: false
  - name: ref_joint_vel
    history: 1
    scale: [0.1]
    scale_first: false
  - {name: ref_anchor_lin_vel, history: 1, scale_first: false}
  - name: ref_anchor_ang_vel
    history: 1
    scale: [0.3]
    scale_first: false
  - {name: ref_anchor_gravity, history: 1, scale_first: false}
  - name: ref_feet_height
    history: 1
    scale: [3.0]
    scale_first: false
  - {name: anchor_orientation_error, history: 1, scale_first: false}
  - name: imu_gravity
    history: 5
    scale: [3.0]
    scale_first: false
  - {name: imu_gyro, history: 5, scale_first: false}
  - name: joint_pos_from_ref
    history: 4
    scale: [3.0]
    scale_first: false
  - name: joint_vel
    history: 3
    scale: [0.2]
    scale_first: false
  - {name: last_action, history: 3, scale_first: false}
action: {form: residual, clip: 5.0}
joints:
  left_hip_pitch_joint:
    kp: 100.0
    kd: 2.0
    default: -0.2
    scale: 0.3
    offset: 0.0
    limits: [-1.7218749999999998, 1.7218749999999998]
  left_hip_roll_joint:
    kp: 100.0
    kd: 2.0
    default: 0.0
    scale: 0.26099999999999995
    offset: 0.0
    limits: [-0.47124, 1.51844]
  left_hip_yaw_joint:
    kp: 100.0
    kd: 2.0
    default: 0.0
    scale: 0.26099999999999995
    offset: 0.0
    limits: [-1.74097, 1.74097]
  left_knee_joint:
    kp: 150.0
    kd: 4.0
    default: 0.45
    scale: 0.32
    offset: 0.0
    limits: [0.041842500000000005, 2.2968574999999998]
  left_ankle_pitch_joint:
    kp: 80.0
    kd: 3.3
    default: -0.25
    scale: 0.278125
    offset: 0.0
    limits: [-1.16934, 0.8203400000000001]
  left_ankle_roll_joint:
    kp: 30.0
    kd: 2.0
    default: 0.0
    scale: 0.2
    offset: 0.0
    limits: [-0.4974199999999999, 0.4974199999999999]
  right_hip_pitch_joint:
    kp: 100.0
    kd: 2.0
    default: -0.2
    scale: 0.3
    offset: 0.0
    limits: [-1.7218749999999998, 1.7218749999999998]
  right_hip_roll_joint:
    kp: 100.0
    kd: 2.0
    default: 0.0
    scale: 0.26099999999999995
    offset: 0.0
    limits: [-1.51844, 0.47124]
  right_hip_yaw_joint:
    kp: 100.0
    kd: 2.0
    default: 0.0
    scale: 0.26099999999999995
    offset: 0.0
    limits: [-1.74097, 1.74097]
  right_knee_joint:
    kp: 150.0
    kd: 4.0
    default: 0.45
    scale: 0.32
    offset: 0.0
    limits: [0.041842500000000005, 2.2968574999999998]
  right_ankle_pitch_joint:
    kp: 80.0
    kd: 3.3
    default: -0.25
    scale: 0.278125
    offset: 0.0
    limits: [-1.16934, 0.8203400000000001]
  right_ankle_roll_joint:
    kp: 30.0
    kd: 2.0
    default: 0.0
    scale: 0.2
    offset: 0.0
    limits: [-0.4974199999999999, 0.4974199999999999]
  waist_roll_joint:
    kp: 200.0
    kd: 5.0
    default: 0.0
    scale: 0.15225
    offset: 0.0
    limits: [-0.4974199999999999, 0.4974199999999999]
  waist_yaw_joint:
    kp: 200.0
    kd: 5.0
    default: 0.0
    scale: 0.15225
    offset: 0.0
    limits: [-1.49226, 1.49226]
  left_shoulder_pitch_joint:
    kp: 40.0
    kd: 2.0
    default: 0.0
    scale: 0.24000000000000005
    offset: 0.0
    limits: [-3.5343, 1.4399000000000002]
  left_shoulder_roll_joint:
    kp: 40.0
    kd: 2.0
    default: 0.15
    scale: 0.21000000000000002
    offset: 0.0
    limits: [-0.17671499999999996, 3.056515]
  left_shoulder_yaw_joint:
    kp: 40.0
    kd: 2.0
    default: 0.0
    scale: 0.21000000000000002
    offset: 0.0
    limits: [-2.072615, 2.072615]
  left_elbow_joint:
    kp: 40.0
    kd: 2.0
    default: 1.1
    scale: 0.13874999999999998
    offset: 0.0
    limits: [-0.6413800000000001, 1.5139799999999999]
  left_wrist_roll_joint:
    kp: 20.0
    kd: 1.0
    default: 0.0
    scale: 0.074
    offset: 0.0
    limits: [-1.9067449999999997, 1.9067449999999997]
  left_wrist_pitch_joint:
    kp: 20.0
    kd: 1.0
    default: 0.0
    scale: 0.06
    offset: 0.0
    limits: [-0.4974199999999999, 0.4974199999999999]
  left_wrist_yaw_joint:
    kp: 20.0
    kd: 1.0
    default: 0.0
    scale: 0.0625
    offset: 0.0
    limits: [-1.3264850000000001, 1.3264850000000001]
  right_shoulder_pitch_joint:
    kp: 40.0
    kd: 2.0
    default: 0.0
    scale: 0.24000000000000005
    offset: 0.0
    limits: [-3.5343, 1.4399000000000002]
  right_shoulder_roll_joint:
    kp: 40.0
    kd: 2.0
    default: -0.15
    scale: 0.21000000000000002
    offset: 0.0
    limits: [-3.056515, 0.17671499999999996]
  right_shoulder_yaw_joint:
    kp: 40.0
    kd: 2.0
    default: 0.0
    scale: 0.21000000000000002
    offset: 0.0
    limits: [-2.072615, 2.072615]
  right_elbow_joint:
    kp: 40.0
    kd: 2.0
    default: 1.1
    scale: 0.13874999999999998
    offset: 0.0
    limits: [-0.6413800000000001, 1.5139799999999999]
  right_wrist_roll_joint:
    kp: 20.0
    kd: 1.0
    default: 0.0
    scale: 0.074
    offset: 0.0
    limits: [-1.9067449999999997, 1.9067449999999997]
  right_wrist_pitch_joint:
    kp: 20.0
    kd: 1.0
    default: 0.0
    scale: 0.06
    offset: 0.0
    limits: [-0.4974199999999999, 0.4974199999999999]
  right_wrist_yaw_joint:
    kp: 20.0
    kd: 1.0
    default: 0.0
    scale: 0.0625
    offset: 0.0
    limits: [-1.3264850000000001, 1.3264850000000001]
provenance:
  stages:
  - {seed: 0, motions_sha256: 27bf8998c923062c5fb2b27d5740dd327c0b4ccaebabcb9defa241be85076320, 
      processes: 2, samples: 42000384, seconds: 5805.726398320976}
