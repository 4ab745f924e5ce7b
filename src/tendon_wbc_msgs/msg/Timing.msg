# One node's timing, about once a second. The arrays have a value for each tick since the last of these.
int64 run_id
int64 tick              # the last of those ticks
string node
float64[] latency_ms    # a stage: from its input to its output. The bridge: from the state to the command
float64[] period_ms     # from one input to the next
int64 missed_deadlines  # since the run began; only the bridge has deadlines
float64 memory_mb       # resident, of the node's process
