"""Retargeting: from the motion of a human or of another robot to our robot's.

`body` brings the source into a standard form, `targets` turns it into targets that obey physics,
and `ik` solves for the joint angles. Left comes before right on every axis of sides.

The source is reduced to the directions of its eight limb segments, the orientations of its pelvis,
chest and feet, and the path of its hips in leg lengths. It is smoothed over 20 ms and resampled to
50 Hz. Five steps follow:

1. Contacts are detected. A foot is down when its heel or toe is near the floor and slower than half
   a leg length a second, or somewhat faster in a run. A stance lasts for as long as the body is
   being pushed up. A stretch without contact is a flight only if the centre of mass arches as a
   thrown body would, or in a runner's stride. Otherwise the lower foot is put on the floor.
2. The robot's own segments are laid along the source's directions.
3. Planted feet stand still, roll over the heel and the toe, and pivot about the toe. A swinging
   foot is lifted clear of the floor.
4. The centre of mass, with the robot's own masses, is moved to the nearest smooth path that the
   floor's forces can produce, and the hips follow it. `centroidal` has the equations.
5. Inverse kinematics follows these targets within the joints' ranges and speeds, above the floor
   and without self-collision. Stretches where a joint jerks are solved again, smoothly.

The clip therefore differs from its source in these ways:

- A planted foot that pitches by less than 0.15 rad is exactly flat. If it creeps or turns, the
  robot's foot follows only beyond 6 cm or 0.3 rad.
- Where the source stands on tiptoe, one foot is flat, except for 0.1 s after landing and 0.28 s
  before lifting.
- A foot that skims the floor clears it by up to 2.5 cm.
- A flight keeps about its duration, and the centre of mass follows a parabola under gravity. In
  landings and push-offs, the fit keeps the vertical force between 0.1 and 3.5 body weights.
- The centre of mass moves by up to 15 cm, to bring the zero-moment point towards the middle of the
  soles.
- Knees are bent by at least 0.24 rad, and more in fast motion.
- In a squat or a bow beyond the robot's joints, the hips stay higher or the trunk more upright.
- A human's wrists are left neutral. A robot's carry over where the joint names match.

A clip that is cut in mid-stride starts and ends at full speed. In an arm that ends at its elbow,
the forearm points through its own centre of mass.
"""
