"""The DuckDB ledger: its tables, and how rows get in and out."""
