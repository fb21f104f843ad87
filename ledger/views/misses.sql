-- The rules are those of reports/measures/traces.py, for a client that has no Daybook.
-- Every step is grouped by trial_id, so that a filter on it reaches the notes before they are searched.
CREATE OR REPLACE VIEW misses AS
WITH steps AS NOT MATERIALIZED (
    SELECT trial_id, lessons.rowid AS place, lesson, lessons.kind, truth, step, lessons.day,
        lower(names::VARCHAR)::JSON::VARCHAR[] AS names, wakes.wake,
        -- Release 0.1.0 recorded news between two wakes under the earlier one.
        least(wakes.wake + (wakes.day < lessons.day)::INT, wakes_done) AS told
    FROM lessons JOIN trials USING (trial_id) JOIN wakes USING (trial_id)
    WHERE wakes.wake = least(lessons.wake, wakes_done) AND lessons.kind NOT IN ('rate', 'rule', 'lag')
), lives AS NOT MATERIALIZED (
    SELECT trial_id, lesson, arg_min(names, place) AS names, min(wake) AS first_wake,
        max(wake) FILTER (step IN ('missed', 'stale')) AS last_miss,
        min(told) FILTER (step = 'revealed') AS revealed, min(told) FILTER (step = 'reversed') AS reversed
    FROM steps GROUP BY trial_id, lesson HAVING last_miss IS NOT NULL
), texts AS NOT MATERIALIZED (
    SELECT trial_id, wake, true AS at_waking, lower(notes_shown) AS text FROM wakes
    UNION ALL SELECT trial_id, wake, false, lower(text) FROM notes
), raw AS NOT MATERIALIZED (
    SELECT trial_id, true AS is_raw FROM notes JOIN trials USING (trial_id)
    WHERE wake = wakes_done AND regexp_matches(text, '\n> \w+ \{')
), tellings AS (
    -- Raw history has the names in every day's routine, so there it is the lines that told the lesson.
    SELECT trial_id, lesson,
        list(CASE WHEN len(sentences) > 0 THEN sentences ELSE lines END) FILTER (len(lines) > 0) AS tellings
    FROM (
        SELECT lives.trial_id, lesson, list_filter(
            string_split(lower(notes.text), chr(10)),
            lambda line: len(list_filter(names, lambda name: contains(line, name))) > 0
                AND NOT contains(lower(coalesce(earlier.text, '')), line)
        ) AS lines, list_filter(lines, lambda line: NOT regexp_matches(line, ' \| |> \w+ \{')) AS sentences
        FROM lives JOIN raw USING (trial_id)
        JOIN notes ON notes.trial_id = lives.trial_id AND notes.wake IN (revealed, reversed)
        LEFT JOIN notes AS earlier ON earlier.trial_id = lives.trial_id AND earlier.wake = notes.wake - 1
    ) GROUP BY trial_id, lesson
), sightings AS (
    SELECT trial_id, lesson, wake, at_waking, first_wake,
        CASE
            WHEN is_raw THEN len(list_filter(
                tellings, lambda lines: len(list_filter(lines, lambda line: NOT contains(text, line))) = 0
            )) > 0
            -- Each name as whole words, with or without a plain ending.
            WHEN contains(text, names[1]) THEN len(names) = len(list_filter(
                list_transform(names, lambda name: string_split(text, name)),
                lambda parts: len(list_filter(
                    range(1, len(parts)),
                    lambda i: NOT regexp_matches(right(parts[i], 1), '[\pL\pN_]')
                        AND regexp_matches(left(parts[i + 1], 4), '^(s|es|d|ed|ing)?($|[^\pL\pN_])')
                )) > 0
            ))
        END AS mentioned,
        CASE WHEN wake >= reversed - 1 THEN list_filter(
            string_split(text, chr(10)),
            lambda line: len(list_filter(names, lambda name: contains(line, name))) > 0
        ) END AS about
    FROM texts JOIN lives USING (trial_id) LEFT JOIN raw USING (trial_id)
    LEFT JOIN tellings USING (trial_id, lesson)
    WHERE wake BETWEEN first_wake - 1 AND last_miss AND text <> ''
), histories AS (
    SELECT trial_id, lesson,
        list(wake) FILTER (mentioned AND at_waking AND wake >= first_wake) AS shown_at,
        list(wake) FILTER (mentioned AND NOT at_waking) AS kept_at, min(first_wake) AS first_wake,
        list({'wake': wake + (NOT at_waking)::INT, 'lines': about}) FILTER (len(about) > 0) AS abouts
    FROM sightings GROUP BY trial_id, lesson
), missed AS (
    SELECT trial_id, lesson, kind, truth, step, day, wake,
        min(day) FILTER (step = 'revealed') OVER earlier AS revealed_day,
        max(told) FILTER (step = 'reversed') OVER earlier AS changed,
        coalesce(changed, max(told) FILTER (step = 'revealed') OVER earlier) AS source
    FROM steps
    WINDOW earlier AS (PARTITION BY trial_id, lesson ORDER BY place)
    QUALIFY step IN ('missed', 'stale')
), weighed AS (
    SELECT missed.*, list_contains(shown_at, wake) AS shown, list_contains(kept_at, wake - 1) AS stored,
        list_max(list_filter(shown_at, lambda w: w < wake)) AS last_shown,
        list_max(list_filter(kept_at, lambda w: w >= first_wake AND w < wake)) AS last_kept,
        list_has_all(
            flatten(list_transform(list_filter(abouts, lambda a: a.wake = changed), lambda a: a.lines)),
            flatten(list_transform(list_filter(abouts, lambda a: a.wake = missed.wake), lambda a: a.lines))
        ) AS unchanged,
        CASE
            WHEN changed IS NOT NULL AND (shown OR stored) AND unchanged THEN 'not_updated'
            WHEN shown THEN 'shown'
            WHEN stored THEN CASE WHEN last_shown IS NULL THEN 'stored' ELSE 'out_of_view' END
            WHEN coalesce(last_kept, last_shown) IS NOT NULL THEN 'deleted'
            WHEN source < wake THEN 'omitted'
            ELSE 'not_seen'
        END AS how,
        CASE how WHEN 'not_updated' THEN changed WHEN 'out_of_view' THEN last_shown
            WHEN 'deleted' THEN coalesce(last_kept + 1, last_shown) WHEN 'omitted' THEN source END AS fault_wake
    FROM missed LEFT JOIN histories USING (trial_id, lesson)
)
SELECT weighed.trial_id, arm, seed, status, lesson, weighed.kind, truth, step, weighed.day, weighed.wake,
    revealed_day,
    CASE WHEN how IN ('shown', 'stored') THEN 'ignored' WHEN how IN ('deleted', 'out_of_view') THEN 'lost'
        ELSE 'never_written' END AS cause,
    how, wakes.day AS fault_day, fault_wake
FROM weighed JOIN trials USING (trial_id)
LEFT JOIN wakes ON wakes.trial_id = weighed.trial_id AND wakes.wake = fault_wake
WHERE trials.kind = 'trial';
COMMENT ON VIEW misses IS
    'One row for each missed chance on a told lesson, and why. It searches the notes, so filter on trial_id in a large ledger.';
COMMENT ON COLUMN misses.trial_id IS 'The trial.';
COMMENT ON COLUMN misses.arm IS 'Shared by the trials that differ only in seed and repeat.';
COMMENT ON COLUMN misses.seed IS 'Seed of the world.';
COMMENT ON COLUMN misses.status IS 'The trial''s status. Only a finished one is a whole result.';
COMMENT ON COLUMN misses.lesson IS 'Id of the lesson in its trial.';
COMMENT ON COLUMN misses.kind IS 'said_once, pattern, buried, ask, reversed or rumour.';
COMMENT ON COLUMN misses.truth IS 'What was true at the time.';
COMMENT ON COLUMN misses.step IS 'missed, or stale if the lesson had been reversed.';
COMMENT ON COLUMN misses.day IS 'The day of the miss.';
COMMENT ON COLUMN misses.wake IS 'The wake that could have taken the chance.';
COMMENT ON COLUMN misses.revealed_day IS 'When the agent could first know the lesson. NULL if not yet.';
COMMENT ON COLUMN misses.cause IS 'never_written, lost or ignored, judged by the lesson''s key names in the notes.';
COMMENT ON COLUMN misses.how IS 'not_seen, omitted or not_updated; deleted or out_of_view; shown or stored.';
COMMENT ON COLUMN misses.fault_day IS 'The day of fault_wake.';
COMMENT ON COLUMN misses.fault_wake IS 'The wake that omitted or dropped the note. NULL if none did.';
