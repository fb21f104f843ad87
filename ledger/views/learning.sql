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
