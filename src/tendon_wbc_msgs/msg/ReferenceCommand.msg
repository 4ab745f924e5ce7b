PlantState state
Frame frame              # already turned onto the robot's heading
float64[] anchor_quat_w  # wxyz: the measured anchor, from the IMU and the joints between them
bool in_clip             # the frame is a clip's or a stream's own, not standing or a blend
bool playing             # more of a clip is to come, or a stream is being followed
StreamSample[] stream    # the frames of a live reference that have come since the last tick
int64 sender  # a number that its publisher drew once, so that a second one can be ignored
