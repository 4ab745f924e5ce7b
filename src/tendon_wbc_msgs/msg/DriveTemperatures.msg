# From a lab's own hardware node, at any rate.
string[] name      # of each motor
float64[] celsius
