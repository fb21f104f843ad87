"""A report as files for a paper: figures, tables and the methods."""
