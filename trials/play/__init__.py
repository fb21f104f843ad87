"""A trial in memory: the wake, its tools, scripted players and play-outs. It touches no run folder."""
