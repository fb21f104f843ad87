"""What a world hides, how it reaches the agent, and how its use is judged."""
