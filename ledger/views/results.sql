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
        CASE WHEN count(cost_usd) = count(*) THEN avg(cost_usd) END::DECIMAL(18, 8) AS cost_usd,
        CASE WHEN count(cost_usd) = count(*) THEN avg(coalesce(memory_cost_usd, 0)) END::DECIMAL(18, 8)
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
        CASE WHEN count(cost_usd) = count(*) THEN avg(cost_usd) END::DECIMAL(18, 8) AS cost_usd,
        CASE WHEN count(cost_usd) = count(*) THEN avg(memory_cost_usd) END::DECIMAL(18, 8) AS memory_cost_usd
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
