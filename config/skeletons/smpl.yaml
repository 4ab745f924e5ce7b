# SMPL's joints on an average adult, in a T-pose. The lengths are round figures, not the SMPL model's.
format: 1
sides: [left, right]
parts:
  pelvis: pelvis
  chest: spine3
  hip: "{side}_hip"
  knee: "{side}_knee"
  ankle: "{side}_ankle"
  toe: "{side}_toe"
  shoulder: "{side}_shoulder"
  elbow: "{side}_elbow"
  wrist: "{side}_wrist"
bones:
  pelvis: {offset: [0.03, 0, -0.22], index: [0]}
  "{side}_hip": {parent: pelvis, offset: [-0.005, 0.07, -0.09], index: [1, 2]}
  "{side}_knee": {parent: "{side}_hip", offset: [-0.005, 0.035, -0.38], index: [4, 5]}
  "{side}_ankle": {parent: "{side}_knee", offset: [-0.04, -0.015, -0.4], index: [7, 8]}
  "{side}_toe": {parent: "{side}_ankle", offset: [0.12, 0.025, -0.055], index: [10, 11]}
  spine1: {parent: pelvis, offset: [-0.025, 0, 0.11], index: [3]}
  spine2: {parent: spine1, offset: [0, 0, 0.135], index: [6]}
  spine3: {parent: spine2, offset: [0.025, 0, 0.055], index: [9]}
  "{side}_collar": {parent: spine3, offset: [-0.035, 0.08, 0.12], index: [13, 14]}
  "{side}_shoulder": {parent: "{side}_collar", offset: [-0.01, 0.095, 0.03], index: [16, 17]}
  "{side}_elbow": {parent: "{side}_shoulder", offset: [-0.025, 0.255, -0.015], index: [18, 19]}
  "{side}_wrist": {parent: "{side}_elbow", offset: [0, 0.25, 0.01], index: [20, 21]}
