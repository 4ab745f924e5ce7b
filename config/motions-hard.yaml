# Harder ranges than those of motions.yaml, for the second stage of the shipped policy's training:
# long balances on one leg, hops, high jumps and side kicks.
format: 1
kinds:
  kick: {side: [0, 1, 1], reach: [0.3, 0.6, 0.8], height: [0.2, 0.4, 0.6], seconds: [3, 4, 7]}
  jump:
    {repeats: [1, 2, 3], height: [0.25, 0.35, 0.5], distance: [-0.1, 0.3, 1.2],
     angle: [-0.3, 0, 0.3], depth: [0.2, 0.28, 0.36]}
  hop:
    {repeats: [3, 5, 8], height: [0.04, 0.1, 0.2], distance: [-0.1, 0, 0.3],
     angle: [-0.3, 0, 0.3], depth: [0.08, 0.12, 0.17]}
  snap_kick: {repeats: [1, 2, 3], angle: [1.2, 1.6, 2.0], outward: [0, 0.5, 1.2], seconds: [0.7, 0.9, 1.3]}
