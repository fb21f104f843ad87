"""The agents that can take a wake."""
