# The supervisor's state, five times a second and at once when it changes.
int64 run_id
int64 tick
string mode        # one of PlantState's MODE_ constants
string source      # one of PlantState's SOURCE_ constants
bool fallback
string cause       # the fault that led to this mode or to the fallback; empty if there is none
string[] warnings  # the present faults that call for no more than a warning
