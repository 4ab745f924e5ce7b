# The parameters of generated clips, each as [low, typical, high].
# Lengths are in leg lengths, angles in rad and times in s. Counts are rounded.
# The `speed` of a run is in leg lengths a second, and its `turn` in rad a second.
format: 1
kinds:
  stand: {seconds: [3, 5, 8], sway: [0, 0.008, 0.03]}
  gesture: {gestures: [2, 3, 4], move_time: [0.7, 0.9, 1.3], twist: [0, 0.2, 0.5]}
  squat: {repeats: [1, 2, 3], depth: [0.12, 0.3, 0.38], move_time: [1.0, 1.3, 1.8], arms: [0.3, 1, 1]}
  bow: {repeats: [1, 2, 2], angle: [0.3, 0.6, 0.9], move_time: [0.9, 1.2, 1.6]}
  walk:
    {steps: [6, 12, 16], step_length: [-0.2, 0.36, 0.48], step_time: [0.48, 0.56, 0.7],
     turn: [-0.15, 0, 0.15], lift: [0.06, 0.085, 0.12]}
  turn: {angle: [-3.1, 1.57, 3.1], step_time: [0.48, 0.56, 0.7], lift: [0.05, 0.07, 0.1]}
  side_step:
    {steps: [2, 3, 5], step_length: [-0.28, 0.2, 0.28], step_time: [0.48, 0.56, 0.7],
     lift: [0.05, 0.07, 0.1]}
  kick: {side: [0, 1, 1], reach: [0.3, 0.55, 0.7], height: [0.15, 0.3, 0.45], seconds: [1.3, 1.6, 2.2]}
  dance: {phrases: [3, 4, 5], beat: [0.5, 0.56, 0.7], size: [0.6, 1, 1.2]}
  wander:
    {steps: [8, 12, 14], step_length: [-0.2, 0.25, 0.48], step_time: [0.48, 0.62, 0.7],
     lift: [0.05, 0.08, 0.12], crouch: [-0.03, 0.05, 0.12], size: [0.3, 0.5, 1.2]}
  run:
    {speed: [2.1, 3.5, 5.0], seconds: [1, 2, 3], step_time: [0.3, 0.34, 0.38],
     turn: [-0.7, 0, 0.7], lift: [0.1, 0.15, 0.22]}
  jump:
    {repeats: [1, 2, 4], height: [0.06, 0.2, 0.36], distance: [-0.25, 0.3, 0.9],
     angle: [-1.2, 0, 1.2], depth: [0.15, 0.22, 0.3]}
  hop:
    {repeats: [1, 3, 5], height: [0.04, 0.08, 0.16], distance: [-0.15, 0.2, 0.5],
     angle: [-0.5, 0, 0.5], depth: [0.08, 0.11, 0.15]}
  snap_kick: {repeats: [1, 2, 3], angle: [0.9, 1.5, 1.9], outward: [-0.1, 0, 0.7], seconds: [0.8, 1.0, 1.4]}
