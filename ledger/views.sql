-- Views for the common questions. They are stored in each ledger, so any DuckDB client has them.

CREATE OR REPLACE VIEW tool_errors AS
SELECT arm, tool, count(*) AS calls, count(*) FILTER (NOT ok) AS refused
FROM actions JOIN trials USING (trial_id)
GROUP BY ALL;
