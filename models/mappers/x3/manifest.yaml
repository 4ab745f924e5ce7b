format: 1
kind: mapper
robot: x3
objective: rigid-equivalent
history: 4
delay_ms: [0.0, 45.0]
joints:
  left_hip_pitch_joint: {kp: 100.0, kd: 2.0}
  left_hip_roll_joint: {kp: 100.0, kd: 2.0}
  left_hip_yaw_joint: {kp: 100.0, kd: 2.0}
  left_knee_joint: {kp: 150.0, kd: 4.0}
  left_ankle_pitch_joint: {kp: 80.0, kd: 3.3}
  left_ankle_roll_joint: {kp: 30.0, kd: 2.0}
  right_hip_pitch_joint: {kp: 100.0, kd: 2.0}
  right_hip_roll_joint: {kp: 100.0, kd: 2.0}
  right_hip_yaw_joint: {kp: 100.0, kd: 2.0}
  right_knee_joint: {kp: 150.0, kd: 4.0}
  right_ankle_pitch_joint: {kp: 80.0, kd: 3.3}
  right_ankle_roll_joint: {kp: 30.0, kd: 2.0}
  waist_roll_joint: {kp: 200.0, kd: 5.0}
  waist_yaw_joint: {kp: 200.0, kd: 5.0}
  left_shoulder_pitch_joint: {kp: 40.0, kd: 2.0}
  left_shoulder_roll_joint: {kp: 40.0, kd: 2.0}
  left_shoulder_yaw_joint: {kp: 40.0, kd: 2.0}
  left_elbow_joint: {kp: 40.0, kd: 2.0}
  left_wrist_roll_joint: {kp: 20.0, kd: 1.0}
  left_wrist_pitch_joint: {kp: 20.0, kd: 1.0}
  left_wrist_yaw_joint: {kp: 20.0, kd: 1.0}
  right_shoulder_pitch_joint: {kp: 40.0, kd: 2.0}
  right_shoulder_roll_joint: {kp: 40.0, kd: 2.0}
  right_shoulder_yaw_joint: {kp: 40.0, kd: 2.0}
  right_elbow_joint: {kp: 40.0, kd: 2.0}
  right_wrist_roll_joint: {kp: 20.0, kd: 1.0}
  right_wrist_pitch_joint: {kp: 20.0, kd: 1.0}
  right_wrist_yaw_joint: {kp: 20.0, kd: 1.0}
calibration:
  format: 1
  robot: x3
  origin: {kind: simulation, plant: tendon, unit: 1}
  motors:
    left_hip_pitch_joint:
      offset: -0.011065
      joints: {left_hip_pitch_joint: 0.983317, left_hip_roll_joint: -0.000463, left_hip_yaw_joint: 
          0.000413, left_knee_joint: 0.000132, left_ankle_pitch_joint: -0.000055, 
          left_ankle_roll_joint: -0.000612}
      backlash: 0.024872
      stretch: 0.00534
    left_hip_roll_joint:
      offset: 0.01577
      joints: {left_hip_pitch_joint: -0.000005, left_hip_roll_joint: 1.00228, left_hip_yaw_joint: 
          -0.000143, left_knee_joint: -0.000056, left_ankle_pitch_joint: 0.000168, 
          left_ankle_roll_joint: 0.000114}
      backlash: 0.024375
      stretch: 0.004377
    left_hip_yaw_joint:
      offset: -0.014855
      joints: {left_hip_pitch_joint: -0.000061, left_hip_roll_joint: 0.000393, left_hip_yaw_joint: 
          0.992342, left_knee_joint: -0.000282, left_ankle_pitch_joint: 0.000006, 
          left_ankle_roll_joint: -0.000344}
      backlash: 0.031935
      stretch: 0.004435
    left_knee_joint:
      offset: 0.002866
      joints: {left_hip_pitch_joint: 0.000207, left_hip_roll_joint: -0.000135, left_hip_yaw_joint: 
          0.000082, left_knee_joint: 1.017881, left_ankle_pitch_joint: 0.000051, 
          left_ankle_roll_joint: 0.000187}
      backlash: 0.03579
      stretch: 0.003603
    left_ankle_pitch_joint:
      offset: -0.024468
      joints: {left_hip_pitch_joint: 0.000414, left_hip_roll_joint: -0.00137, left_hip_yaw_joint: 
          -0.000076, left_knee_joint: 0.296743, left_ankle_pitch_joint: 0.990444, 
          left_ankle_roll_joint: -0.000895}
      backlash: 0.034948
      stretch: 0.00567
    left_ankle_roll_joint:
      offset: -0.011008
      joints: {left_hip_pitch_joint: 0.000068, left_hip_roll_joint: 0.00069, left_hip_yaw_joint: 
          0.000138, left_knee_joint: -0.000378, left_ankle_pitch_joint: 0.000151, 
          left_ankle_roll_joint: 0.981288}
      backlash: 0.024744
      stretch: 0.016977
    right_hip_pitch_joint:
      offset: 0.009595
      joints: {right_hip_pitch_joint: 0.994726, right_hip_roll_joint: -0.000029, right_hip_yaw_joint: 
          -0.000191, right_knee_joint: 0.000068, right_ankle_pitch_joint: 0.000124, 
          right_ankle_roll_joint: -0.00051}
      backlash: 0.036256
      stretch: 0.004375
    right_hip_roll_joint:
      offset: 0.019831
      joints: {right_hip_pitch_joint: -0.000244, right_hip_roll_joint: 0.994006, right_hip_yaw_joint: 
          -0.000105, right_knee_joint: 0.000073, right_ankle_pitch_joint: 0.000016, 
          right_ankle_roll_joint: 0.00029}
      backlash: 0.0282
      stretch: 0.00451
    right_hip_yaw_joint:
      offset: 0.002938
      joints: {right_hip_pitch_joint: 0.000078, right_hip_roll_joint: 0.000128, right_hip_yaw_joint: 
          0.988389, right_knee_joint: 0.000095, right_ankle_pitch_joint: 0.000168, 
          right_ankle_roll_joint: 0.000173}
      backlash: 0.031511
      stretch: 0.00455
    right_knee_joint:
      offset: -0.018581
      joints: {right_hip_pitch_joint: -0.000156, right_hip_roll_joint: -0.00043, right_hip_yaw_joint: 
          0.000165, right_knee_joint: 1.009417, right_ankle_pitch_joint: -0.00009, 
          right_ankle_roll_joint: 0.000097}
      backlash: 0.033936
      stretch: 0.002964
    right_ankle_pitch_joint:
      offset: -0.004539
      joints: {right_hip_pitch_joint: -0.000295, right_hip_roll_joint: 0.000416, right_hip_yaw_joint: 
          -0.000169, right_knee_joint: 0.30393, right_ankle_pitch_joint: 1.013487, 
          right_ankle_roll_joint: -0.000365}
      backlash: 0.032373
      stretch: 0.006624
    right_ankle_roll_joint:
      offset: 0.001483
      joints: {right_hip_pitch_joint: 0.000151, right_hip_roll_joint: 0.000872, right_hip_yaw_joint: 
          0.0007, right_knee_joint: -0.000462, right_ankle_pitch_joint: -0.000342, 
          right_ankle_roll_joint: 1.008672}
      backlash: 0.026828
      stretch: 0.017771
    waist_roll_joint:
      offset: -0.013534
      joints: {waist_roll_joint: 0.990075, waist_yaw_joint: -0.000008}
      backlash: 0.021051
      stretch: 0.00204
    waist_yaw_joint:
      offset: 0.001365
      joints: {waist_roll_joint: -0.001343, waist_yaw_joint: 1.000507}
      backlash: 0.038195
      stretch: 0.002142
    left_shoulder_pitch_joint:
      offset: 0.01916
      joints: {left_shoulder_pitch_joint: 1.002372, left_shoulder_roll_joint: -0.000197, 
          left_shoulder_yaw_joint: 0.000145, left_elbow_joint: 0.000027, left_wrist_roll_joint: 
          0.000019, left_wrist_pitch_joint: -0.000237, left_wrist_yaw_joint: 0.000172}
      backlash: 0.030527
      stretch: 0.012518
    left_shoulder_roll_joint:
      offset: 0.012477
      joints: {left_shoulder_pitch_joint: -0.000132, left_shoulder_roll_joint: 1.012651, 
          left_shoulder_yaw_joint: 0.000206, left_elbow_joint: 0.000093, left_wrist_roll_joint: 
          0.000074, left_wrist_pitch_joint: -0.000362, left_wrist_yaw_joint: -0.000039}
      backlash: 0.028252
      stretch: 0.008965
    left_shoulder_yaw_joint:
      offset: -0.003811
      joints: {left_shoulder_pitch_joint: 0.000464, left_shoulder_roll_joint: 0.00154, 
          left_shoulder_yaw_joint: 1.006757, left_elbow_joint: -0.002013, left_wrist_roll_joint: 
          -0.000021, left_wrist_pitch_joint: 0.000269, left_wrist_yaw_joint: -0.000236}
      backlash: 0.024949
      stretch: 0.010218
    left_elbow_joint:
      offset: 0.007804
      joints: {left_shoulder_pitch_joint: 0.305937, left_shoulder_roll_joint: -0.000151, 
          left_shoulder_yaw_joint: -0.000434, left_elbow_joint: 1.020087, left_wrist_roll_joint: 
          0.000078, left_wrist_pitch_joint: 0.000162, left_wrist_yaw_joint: 0.000091}
      backlash: 0.026905
      stretch: 0.011622
    left_wrist_roll_joint:
      offset: 0.011565
      joints: {left_shoulder_pitch_joint: 0.000867, left_shoulder_roll_joint: 0.000003, 
          left_shoulder_yaw_joint: -0.000586, left_elbow_joint: 0.000213, left_wrist_roll_joint: 
          0.985248, left_wrist_pitch_joint: 0.003726, left_wrist_yaw_joint: 0.00454}
      backlash: 0.02456
      stretch: 0.004047
    left_wrist_pitch_joint:
      offset: -0.013362
      joints: {left_shoulder_pitch_joint: 0.000324, left_shoulder_roll_joint: -0.000026, 
          left_shoulder_yaw_joint: -0.000474, left_elbow_joint: 0.303519, left_wrist_roll_joint: 
          0.00078, left_wrist_pitch_joint: 1.011389, left_wrist_yaw_joint: -0.000153}
      backlash: 0.038415
      stretch: 0.016511
    left_wrist_yaw_joint:
      offset: 0.002383
      joints: {left_shoulder_pitch_joint: -0.000288, left_shoulder_roll_joint: -0.000026, 
          left_shoulder_yaw_joint: -0.000262, left_elbow_joint: -0.000558, left_wrist_roll_joint: 
          0.001361, left_wrist_pitch_joint: 0.00077, left_wrist_yaw_joint: 0.98715}
      backlash: 0.035068
      stretch: 0.016959
    right_shoulder_pitch_joint:
      offset: 0.012804
      joints: {right_shoulder_pitch_joint: 1.015811, right_shoulder_roll_joint: 0.000391, 
          right_shoulder_yaw_joint: 0.000042, right_elbow_joint: 0.00003, right_wrist_roll_joint: 
          -0.000049, right_wrist_pitch_joint: 0.000003, right_wrist_yaw_joint: -0.000143}
      backlash: 0.025904
      stretch: 0.010393
    right_shoulder_roll_joint:
      offset: 0.008204
      joints: {right_shoulder_pitch_joint: -0.000296, right_shoulder_roll_joint: 0.990803, 
          right_shoulder_yaw_joint: 0.000135, right_elbow_joint: -0.000203, right_wrist_roll_joint: 
          0.000185, right_wrist_pitch_joint: 0.000505, right_wrist_yaw_joint: 0.000295}
      backlash: 0.032951
      stretch: 0.010889
    right_shoulder_yaw_joint:
      offset: -0.013306
      joints: {right_shoulder_pitch_joint: -0.0009, right_shoulder_roll_joint: 0.002706, 
          right_shoulder_yaw_joint: 1.00054, right_elbow_joint: 0.002474, right_wrist_roll_joint: 
          -0.000352, right_wrist_pitch_joint: -0.000239, right_wrist_yaw_joint: -0.000313}
      backlash: 0.033166
      stretch: 0.010475
    right_elbow_joint:
      offset: 0.010659
      joints: {right_shoulder_pitch_joint: 0.298726, right_shoulder_roll_joint: 0.000075, 
          right_shoulder_yaw_joint: 0.000065, right_elbow_joint: 0.995628, right_wrist_roll_joint: 
          0.000051, right_wrist_pitch_joint: 0.000257, right_wrist_yaw_joint: 0.000101}
      backlash: 0.028105
      stretch: 0.012996
    right_wrist_roll_joint:
      offset: 0.013972
      joints: {right_shoulder_pitch_joint: -0.000445, right_shoulder_roll_joint: -0.000368, 
          right_shoulder_yaw_joint: -0.000317, right_elbow_joint: -0.000074, right_wrist_roll_joint: 
          0.987803, right_wrist_pitch_joint: -0.004394, right_wrist_yaw_joint: 0.004078}
      backlash: 0.038816
      stretch: 0.004804
    right_wrist_pitch_joint:
      offset: 0.003953
      joints: {right_shoulder_pitch_joint: -0.000004, right_shoulder_roll_joint: 0.000193, 
          right_shoulder_yaw_joint: 0.000527, right_elbow_joint: 0.301528, right_wrist_roll_joint: 
          -0.000648, right_wrist_pitch_joint: 1.00463, right_wrist_yaw_joint: 0.000109}
      backlash: 0.031122
      stretch: 0.020182
    right_wrist_yaw_joint:
      offset: -0.007557
      joints: {right_shoulder_pitch_joint: 0.000494, right_shoulder_roll_joint: 0.000384, 
          right_shoulder_yaw_joint: -0.000553, right_elbow_joint: 0.000528, right_wrist_roll_joint: 
          0.00101, right_wrist_pitch_joint: -0.000523, right_wrist_yaw_joint: 0.981367}
      backlash: 0.028098
      stretch: 0.015958
provenance:
  recordings_sha256: [6c47c04b380523c30b637e738e5b190928f2341b6a9ae7689833089d33decf07, 
      7978b573b04b6d275641caf11622c6f8936c3bf25a16787fdb06215adecfbb7e]
  steps: 3000
  seed: 0
  samples: 16600
  delay_ms: 5.026690196245909
  heldout_rmse: {static: 0.059038953024870035, linear: 0.0023934860099444222, model: 
      0.0021610326932183506, physics: 0.01592231215261731}
  checks:
  - model: identified
    delay_ms: [0.0, 10.1]
    torque_error_rad: {off: 0.14621904492378235, feedback: 0.12199035286903381, on: 
        0.043591998517513275}
    ringing: 0.007098040543496609
  - model: identified
    delay_ms: [0.0, 45.0]
    torque_error_rad: {off: 0.17120496928691864, feedback: 0.17439554631710052, on: 
        0.09655824303627014}
    ringing: 0.013199437409639359
  - model: described
    delay_ms: [0.0, 10.1]
    torque_error_rad: {off: 0.14430753886699677, feedback: 0.11590695381164551, on: 
        0.03918219730257988}
    ringing: 0.008900324814021587
