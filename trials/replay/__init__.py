"""What is worked out by playing recorded wakes again: verification, restored state and regret."""
