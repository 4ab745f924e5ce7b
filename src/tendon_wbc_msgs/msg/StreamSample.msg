# A StreamFrame as the reference stage received it.
int64 stamp_ns
int64 sender           # changes whenever a frame comes from another publisher than the last did
float64[] root_pos_w
float64[] root_quat_w  # wxyz
float64[] joint_pos    # in the order of RunInfo
string problem         # why the frame could not be read; empty if it could
