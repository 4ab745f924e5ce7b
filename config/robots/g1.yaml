# Unitree G1, 29 joints: the example of bringing your own robot. Give the vendor's MJCF with --model.
# The real G1 has no cables. Its chains and sweeps are ours; the rest are the vendor's figures.
format: 1
name: g1
root: pelvis
anchor: torso_link
imu: {link: pelvis}
tracked_links:
  - pelvis
  - left_hip_roll_link
  - left_knee_link
  - left_ankle_roll_link
  - right_hip_roll_link
  - right_knee_link
  - right_ankle_roll_link
  - torso_link
  - left_shoulder_roll_link
  - left_elbow_link
  - left_wrist_yaw_link
  - right_shoulder_roll_link
  - right_elbow_link
  - right_wrist_yaw_link
feet: [left_ankle_roll_link, right_ankle_roll_link]
# Not the hands: on cables these soft arms stray by 0.25 m while the robot dances on.
end_effectors: [left_ankle_roll_link, right_ankle_roll_link]
limbs:
  left_leg: [left_hip_roll_link, left_knee_link, left_ankle_pitch_link]
  right_leg: [right_hip_roll_link, right_knee_link, right_ankle_pitch_link]
  left_arm: [left_shoulder_roll_link, left_elbow_link, left_wrist_pitch_link]
  right_arm: [right_shoulder_roll_link, right_elbow_link, right_wrist_pitch_link]

drives:
  m5020: {kp: 14.25, kd: 0.907, torque: 25, armature: 0.00361, speed: 37}
  m5020_pair: {kp: 28.5, kd: 1.814, torque: 50, armature: 0.00722, speed: 37}
  m7520_14: {kp: 40.18, kd: 2.558, torque: 88, armature: 0.01018, speed: 32}
  m7520_22: {kp: 99.1, kd: 6.309, torque: 139, armature: 0.0251, speed: 20}
  m4010: {kp: 16.78, kd: 1.068, torque: 5, armature: 0.00425, speed: 22}

joints:
  left_hip_pitch_joint: {drive: m7520_14, limits: [-2.5307, 2.8798], sweep: [-0.9, 0.3], default: -0.312, vendor_index: 0}
  left_hip_roll_joint: {drive: m7520_22, limits: [-0.5236, 2.9671], sweep: [0.15, 0.6], vendor_index: 1}
  left_hip_yaw_joint: {drive: m7520_14, limits: [-2.7576, 2.7576], sweep: [-0.4, 0.5], vendor_index: 2}
  left_knee_joint: {drive: m7520_22, limits: [-0.0873, 2.8798], sweep: [0.2, 1.3], default: 0.669, vendor_index: 3}
  left_ankle_pitch_joint: {drive: m5020_pair, limits: [-0.8727, 0.5236], sweep: [-0.65, 0.3], default: -0.363, vendor_index: 4}
  left_ankle_roll_joint: {drive: m5020_pair, limits: [-0.2618, 0.2618], sweep: [-0.17, 0.17], vendor_index: 5}
  right_hip_pitch_joint: {drive: m7520_14, limits: [-2.5307, 2.8798], sweep: [-0.9, 0.3], default: -0.312, vendor_index: 6}
  right_hip_roll_joint: {drive: m7520_22, limits: [-2.9671, 0.5236], sweep: [-0.6, -0.15], vendor_index: 7}
  right_hip_yaw_joint: {drive: m7520_14, limits: [-2.7576, 2.7576], sweep: [-0.5, 0.4], vendor_index: 8}
  right_knee_joint: {drive: m7520_22, limits: [-0.0873, 2.8798], sweep: [0.2, 1.3], default: 0.669, vendor_index: 9}
  right_ankle_pitch_joint: {drive: m5020_pair, limits: [-0.8727, 0.5236], sweep: [-0.65, 0.3], default: -0.363, vendor_index: 10}
  right_ankle_roll_joint: {drive: m5020_pair, limits: [-0.2618, 0.2618], sweep: [-0.17, 0.17], vendor_index: 11}
  waist_yaw_joint: {drive: m7520_14, limits: [-2.618, 2.618], sweep: [-0.5, 0.5], vendor_index: 12}
  waist_roll_joint: {drive: m5020_pair, limits: [-0.52, 0.52], sweep: [-0.12, 0.12], vendor_index: 13}
  waist_pitch_joint: {drive: m5020_pair, limits: [-0.52, 0.52], sweep: [-0.15, 0.1], vendor_index: 14}
  left_shoulder_pitch_joint: {drive: m5020, limits: [-3.0892, 2.6704], sweep: [-0.9, 0.4], default: 0.2, vendor_index: 15}
  left_shoulder_roll_joint: {drive: m5020, limits: [-1.5882, 2.2515], sweep: [0.7, 1.5], default: 0.2, vendor_index: 16}
  left_shoulder_yaw_joint: {drive: m5020, limits: [-2.618, 2.618], sweep: [-0.4, 0.7], vendor_index: 17}
  left_elbow_joint: {drive: m5020, limits: [-1.0472, 2.0944], sweep: [-0.1, 1.1], default: 0.6, vendor_index: 18}
  left_wrist_roll_joint: {drive: m5020, limits: [-1.9722, 1.9722], sweep: [-0.8, 0.8], vendor_index: 19}
  left_wrist_pitch_joint: {drive: m4010, limits: [-1.6144, 1.6144], sweep: [-0.7, 0.7], vendor_index: 20}
  left_wrist_yaw_joint: {drive: m4010, limits: [-1.6144, 1.6144], sweep: [-0.7, 0.7], vendor_index: 21}
  right_shoulder_pitch_joint: {drive: m5020, limits: [-3.0892, 2.6704], sweep: [-0.9, 0.4], default: 0.2, vendor_index: 22}
  right_shoulder_roll_joint: {drive: m5020, limits: [-2.2515, 1.5882], sweep: [-1.5, -0.7], default: -0.2, vendor_index: 23}
  right_shoulder_yaw_joint: {drive: m5020, limits: [-2.618, 2.618], sweep: [-0.7, 0.4], vendor_index: 24}
  right_elbow_joint: {drive: m5020, limits: [-1.0472, 2.0944], sweep: [-0.1, 1.1], default: 0.6, vendor_index: 25}
  right_wrist_roll_joint: {drive: m5020, limits: [-1.9722, 1.9722], sweep: [-0.8, 0.8], vendor_index: 26}
  right_wrist_pitch_joint: {drive: m4010, limits: [-1.6144, 1.6144], sweep: [-0.7, 0.7], vendor_index: 27}
  right_wrist_yaw_joint: {drive: m4010, limits: [-1.6144, 1.6144], sweep: [-0.7, 0.7], vendor_index: 28}

chains:
  left_leg:
    joints: [left_hip_pitch_joint, left_hip_roll_joint, left_hip_yaw_joint, left_knee_joint,
             left_ankle_pitch_joint, left_ankle_roll_joint]
    coupling:
      left_ankle_pitch_joint: {left_knee_joint: 0.3}
  right_leg:
    joints: [right_hip_pitch_joint, right_hip_roll_joint, right_hip_yaw_joint, right_knee_joint,
             right_ankle_pitch_joint, right_ankle_roll_joint]
    coupling:
      right_ankle_pitch_joint: {right_knee_joint: 0.3}
  waist:
    joints: [waist_yaw_joint, waist_roll_joint, waist_pitch_joint]
  left_arm:
    joints: [left_shoulder_pitch_joint, left_shoulder_roll_joint, left_shoulder_yaw_joint,
             left_elbow_joint, left_wrist_roll_joint, left_wrist_pitch_joint, left_wrist_yaw_joint]
    coupling:
      left_elbow_joint: {left_shoulder_pitch_joint: 0.3}
      left_wrist_pitch_joint: {left_elbow_joint: 0.3}
  right_arm:
    joints: [right_shoulder_pitch_joint, right_shoulder_roll_joint, right_shoulder_yaw_joint,
             right_elbow_joint, right_wrist_roll_joint, right_wrist_pitch_joint,
             right_wrist_yaw_joint]
    coupling:
      right_elbow_joint: {right_shoulder_pitch_joint: 0.3}
      right_wrist_pitch_joint: {right_elbow_joint: 0.3}

feedback: {gain: 0.5}
# Its servos are soft, so policies pull by asking for angles well past the joint limits.
supervisor: {overtravel: 2.0}
trial_push: 0.3  # m/s
