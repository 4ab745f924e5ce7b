# One pose of a live reference, for the topic `reference_stream`. Send 25 to 120 a second.

# The stamp is when the pose was captured, on any clock that runs at real speed.
std_msgs/Header header
# The robot's root link, in metres. z points up and the floor is at 0. The origin and the heading
# can be any, since the robot follows only their changes.
geometry_msgs/Pose root
# Every joint of the robot, in any order. Other names are ignored.
string[] joint_names
float64[] joint_pos  # rad
