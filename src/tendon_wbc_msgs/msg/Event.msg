# Something that the operator and the bag are told.

# A clip's rehearsal has begun; a clip has begun, has finished or was cancelled.
string REHEARSE="rehearse"
string PLAY="play"
string FINISH="finish"
string CANCEL="cancel"
# The robot has begun to follow the stream, or has lost it. Ending on request is a CANCEL.
string FOLLOW="follow"
string STREAM_LOST="stream_lost"
# An excitation trajectory has begun, or has finished.
string EXCITE="excite"
string EXCITED="excited"
# The mode or the mapping has changed.
string MODE="mode"
string SWITCH="switch"
# The preflight check has passed, or has found that a calibration or a mapper is out of date.
string CHECKED="checked"
string STALE="stale"
# The responses to a fault: report it, cancel the clip and stand, or damp the motors.
string WARNING="warning"
string FALLBACK="fallback"
string TRIP="trip"
# An operator has cleared a trip.
string RESET="reset"
# The run has ended.
string SHUTDOWN="shutdown"

int64 run_id
int64 tick     # the first tick that it affects
string kind
string detail  # the clip, trajectory, mode, source or cause
