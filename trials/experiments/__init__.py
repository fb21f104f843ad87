"""Experiments on a recorded trial. Each adds linked trials to the ledger, and leaves the original alone."""
