int64 run_id
int64 tick     # the first tick that it affects
string kind    # play, finish, cancel, mode, switch, fallback, trip, reset or shutdown
string detail  # the clip, mode, source or cause
