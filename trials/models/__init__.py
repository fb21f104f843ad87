"""A model as the agent: its requests, replies, prices and caps."""
