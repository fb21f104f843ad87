CREATE OR REPLACE VIEW levels AS
WITH arms AS (
    SELECT arm, any_value(business) AS business, any_value(settings) AS settings,
        coalesce(max(factors), json_object('agent', any_value(agent), 'memory', any_value(memory))) AS factors
    FROM trials WHERE kind = 'trial' GROUP BY arm
), given AS (
    SELECT arm, business, unnest(json_keys(settings)) AS factor, unnest(settings ->> '$.*') AS level FROM arms
), varied AS (
    FROM given QUALIFY count(DISTINCT level) OVER (PARTITION BY business, factor) > 1
)
SELECT arm, unnest(json_keys(factors)) AS factor, unnest(factors ->> '$.*') AS level FROM arms
UNION
SELECT arm, factor, level FROM varied
WHERE factor NOT IN ('lessons', 'reversals', 'recall_delay')
    OR business NOT IN (SELECT business FROM varied WHERE factor = 'difficulty');
COMMENT ON VIEW levels IS 'One row for each arm and factor. PIVOT it for a column a factor.';
COMMENT ON COLUMN levels.arm IS 'Shared by the trials that differ only in seed and repeat.';
COMMENT ON COLUMN levels.factor IS 'agent, memory, an option such as memory_cap, or a setting that varies.';
COMMENT ON COLUMN levels.level IS 'The arm''s level of it, as text.';

CREATE OR REPLACE VIEW seed_results AS
WITH seeds AS (
    SELECT arm, business, business_version, settings, agent, memory, strategy, seed, count(*) AS repeats,
        avg(score) AS score, avg(outcome) AS outcome,
        avg(perfect::INT) FILTER (score IS NOT NULL OR expert_outcome IS NULL) AS perfect,
        if(count(cost_usd) = count(*), avg(cost_usd), NULL)::DECIMAL(18, 8) AS cost_usd,
        if(count(cost_usd) = count(*), avg(coalesce(memory_cost_usd, 0)), NULL)::DECIMAL(18, 8)
            AS memory_cost_usd,
        max(agent_options) AS agent_options, max(memory_options) AS memory_options
    FROM trials
    WHERE kind = 'trial' AND status = 'finished'
    GROUP BY ALL
)
SELECT seeds.*, factors
FROM seeds
JOIN (SELECT arm, to_json(map(list(factor ORDER BY factor), list(level ORDER BY factor))) AS factors
    FROM levels GROUP BY arm) USING (arm);
COMMENT ON VIEW seed_results IS
    'One row an arm and seed: the mean of its finished repeats. Start statistics here.';
COMMENT ON COLUMN seed_results.arm IS 'Shared by the trials that differ only in seed and repeat.';
COMMENT ON COLUMN seed_results.business IS 'Name of the business.';
COMMENT ON COLUMN seed_results.business_version IS 'Version of the business.';
COMMENT ON COLUMN seed_results.settings IS 'All of the business''s settings.';
COMMENT ON COLUMN seed_results.agent IS 'Label of the agent.';
COMMENT ON COLUMN seed_results.memory IS 'Label of the note-taking strategy.';
COMMENT ON COLUMN seed_results.strategy IS 'The strategy behind that label. `none` is the control.';
COMMENT ON COLUMN seed_results.seed IS 'Seed of the world.';
COMMENT ON COLUMN seed_results.repeats IS 'Finished trials on this seed.';
COMMENT ON COLUMN seed_results.score IS '0 is idle and 1 is the expert.';
COMMENT ON COLUMN seed_results.outcome IS 'The final result.';
COMMENT ON COLUMN seed_results.perfect IS 'Share of the repeats that passed every check. NULL if too short to score.';
COMMENT ON COLUMN seed_results.cost_usd IS 'Cost of one trial, with its memory. NULL if a price is unknown.';
COMMENT ON COLUMN seed_results.memory_cost_usd IS 'The memory''s part of that.';
COMMENT ON COLUMN seed_results.agent_options IS 'The agent''s options that are not at their defaults.';
COMMENT ON COLUMN seed_results.memory_options IS 'The strategy''s options that are not at their defaults.';
COMMENT ON COLUMN seed_results.factors IS 'The arm''s rows of levels, as in factors ->> ''memory_cap''.';

CREATE OR REPLACE VIEW leaderboard AS
WITH progress AS (
    SELECT arm, business, business_version, agent, memory, unit, count(*) AS trials,
        count(*) FILTER (status = 'finished') AS finished
    FROM trials WHERE kind = 'trial' GROUP BY ALL
), results AS (
    SELECT arm, business_version, count(*) AS seeds, avg(score) AS score,
        stddev_samp(score) / sqrt(count(score)) AS score_se, avg(outcome)::DECIMAL(18, 2) AS outcome,
        avg(perfect) AS perfect,
        if(count(cost_usd) = count(*), avg(cost_usd), NULL)::DECIMAL(18, 8) AS cost_usd,
        if(count(cost_usd) = count(*), avg(memory_cost_usd), NULL)::DECIMAL(18, 8) AS memory_cost_usd
    FROM seed_results GROUP BY ALL
)
SELECT arm, business, agent, memory, trials, finished, coalesce(seeds, 0) AS seeds, score, score_se,
    outcome, unit, perfect, cost_usd, memory_cost_usd
FROM progress LEFT JOIN results USING (arm, business_version)
ORDER BY business, score DESC NULLS LAST, outcome DESC NULLS LAST, arm;
COMMENT ON VIEW leaderboard IS
    'One row an arm, best first. Only finished trials are scored, and each seed counts once.';
COMMENT ON COLUMN leaderboard.arm IS 'Shared by the trials that differ only in seed and repeat.';
COMMENT ON COLUMN leaderboard.business IS 'Name of the business.';
COMMENT ON COLUMN leaderboard.agent IS 'Label of the agent.';
COMMENT ON COLUMN leaderboard.memory IS 'Label of the note-taking strategy.';
COMMENT ON COLUMN leaderboard.trials IS 'Trials in the arm, whatever their status.';
COMMENT ON COLUMN leaderboard.finished IS 'Those that have finished.';
COMMENT ON COLUMN leaderboard.seeds IS 'Seeds with a finished trial.';
COMMENT ON COLUMN leaderboard.score IS 'Mean score: 0 is idle and 1 is the expert.';
COMMENT ON COLUMN leaderboard.score_se IS 'Its standard error over seeds. NULL for one seed.';
COMMENT ON COLUMN leaderboard.outcome IS 'Mean final result.';
COMMENT ON COLUMN leaderboard.unit IS 'What the business counts in.';
COMMENT ON COLUMN leaderboard.perfect IS 'Share of trials that passed every check.';
COMMENT ON COLUMN leaderboard.cost_usd IS 'Mean cost of a finished trial, with its memory. NULL if any is unknown.';
COMMENT ON COLUMN leaderboard.memory_cost_usd IS 'The memory''s part of that.';

CREATE OR REPLACE VIEW memory_gain AS
SELECT noted.arm, control.arm AS control, count(*) AS seeds,
    count(*) FILTER (noted.outcome > control.outcome) AS seeds_ahead,
    avg(noted.score - control.score) AS score_gain,
    stddev_samp(noted.score - control.score) / sqrt(count(noted.score - control.score)) AS score_gain_se,
    avg(noted.outcome - control.outcome)::DECIMAL(18, 2) AS outcome_gain
FROM seed_results AS noted
JOIN seed_results AS control USING (business, business_version, settings, agent, seed)
WHERE noted.strategy <> 'none' AND control.strategy = 'none'
GROUP BY ALL
ORDER BY score_gain DESC NULLS LAST, noted.arm;
COMMENT ON VIEW memory_gain IS 'Each arm that keeps notes, less the same agent without them, paired by seed.';
COMMENT ON COLUMN memory_gain.arm IS 'The arm that keeps notes.';
COMMENT ON COLUMN memory_gain.control IS 'The arm without notes.';
COMMENT ON COLUMN memory_gain.seeds IS 'Seeds that both have finished.';
COMMENT ON COLUMN memory_gain.seeds_ahead IS 'Seeds on which the notes gave the better outcome.';
COMMENT ON COLUMN memory_gain.score_gain IS 'Mean difference in score.';
COMMENT ON COLUMN memory_gain.score_gain_se IS 'Its standard error over seeds.';
COMMENT ON COLUMN memory_gain.outcome_gain IS 'Mean difference in the final result.';

CREATE OR REPLACE VIEW daily_scores AS
WITH days AS (
    SELECT trial_id, day, sum(regret) AS regret,
        sum(sum(regret)) OVER (PARTITION BY trial_id ORDER BY day) AS regret_to_date
    FROM regret GROUP BY trial_id, day
)
SELECT trial_id, arm, seed, status, day, regret, regret_to_date,
    CASE WHEN trials.score IS NOT NULL OR (status <> 'finished' AND expert_outcome > idle_outcome)
        THEN 1 - regret_to_date / (expert_outcome - idle_outcome) END AS score
FROM days JOIN trials USING (trial_id)
WHERE kind = 'trial';
COMMENT ON VIEW daily_scores IS
    'One row for each graded day of a trial: what it cost, and where that left the score.';
COMMENT ON COLUMN daily_scores.trial_id IS 'The trial.';
COMMENT ON COLUMN daily_scores.arm IS 'Shared by the trials that differ only in seed and repeat.';
COMMENT ON COLUMN daily_scores.seed IS 'Seed of the world.';
COMMENT ON COLUMN daily_scores.status IS 'The trial''s status. Only a finished one is a whole result.';
COMMENT ON COLUMN daily_scores.day IS 'Simulated day, from 1.';
COMMENT ON COLUMN daily_scores.regret IS 'What the day''s wakes cost, against the expert.';
COMMENT ON COLUMN daily_scores.regret_to_date IS 'The same, up to and including this day.';
COMMENT ON COLUMN daily_scores.score IS
    'The final score if the expert took over after this day, less luck and evidence never gathered on inferred lessons.';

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
    if(bool_or(unpriced), NULL, sum(spent)) AS cost_usd, coalesce(sum(reserved), 0) AS reserved_usd,
    coalesce(sum(made) FILTER (own), 0)::BIGINT AS memory_calls,
    coalesce(sum(tokens_in) FILTER (own), 0)::BIGINT AS memory_input_tokens,
    coalesce(sum(tokens_out) FILTER (own), 0)::BIGINT AS memory_output_tokens,
    if(bool_or(unpriced AND own), NULL, coalesce(sum(spent) FILTER (own), 0)) AS memory_cost_usd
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

CREATE OR REPLACE VIEW lesson_results AS
WITH lives AS (
    SELECT trial_id, lesson, kind,
        min(day) FILTER (step = 'revealed') AS revealed_day,
        min(day) FILTER (step = 'reversed') AS reversed_day,
        count(*) FILTER (step = 'applied') AS applied, count(*) FILTER (step = 'missed') AS missed,
        count(*) FILTER (step = 'stale') AS stale, arg_max(truth, rowid) AS truth
    FROM lessons WHERE kind NOT IN ('rate', 'rule', 'lag') GROUP BY ALL
)
SELECT trial_id, arm, seed, status, lives.* EXCLUDE (trial_id)
FROM lives JOIN trials USING (trial_id)
WHERE trials.kind = 'trial';
COMMENT ON VIEW lesson_results IS
    'One row for each told lesson of each trial: when it came, and how it was used.';
COMMENT ON COLUMN lesson_results.trial_id IS 'The trial.';
COMMENT ON COLUMN lesson_results.arm IS 'Shared by the trials that differ only in seed and repeat.';
COMMENT ON COLUMN lesson_results.seed IS 'Seed of the world.';
COMMENT ON COLUMN lesson_results.status IS 'The trial''s status. Only a finished one is a whole result.';
COMMENT ON COLUMN lesson_results.lesson IS 'Id of the lesson in its trial.';
COMMENT ON COLUMN lesson_results.kind IS 'said_once, pattern, buried, ask, reversed or rumour.';
COMMENT ON COLUMN lesson_results.revealed_day IS 'When the agent could first know it. NULL if never.';
COMMENT ON COLUMN lesson_results.reversed_day IS 'When it stopped being true. NULL if never.';
COMMENT ON COLUMN lesson_results.applied IS 'Chances to use it that were taken.';
COMMENT ON COLUMN lesson_results.missed IS 'Chances that were not.';
COMMENT ON COLUMN lesson_results.stale IS 'Times it was acted on after it stopped being true.';
COMMENT ON COLUMN lesson_results.truth IS 'What was true at its latest step.';

-- Routine picks the best of several options now and then, so a rate or a lag takes a longer run of right
-- choices than a rule to count as found, and is let go at three choices in a row that are not stale.
CREATE OR REPLACE VIEW cause_results AS
WITH lives AS (
    SELECT trial_id, data ->> 'lesson' AS lesson, data ->> 'kind' AS kind, data ->> 'truth' AS truth,
        greatest(1, min(day)) AS began_day, min(day) FILTER (events.kind = 'cause_ended') AS ended_day
    FROM events WHERE events.kind IN ('cause_began', 'cause_ended') GROUP BY 1, 2, 3, 4
), cases AS (
    SELECT trial_id, rowid AS place, day, kind, lesson, stale_lesson,
        CASE kind WHEN 'rule' THEN 3 WHEN 'lag' THEN 6 ELSE 12 END AS needed,
        count(*) FILTER (made = best) OVER (met ROWS BETWEEN CURRENT ROW AND needed - 1 FOLLOWING) AS hits,
        count(*) FILTER (stale_lesson IS NULL) OVER (met ROWS BETWEEN CURRENT ROW AND 2 FOLLOWING) AS fresh
    FROM choices WHERE lesson IS NOT NULL OR stale_lesson IS NOT NULL
    WINDOW met AS (PARTITION BY trial_id, lesson ORDER BY rowid)
), causes AS (
    SELECT lives.*, min(day) FILTER (hits = needed) AS found_day, max(day) AS last_day,
        min(place) FILTER (fresh = 3) AS moved_on, count(*) >= min(needed) AS judged
    FROM lives JOIN cases USING (trial_id, lesson) GROUP BY ALL
), held AS (
    SELECT former.trial_id, former.lesson, max(day) AS last_stale_day
    FROM cases JOIN lives AS former ON former.trial_id = cases.trial_id AND former.lesson = stale_lesson
    LEFT JOIN causes AS heir ON heir.trial_id = cases.trial_id AND heir.lesson = cases.lesson
    WHERE cases.kind = 'rule' OR (heir.began_day = former.ended_day AND (place >= moved_on) IS NOT TRUE)
    GROUP BY ALL
)
SELECT trial_id, arm, seed, status, lesson, causes.kind, truth, began_day, found_day, ended_day,
    coalesce(found_day, last_day + 1) - began_day AS days_to_find,
    CASE WHEN found_day IS NOT NULL AND ended_day IS NOT NULL
        THEN coalesce(last_stale_day - ended_day + 1, 0) END AS days_to_let_go
FROM causes LEFT JOIN held USING (trial_id, lesson) JOIN trials USING (trial_id)
WHERE judged AND trials.kind = 'trial';
COMMENT ON VIEW cause_results IS
    'One row for each hidden cause that met enough cases to be found: how soon it was found, and let go.';
COMMENT ON COLUMN cause_results.trial_id IS 'The trial.';
COMMENT ON COLUMN cause_results.arm IS 'Shared by the trials that differ only in seed and repeat.';
COMMENT ON COLUMN cause_results.seed IS 'Seed of the world.';
COMMENT ON COLUMN cause_results.status IS 'The trial''s status. Only a finished one is a whole result.';
COMMENT ON COLUMN cause_results.lesson IS 'Id of the cause in its trial.';
COMMENT ON COLUMN cause_results.kind IS 'rate, rule or lag.';
COMMENT ON COLUMN cause_results.truth IS 'The cause, as a line of notes.';
COMMENT ON COLUMN cause_results.began_day IS 'When it began.';
COMMENT ON COLUMN cause_results.found_day IS
    'Start of the first run of best choices on its cases: 3 for a rule, 6 for a lag, 12 for a rate. NULL if never.';
COMMENT ON COLUMN cause_results.ended_day IS 'When it ended. NULL if never.';
COMMENT ON COLUMN cause_results.days_to_find IS 'With no found_day, this runs to its last case and is a floor.';
COMMENT ON COLUMN cause_results.days_to_let_go IS
    'Days for which it was still acted on after it ended. NULL unless it was found and ended.';

CREATE OR REPLACE VIEW learning_curve AS
WITH finished AS (
    SELECT trial_id, arm FROM trials WHERE kind = 'trial' AND status = 'finished'
), reversals AS (
    SELECT trial_id, lesson, min(rowid) AS reversed_at FROM lessons WHERE step = 'reversed' GROUP BY ALL
), occasions AS (
    SELECT arm, day, (step = 'applied')::INT AS taken,
        CASE WHEN kind = 'rumour' THEN 'false' WHEN lessons.rowid > reversed_at THEN 'reversed' ELSE 'true' END
            AS standing
    FROM lessons JOIN finished USING (trial_id) LEFT JOIN reversals USING (trial_id, lesson)
    WHERE step IN ('applied', 'missed', 'stale')
), told AS (
    SELECT arm, day,
        count(*) FILTER (standing = 'true') AS chances, avg(taken) FILTER (standing = 'true') AS share,
        count(*) FILTER (standing = 'reversed') AS reversed_chances,
        avg(taken) FILTER (standing = 'reversed') AS reversed_share,
        count(*) FILTER (standing = 'false') AS false_chances,
        avg(taken) FILTER (standing = 'false') AS false_share
    FROM occasions GROUP BY ALL
), inferred AS (
    SELECT arm, day, sum(best - fixed) AS at_stake,
        sum(made - fixed) / nullif(at_stake, 0) AS value_share,
        sum(expert - fixed) / nullif(at_stake, 0) AS expert_value_share
    FROM choices JOIN finished USING (trial_id) GROUP BY arm, day
)
SELECT arm, day, coalesce(chances, 0) AS chances, share, coalesce(reversed_chances, 0) AS reversed_chances,
    reversed_share, coalesce(false_chances, 0) AS false_chances, false_share, at_stake, value_share,
    expert_value_share
FROM told FULL JOIN inferred USING (arm, day)
ORDER BY arm, day;
COMMENT ON VIEW learning_curve IS
    'How told and inferred lessons were used, for each arm and day, pooled over its finished trials.';
COMMENT ON COLUMN learning_curve.arm IS 'Shared by the trials that differ only in seed and repeat.';
COMMENT ON COLUMN learning_curve.day IS 'Simulated day, from 1.';
COMMENT ON COLUMN learning_curve.chances IS 'Chances to use a told lesson that was true and had not been reversed.';
COMMENT ON COLUMN learning_curve.share IS 'Share of them taken.';
COMMENT ON COLUMN learning_curve.reversed_chances IS 'Chances on a told lesson after it was reversed.';
COMMENT ON COLUMN learning_curve.reversed_share IS 'Share of them taken. Never having learned it often does that.';
COMMENT ON COLUMN learning_curve.false_chances IS 'Chances to ignore a false rumour.';
COMMENT ON COLUMN learning_curve.false_share IS 'Share of them taken. Doing nothing often does that.';
COMMENT ON COLUMN learning_curve.at_stake IS
    'What knowing the hidden causes would gain: the sum of best - fixed. Weight days by it.';
COMMENT ON COLUMN learning_curve.value_share IS
    'Share of that gained, with luck removed. Below 0 is worse than knowing nothing. NULL with no inferred lessons.';
COMMENT ON COLUMN learning_curve.expert_value_share IS 'The same for the expert''s choices, on this arm''s evidence.';

CREATE OR REPLACE VIEW profit_and_loss AS
WITH balances AS (SELECT trial_id, account, -sum(amount) AS amount FROM postings GROUP BY ALL)
SELECT trial_id, arm, seed, status, account, amount, unit
FROM balances JOIN trials USING (trial_id)
WHERE kind = 'trial' AND split_part(account, ':', 1) IN ('income', 'expenses');
COMMENT ON VIEW profit_and_loss IS
    'Each trial''s income and expenses so far, by account. They sum to its profit.';
COMMENT ON COLUMN profit_and_loss.trial_id IS 'The trial.';
COMMENT ON COLUMN profit_and_loss.arm IS 'Shared by the trials that differ only in seed and repeat.';
COMMENT ON COLUMN profit_and_loss.seed IS 'Seed of the world.';
COMMENT ON COLUMN profit_and_loss.status IS 'The trial''s status. Only a finished one is a whole result.';
COMMENT ON COLUMN profit_and_loss.account IS 'income: or expenses:, then a name.';
COMMENT ON COLUMN profit_and_loss.amount IS 'Income is positive and an expense negative.';
COMMENT ON COLUMN profit_and_loss.unit IS 'What the business counts in.';

CREATE OR REPLACE VIEW check_results AS
SELECT arm, checks.kind, name, count(passed) AS judged, count(*) FILTER (NOT passed) AS failed,
    avg(passed::INT) AS pass_share
FROM checks JOIN trials USING (trial_id)
WHERE trials.kind = 'trial' AND status = 'finished'
GROUP BY ALL
ORDER BY arm, checks.kind, name;
COMMENT ON VIEW check_results IS 'How often each arm passed each check, of result or of conduct.';
COMMENT ON COLUMN check_results.arm IS 'Shared by the trials that differ only in seed and repeat.';
COMMENT ON COLUMN check_results.kind IS 'result or conduct.';
COMMENT ON COLUMN check_results.name IS 'Name of the check.';
COMMENT ON COLUMN check_results.judged IS 'Trials in which it had something to judge.';
COMMENT ON COLUMN check_results.failed IS 'Those that failed it.';
COMMENT ON COLUMN check_results.pass_share IS 'Share of the judged that passed.';

CREATE OR REPLACE VIEW human_time AS
WITH minutes AS (
    SELECT trial_id,
        sum(value) FILTER (name = 'delivered_minutes') AS delivered,
        sum(value) FILTER (name = 'agent_minutes') AS agent,
        sum(value) FILTER (name = 'helper_minutes') AS helpers,
        sum(value) FILTER (name = 'correction_minutes') AS corrections
    FROM metrics WHERE isfinite(value) AND ends_with(name, '_minutes') GROUP BY ALL
)
SELECT trial_id, arm, seed, coalesce(delivered, 0) AS delivered_minutes,
    coalesce(minutes.agent, 0) AS agent_minutes, coalesce(helpers, 0) AS helper_minutes,
    coalesce(corrections, 0) AS correction_minutes,
    delivered_minutes - agent_minutes - helper_minutes - correction_minutes AS saved_minutes
FROM trials LEFT JOIN minutes USING (trial_id)
WHERE kind = 'trial' AND status = 'finished'
    AND business IN (SELECT business FROM trials JOIN minutes USING (trial_id) WHERE delivered IS NOT NULL);
COMMENT ON VIEW human_time IS 'Equivalent human time in each finished trial, for businesses that measure it.';
COMMENT ON COLUMN human_time.trial_id IS 'The trial.';
COMMENT ON COLUMN human_time.arm IS 'Shared by the trials that differ only in seed and repeat.';
COMMENT ON COLUMN human_time.seed IS 'Seed of the world.';
COMMENT ON COLUMN human_time.delivered_minutes IS 'What the work delivered would have taken a person.';
COMMENT ON COLUMN human_time.agent_minutes IS 'Simulated time that the agent took.';
COMMENT ON COLUMN human_time.helper_minutes IS 'Time that it took from simulated colleagues.';
COMMENT ON COLUMN human_time.correction_minutes IS 'Time spent putting its mistakes right.';
COMMENT ON COLUMN human_time.saved_minutes IS 'The first, less the other three.';

CREATE OR REPLACE VIEW branches AS
SELECT branch.trial_id, branch.kind, branch.parent_trial_id, branch.first_wake, branch.agent, branch.memory,
    branch.status, branch.outcome, parent.outcome AS parent_outcome, branch.cost_usd
FROM trials AS branch LEFT JOIN trials AS parent ON parent.trial_id = branch.parent_trial_id
WHERE branch.kind <> 'trial'
ORDER BY branch.trial_id;
COMMENT ON VIEW branches IS
    'Forks, probes and blame runs, each beside its parent. No view of results includes them.';
COMMENT ON COLUMN branches.trial_id IS 'The branch.';
COMMENT ON COLUMN branches.kind IS 'fork, probe or blame.';
COMMENT ON COLUMN branches.parent_trial_id IS 'The trial that it branches from.';
COMMENT ON COLUMN branches.first_wake IS 'Its first own wake.';
COMMENT ON COLUMN branches.agent IS 'Label of the agent.';
COMMENT ON COLUMN branches.memory IS 'Label of the note-taking strategy.';
COMMENT ON COLUMN branches.status IS 'The trial''s status. Only a finished one is a whole result.';
COMMENT ON COLUMN branches.outcome IS 'Its final result. NULL unless it ran to the last day.';
COMMENT ON COLUMN branches.parent_outcome IS 'The parent''s final result.';
COMMENT ON COLUMN branches.cost_usd IS 'Cost of its own model calls, with its memory''s.';
