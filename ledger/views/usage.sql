CREATE OR REPLACE VIEW tool_errors AS
WITH counted AS (
    SELECT trial_id, tool, count(*) AS calls, count(*) FILTER (NOT ok) AS refused, count(as_sent) AS recovered
    FROM actions GROUP BY ALL
)
SELECT arm, tool, sum(calls)::BIGINT AS calls, sum(refused)::BIGINT AS refused,
    sum(refused) / sum(calls) AS refused_share, sum(recovered)::BIGINT AS recovered
FROM counted JOIN trials USING (trial_id)
WHERE kind = 'trial'
GROUP BY ALL
ORDER BY refused DESC, arm, tool;
COMMENT ON VIEW tool_errors IS 'Calls and refusals for each arm and tool, in all of its trials.';
COMMENT ON COLUMN tool_errors.arm IS 'Shared by the trials that differ only in seed and repeat.';
COMMENT ON COLUMN tool_errors.tool IS 'Name of the tool, as it was understood.';
COMMENT ON COLUMN tool_errors.calls IS 'All calls.';
COMMENT ON COLUMN tool_errors.refused IS 'Calls that were refused.';
COMMENT ON COLUMN tool_errors.refused_share IS 'refused / calls.';
COMMENT ON COLUMN tool_errors.recovered IS 'Calls that were understood although they were written otherwise.';

CREATE OR REPLACE VIEW requests AS
WITH made AS (
    SELECT trial_id, day, wake, 'agent' AS spender, NULL::VARCHAR AS purpose, served_model AS model,
        input_tokens, cached_tokens, cache_write_tokens, output_tokens, reasoning_tokens, cost_usd,
        reserved_usd, seconds, error, finish_reason, prompt_cut
    FROM model_calls
    UNION ALL
    SELECT trial_id, day, wake, 'agent', NULL, NULL, input_tokens, cached_tokens, cache_write_tokens,
        output_tokens, NULL, cost_usd, reserved_usd, seconds, NULL, NULL, NULL
    FROM command_runs
    UNION ALL
    SELECT trial_id, day, wake, 'memory', purpose, model, input_tokens, cached_tokens, cache_write_tokens,
        output_tokens, reasoning_tokens, cost_usd, reserved_usd, seconds, error, finish_reason, NULL
    FROM memory_calls
)
SELECT * EXCLUDE (finish_reason),
    cost_usd IS NULL AND (error IS NULL OR finish_reason IS NOT DISTINCT FROM 'error') AS unpriced
FROM made;
COMMENT ON VIEW requests IS
    'All that can cost money: model_calls, command_runs and memory_calls together. Branches are included.';
COMMENT ON COLUMN requests.trial_id IS 'The trial.';
COMMENT ON COLUMN requests.day IS 'Simulated day, from 1.';
COMMENT ON COLUMN requests.wake IS 'Number of the wake in its trial, from 1.';
COMMENT ON COLUMN requests.spender IS 'agent or memory.';
COMMENT ON COLUMN requests.purpose IS 'For the memory, what the strategy said that it was for.';
COMMENT ON COLUMN requests.model IS 'The model that answered the agent, or that the strategy asked.';
COMMENT ON COLUMN requests.input_tokens IS 'Prompt tokens, cached or not.';
COMMENT ON COLUMN requests.cached_tokens IS 'Prompt tokens read from the cache.';
COMMENT ON COLUMN requests.cache_write_tokens IS 'Prompt tokens written to the cache.';
COMMENT ON COLUMN requests.output_tokens IS 'Reply tokens, with reasoning.';
COMMENT ON COLUMN requests.reasoning_tokens IS 'Reply tokens spent on reasoning.';
COMMENT ON COLUMN requests.cost_usd IS 'NULL if the price is unknown or there was no reply.';
COMMENT ON COLUMN requests.reserved_usd IS 'Estimate for a request that may have been billed unseen.';
COMMENT ON COLUMN requests.seconds IS 'How long it took.';
COMMENT ON COLUMN requests.error IS 'Why there was no reply.';
COMMENT ON COLUMN requests.prompt_cut IS 'The token count shows that the server cut the prompt.';
COMMENT ON COLUMN requests.unpriced IS 'It got a reply, at a cost that is not known.';

CREATE OR REPLACE VIEW costs AS
WITH parts AS (
    SELECT trial_id, spender = 'memory' AS own, count(*) AS made, count(error) AS failed,
        sum(input_tokens) AS tokens_in, sum(cached_tokens) AS cached, sum(output_tokens) AS tokens_out,
        sum(cost_usd) AS spent, sum(reserved_usd) AS reserved, bool_or(unpriced) AS unpriced
    FROM requests GROUP BY ALL
)
SELECT arm, sum(made)::BIGINT AS calls, sum(failed)::BIGINT AS errors, sum(tokens_in)::BIGINT AS input_tokens,
    sum(cached) / nullif(sum(tokens_in), 0) AS cache_share, sum(tokens_out)::BIGINT AS output_tokens,
    CASE WHEN NOT bool_or(unpriced) THEN sum(spent) END AS cost_usd, coalesce(sum(reserved), 0) AS reserved_usd,
    coalesce(sum(made) FILTER (own), 0)::BIGINT AS memory_calls,
    coalesce(sum(tokens_in) FILTER (own), 0)::BIGINT AS memory_input_tokens,
    coalesce(sum(tokens_out) FILTER (own), 0)::BIGINT AS memory_output_tokens,
    CASE WHEN NOT bool_or(unpriced AND own) THEN coalesce(sum(spent) FILTER (own), 0) END AS memory_cost_usd
FROM parts JOIN trials USING (trial_id)
WHERE kind = 'trial'
GROUP BY arm
ORDER BY arm;
COMMENT ON VIEW costs IS
    'Tokens and spend for each arm that called a model, with its memory''s and with unfinished trials.';
COMMENT ON COLUMN costs.arm IS 'Shared by the trials that differ only in seed and repeat.';
COMMENT ON COLUMN costs.calls IS 'Requests to a model, failed ones too.';
COMMENT ON COLUMN costs.errors IS 'Requests that got no reply.';
COMMENT ON COLUMN costs.input_tokens IS 'Prompt tokens, cached or not.';
COMMENT ON COLUMN costs.cache_share IS 'Share of them read from the cache.';
COMMENT ON COLUMN costs.output_tokens IS 'Reply tokens, with reasoning.';
COMMENT ON COLUMN costs.cost_usd IS 'Total spent. NULL if any reply had no known price, or none came.';
COMMENT ON COLUMN costs.reserved_usd IS 'Estimate for requests that may have been billed unseen.';
COMMENT ON COLUMN costs.memory_calls IS 'The memory''s part of calls.';
COMMENT ON COLUMN costs.memory_input_tokens IS 'Its part of input_tokens, with text that was embedded.';
COMMENT ON COLUMN costs.memory_output_tokens IS 'Its part of output_tokens.';
COMMENT ON COLUMN costs.memory_cost_usd IS 'Its part of cost_usd.';
