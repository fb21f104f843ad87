"""What the reports read from ledgers."""
