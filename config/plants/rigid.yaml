# No cables: the robot that policies are trained on, with the same sensors and delay as the others.
format: 1
delay_ms: 5
