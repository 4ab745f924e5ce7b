int64 run_id
int64 tick     # the first tick that it affects
string kind    # rehearse, play, finish, cancel, excite, excited, mode, switch, fallback, checked, stale, warning, trip, reset or shutdown
string detail  # the clip, trajectory, mode, source or cause
