CREATE OR REPLACE VIEW transcript AS
WITH turns AS (
    -- A first wake that was given up has left turns of the same numbers before these.
    SELECT trial_id, day, wake, turn, prompt, text FROM model_calls
    QUALIFY error IS NULL AND turn <= arg_max(turn, rowid) OVER (PARTITION BY trial_id, day, wake)
        AND rowid = max(rowid) FILTER (error IS NULL) OVER (PARTITION BY trial_id, day, wake, turn)
), said AS (
    SELECT trial_id, day, wake, -1 AS turn, 0 AS seq, 1 AS part, 'notes' AS speaker, notes_shown AS text FROM wakes
    UNION ALL SELECT trial_id, day, wake, -1, 0, 2, 'business', situation FROM wakes
    UNION ALL SELECT trial_id, day, wake, turn, 0, 1, 'daybook', prompt FROM turns
    UNION ALL SELECT trial_id, day, wake, turn, 0, 2, 'agent', text FROM turns
    UNION ALL SELECT trial_id, day, wake, turn, seq, 1, 'call', tool || ' ' || args::VARCHAR FROM actions
    UNION ALL
    SELECT trial_id, day, wake, turn, seq, 2, CASE WHEN ok THEN 'result' ELSE 'refusal' END, result FROM actions
)
SELECT trial_id, day, wake,
    row_number() OVER (PARTITION BY trial_id, day, wake ORDER BY turn NULLS LAST, seq, part) AS line,
    speaker, text
FROM said
WHERE text <> ''
ORDER BY trial_id, wake, line;
COMMENT ON VIEW transcript IS
    'What was shown, said and done in each wake, in order. Filter on trial_id. Branches are included.';
COMMENT ON COLUMN transcript.trial_id IS 'The trial.';
COMMENT ON COLUMN transcript.day IS 'Simulated day, from 1.';
COMMENT ON COLUMN transcript.wake IS 'Number of the wake in its trial, from 1.';
COMMENT ON COLUMN transcript.line IS 'Order in the wake, from 1.';
COMMENT ON COLUMN transcript.speaker IS 'notes, business, daybook, agent, call, result or refusal.';
COMMENT ON COLUMN transcript.text IS 'The words.';
