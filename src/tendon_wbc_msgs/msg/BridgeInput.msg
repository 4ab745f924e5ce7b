# One thing that reached the bridge. A replay gives the supervisor the same ones, and compares its decisions.

# The sensors were read, which begins a tick.
string READING="reading"
# A fault that came with the next reading, such as a lost link. `value` is its kind.
string FAULT="fault"
# The policy's answer to the newest reading.
string TARGET="target"
# A source's answer came in time. `value` is the source.
string COMMAND="command"
# An operator's requests, granted or not. `value` is the mode or the mapping.
string SET_MODE="set_mode"
string SET_MAPPING="set_mapping"
string RESET="reset"
string STOP="stop"
# The run is ending.
string SHUTDOWN="shutdown"

string kind
string value
string message  # a fault's text for the operator
