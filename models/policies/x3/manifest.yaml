format: 1
kind: policy
robot: x3
balances: true
motion: walk
stands_in: default_pose
transitions: steps
observation:
  layout: by_term
  terms:
  - name: ref_joint_pos
    history: 1
    scale: [0.5]
    scale_first: false
  - name: ref_joint_vel
    history: 2
    scale: [0.1]
    scale_first: false
  - {name: ref_anchor_lin_vel, history: 3, scale_first: false}
  - name: ref_anchor_ang_vel
    history: 2
    scale: [0.3]
    scale_first: false
  - {name: ref_anchor_gravity, history: 1, scale_first: false}
  - name: ref_feet_height
    history: 1
    scale: [3.0]
    scale_first: false
  - name: ref_feet_lift
    history: 1
    scale: [10.0]
    scale_first: false
  - {name: ref_feet_lin_vel, history: 2, scale_first: false}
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
    limits: [-2.1218749999999997, 2.1218749999999997]
  left_hip_roll_joint:
    kp: 100.0
    kd: 2.0
    default: 0.0
    scale: 0.26099999999999995
    offset: 0.0
    limits: [-0.87124, 1.91844]
  left_hip_yaw_joint:
    kp: 100.0
    kd: 2.0
    default: 0.0
    scale: 0.26099999999999995
    offset: 0.0
    limits: [-2.14097, 2.14097]
  left_knee_joint:
    kp: 150.0
    kd: 4.0
    default: 0.45
    scale: 0.32
    offset: 0.0
    limits: [-0.3581575, 2.6968574999999997]
  left_ankle_pitch_joint:
    kp: 80.0
    kd: 3.3
    default: -0.25
    scale: 0.278125
    offset: 0.0
    limits: [-1.56934, 1.2203400000000002]
  left_ankle_roll_joint:
    kp: 30.0
    kd: 2.0
    default: 0.0
    scale: 0.2
    offset: 0.0
    limits: [-0.8974199999999999, 0.8974199999999999]
  right_hip_pitch_joint:
    kp: 100.0
    kd: 2.0
    default: -0.2
    scale: 0.3
    offset: 0.0
    limits: [-2.1218749999999997, 2.1218749999999997]
  right_hip_roll_joint:
    kp: 100.0
    kd: 2.0
    default: 0.0
    scale: 0.26099999999999995
    offset: 0.0
    limits: [-1.91844, 0.87124]
  right_hip_yaw_joint:
    kp: 100.0
    kd: 2.0
    default: 0.0
    scale: 0.26099999999999995
    offset: 0.0
    limits: [-2.14097, 2.14097]
  right_knee_joint:
    kp: 150.0
    kd: 4.0
    default: 0.45
    scale: 0.32
    offset: 0.0
    limits: [-0.3581575, 2.6968574999999997]
  right_ankle_pitch_joint:
    kp: 80.0
    kd: 3.3
    default: -0.25
    scale: 0.278125
    offset: 0.0
    limits: [-1.56934, 1.2203400000000002]
  right_ankle_roll_joint:
    kp: 30.0
    kd: 2.0
    default: 0.0
    scale: 0.2
    offset: 0.0
    limits: [-0.8974199999999999, 0.8974199999999999]
  waist_roll_joint:
    kp: 200.0
    kd: 5.0
    default: 0.0
    scale: 0.15225
    offset: 0.0
    limits: [-0.8974199999999999, 0.8974199999999999]
  waist_yaw_joint:
    kp: 200.0
    kd: 5.0
    default: 0.0
    scale: 0.15225
    offset: 0.0
    limits: [-1.8922599999999998, 1.8922599999999998]
  left_shoulder_pitch_joint:
    kp: 40.0
    kd: 2.0
    default: 0.0
    scale: 0.24000000000000005
    offset: 0.0
    limits: [-3.9343, 1.8399]
  left_shoulder_roll_joint:
    kp: 40.0
    kd: 2.0
    default: 0.15
    scale: 0.21000000000000002
    offset: 0.0
    limits: [-0.576715, 3.456515]
  left_shoulder_yaw_joint:
    kp: 40.0
    kd: 2.0
    default: 0.0
    scale: 0.21000000000000002
    offset: 0.0
    limits: [-2.472615, 2.472615]
  left_elbow_joint:
    kp: 40.0
    kd: 2.0
    default: 1.1
    scale: 0.13874999999999998
    offset: 0.0
    limits: [-1.0413800000000002, 1.91398]
  left_wrist_roll_joint:
    kp: 20.0
    kd: 1.0
    default: 0.0
    scale: 0.074
    offset: 0.0
    limits: [-2.306745, 2.306745]
  left_wrist_pitch_joint:
    kp: 20.0
    kd: 1.0
    default: 0.0
    scale: 0.06
    offset: 0.0
    limits: [-0.8974199999999999, 0.8974199999999999]
  left_wrist_yaw_joint:
    kp: 20.0
    kd: 1.0
    default: 0.0
    scale: 0.0625
    offset: 0.0
    limits: [-1.7264850000000003, 1.7264850000000003]
  right_shoulder_pitch_joint:
    kp: 40.0
    kd: 2.0
    default: 0.0
    scale: 0.24000000000000005
    offset: 0.0
    limits: [-3.9343, 1.8399]
  right_shoulder_roll_joint:
    kp: 40.0
    kd: 2.0
    default: -0.15
    scale: 0.21000000000000002
    offset: 0.0
    limits: [-3.456515, 0.576715]
  right_shoulder_yaw_joint:
    kp: 40.0
    kd: 2.0
    default: 0.0
    scale: 0.21000000000000002
    offset: 0.0
    limits: [-2.472615, 2.472615]
  right_elbow_joint:
    kp: 40.0
    kd: 2.0
    default: 1.1
    scale: 0.13874999999999998
    offset: 0.0
    limits: [-1.0413800000000002, 1.91398]
  right_wrist_roll_joint:
    kp: 20.0
    kd: 1.0
    default: 0.0
    scale: 0.074
    offset: 0.0
    limits: [-2.306745, 2.306745]
  right_wrist_pitch_joint:
    kp: 20.0
    kd: 1.0
    default: 0.0
    scale: 0.06
    offset: 0.0
    limits: [-0.8974199999999999, 0.8974199999999999]
  right_wrist_yaw_joint:
    kp: 20.0
    kd: 1.0
    default: 0.0
    scale: 0.0625
    offset: 0.0
    limits: [-1.7264850000000003, 1.7264850000000003]
provenance:
  stages:
  - {seed: 0, motions_sha256: c8ceaf960711c42c8571e601af6df55e771dab03c14a7c464a7ce10767d582af, 
      processes: 1, samples: 7276032, seconds: 3300.0021976379876}
  - {seed: 1, motions_sha256: 1bb27aeedc470482b2eb94a49af20557270836aacd16a97f873ec8adb90b4e26, 
      processes: 1, samples: 4551936, seconds: 1440.2125136699578}
