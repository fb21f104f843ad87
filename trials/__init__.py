"""Studies, wakes, agents, scheduling and the command line."""
