"""Pieces of SQL that more than one reader of the ledger needs."""

ACTIVE = "status IN ('pending', 'running') AND agent_kind <> 'outside'"
"""The rows of `trials` that are true only while a runner is at work."""

PERFECT = "if(score IS NULL AND expert_outcome IS NOT NULL, NULL, perfect)"
"""Format 1 could call a trial perfect although it was too short to have a score."""

UNPRICED = "(cost_usd IS NULL AND (error IS NULL OR finish_reason IS NOT DISTINCT FROM 'error'))"
"""The rows of `model_calls` that got a reply, at a cost that is not known."""
