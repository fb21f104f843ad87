"""A run: the folder that it holds, its scheduler and its workers."""
