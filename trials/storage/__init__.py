"""A run folder's working state and its locks."""
