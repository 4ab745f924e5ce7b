"""How nodes reach one another: publishers, subscriptions, readiness, the network and rosbag2."""
