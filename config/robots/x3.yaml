# DroidUp X3, 28 joints. docs/robots.md says which figures are public and which are assumed.
format: 1
name: x3
model: x3.xml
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
end_effectors: [left_ankle_roll_link, right_ankle_roll_link, left_wrist_yaw_link, right_wrist_yaw_link]
limbs:
  left_leg: [left_hip_roll_link, left_knee_link, left_ankle_pitch_link]
  right_leg: [right_hip_roll_link, right_knee_link, right_ankle_pitch_link]
  left_arm: [left_shoulder_roll_link, left_elbow_link, left_wrist_pitch_link]
  right_arm: [right_shoulder_roll_link, right_elbow_link, right_wrist_pitch_link]

drives:
  hip_pitch: {kp: 100, kd: 2, torque: 75, armature: 0.02, kappa: 0.4}
  hip: {kp: 100, kd: 2, torque: 87, armature: 0.02, kappa: 0.3}
  knee: {kp: 150, kd: 4, torque: 120, armature: 0.03, kappa: 0.4}
  ankle_pitch: {kp: 80, kd: 3.3, torque: 89, armature: 0.02}
  ankle_roll: {kp: 30, kd: 2, torque: 12, armature: 0.01, kappa: 0.5}
  waist: {kp: 200, kd: 5, torque: 87, armature: 0.03, kappa: 0.35}
  shoulder_pitch: {kp: 40, kd: 2, torque: 48, armature: 0.01, speed: 10, kappa: 0.2}
  shoulder: {kp: 40, kd: 2, torque: 84, armature: 0.01, speed: 10, kappa: 0.1}
  elbow: {kp: 40, kd: 2, torque: 37, armature: 0.01, speed: 10, kappa: 0.15}
  wrist_roll: {kp: 20, kd: 1, torque: 37, armature: 0.01, speed: 10, kappa: 0.04}
  wrist_pitch: {kp: 20, kd: 1, torque: 20, armature: 0.01, speed: 10, kappa: 0.06}
  wrist_yaw: {kp: 20, kd: 1, torque: 25, armature: 0.01, speed: 10, kappa: 0.05}

joints:
  left_hip_pitch_joint: {drive: hip_pitch, limits: [-1.8125, 1.8125], sweep: [-0.9, 0.3], default: -0.2}
  left_hip_roll_joint: {drive: hip, limits: [-0.5236, 1.5708], sweep: [0.15, 0.55]}
  left_hip_yaw_joint: {drive: hip, limits: [-1.8326, 1.8326], sweep: [-0.4, 0.5]}
  left_knee_joint: {drive: knee, limits: [-0.0175, 2.3562], sweep: [0.25, 1.3], default: 0.45}
  left_ankle_pitch_joint: {drive: ankle_pitch, limits: [-1.2217, 0.8727], sweep: [-0.7, 0.4], default: -0.25}
  left_ankle_roll_joint: {drive: ankle_roll, limits: [-0.5236, 0.5236], sweep: [-0.3, 0.3]}
  right_hip_pitch_joint: {drive: hip_pitch, limits: [-1.8125, 1.8125], sweep: [-0.9, 0.3], default: -0.2}
  right_hip_roll_joint: {drive: hip, limits: [-1.5708, 0.5236], sweep: [-0.55, -0.15]}
  right_hip_yaw_joint: {drive: hip, limits: [-1.8326, 1.8326], sweep: [-0.5, 0.4]}
  right_knee_joint: {drive: knee, limits: [-0.0175, 2.3562], sweep: [0.25, 1.3], default: 0.45}
  right_ankle_pitch_joint: {drive: ankle_pitch, limits: [-1.2217, 0.8727], sweep: [-0.7, 0.4], default: -0.25}
  right_ankle_roll_joint: {drive: ankle_roll, limits: [-0.5236, 0.5236], sweep: [-0.3, 0.3]}
  waist_roll_joint: {drive: waist, limits: [-0.5236, 0.5236], sweep: [-0.2, 0.2]}
  waist_yaw_joint: {drive: waist, limits: [-1.5708, 1.5708], sweep: [-0.5, 0.5]}
  left_shoulder_pitch_joint: {drive: shoulder_pitch, limits: [-3.6652, 1.5708], sweep: [-0.9, 0.4]}
  left_shoulder_roll_joint: {drive: shoulder, limits: [-0.2618, 3.1416], sweep: [0.5, 1.3], default: 0.15}
  left_shoulder_yaw_joint: {drive: shoulder, limits: [-2.1817, 2.1817], sweep: [-0.4, 0.7]}
  left_elbow_joint: {drive: elbow, limits: [-0.6981, 1.5707], sweep: [-0.1, 1.1], default: 1.1}
  left_wrist_roll_joint: {drive: wrist_roll, limits: [-2.0071, 2.0071], sweep: [-0.8, 0.8]}
  left_wrist_pitch_joint: {drive: wrist_pitch, limits: [-0.5236, 0.5236], sweep: [-0.3, 0.3]}
  left_wrist_yaw_joint: {drive: wrist_yaw, limits: [-1.3963, 1.3963], sweep: [-0.7, 0.7]}
  right_shoulder_pitch_joint: {drive: shoulder_pitch, limits: [-3.6652, 1.5708], sweep: [-0.9, 0.4]}
  right_shoulder_roll_joint: {drive: shoulder, limits: [-3.1416, 0.2618], sweep: [-1.3, -0.5], default: -0.15}
  right_shoulder_yaw_joint: {drive: shoulder, limits: [-2.1817, 2.1817], sweep: [-0.7, 0.4]}
  right_elbow_joint: {drive: elbow, limits: [-0.6981, 1.5707], sweep: [-0.1, 1.1], default: 1.1}
  right_wrist_roll_joint: {drive: wrist_roll, limits: [-2.0071, 2.0071], sweep: [-0.8, 0.8]}
  right_wrist_pitch_joint: {drive: wrist_pitch, limits: [-0.5236, 0.5236], sweep: [-0.3, 0.3]}
  right_wrist_yaw_joint: {drive: wrist_yaw, limits: [-1.3963, 1.3963], sweep: [-0.7, 0.7]}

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
    joints: [waist_roll_joint, waist_yaw_joint]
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

feedback: {gain: 0.8}
gentle_motions: [bow, side_step]
trial_push: 0.2  # m/s
