"""What is read from the ledgers. DuckDB does the summing, so that no large table reaches Python."""

import polars as pl

from ledger import views
from ledger.conditions import PERFECT
from ledger.connection import Connection, frugally

# The first lets a join on a few thousand trials or rows skip the blocks that hold none of them.
# The second has DuckDB use its blocks again, and not ask the system for fresh memory each time.
_SETTINGS = "SET dynamic_or_filter_threshold = 2000; SET block_allocator_memory = '96MB'"

COSTLY_WAKES_KEPT = 20
"""For each arm, with what the expert would have done."""

INFERRED_KINDS = ("rate", "rule", "lag")

# The view's own query, with the tables' names standing for the traced trials' rows alone.
_CAUSES = f"""
WITH events AS MATERIALIZED (
    SELECT trial_id, day, kind, data::VARCHAR AS data FROM {{run}}.events {{traced}} WHERE kind LIKE 'cause%'
), choices AS (SELECT c.rowid, c.* FROM {{run}}.choices c {{traced}}), trials AS (FROM {{run}}.trials)
SELECT trial, causes.* EXCLUDE (trial_id, arm, seed, status)
FROM ({views.query("cause_results")}) causes {{keyed}}
"""

_TRIALS = """
SELECT trial, {n} AS run, trial_id, parent_trial_id, kind, arm, business, business_version, seed, repeat,
    agent, agent_kind, memory, strategy, settings::VARCHAR AS settings, status, cause, days, days_done,
    first_wake, wakes_done, last_wake, unit, outcome::DOUBLE AS outcome,
    idle_outcome::DOUBLE AS idle_outcome, expert_outcome::DOUBLE AS expert_outcome, score,
    {perfect} AS perfect,
    cost_usd::DOUBLE AS cost_usd, memory_cost_usd::DOUBLE AS memory_cost_usd, factors::VARCHAR AS factors,
    confined, last_progress, daybook_version, business_identity, agent_identity, memory_identity
FROM {run}.trials {keyed}
LEFT JOIN (
    SELECT trial_id, epoch(max(closed_at)) AS last_progress FROM {run}.wakes
    SEMI JOIN (FROM {run}.trials WHERE status <> 'finished') USING (trial_id) GROUP BY ALL
) USING (trial_id)
LEFT JOIN (
    -- A trial of format 1 has no identity, so all that was recorded of its agent and strategy must agree.
    SELECT DISTINCT ON (trial_id) trial_id, nullif(spec ->> '$.identity.business', '') AS business_identity,
        coalesce(nullif(spec ->> '$.identity.agent', ''), md5((spec ->> 'agent') || (spec ->> 'limits')))
            AS agent_identity,
        coalesce(nullif(spec ->> '$.identity.memory', ''), md5(spec ->> 'memory')) AS memory_identity
    FROM {run}.specs
) USING (trial_id)
"""

NOTES_SIZE = """
SELECT trial, sum(list_sum(json_extract(files, '$.*')::BIGINT[]))::BIGINT AS characters
FROM {run}.notes {keyed} GROUP BY ALL
"""

# In the order that `summarise` needs them. The notes come first, since Python works longest on those, and
# the large answers before DuckDB has come to hold much.
FRAMES = {
    "steps": f"""
        SELECT trial, wake, day, lesson, kind, truth, names::VARCHAR[] AS names, step
        FROM {{run}}.lessons l {{traced}} WHERE kind NOT IN {INFERRED_KINDS} ORDER BY trial, l.rowid
    """,
    "notes": """
        SELECT trial, wake, day, coalesce(text, '') AS text, notes_shown AS shown
        FROM (SELECT trial, trial_id, wake, day, notes_shown FROM {run}.wakes {traced})
        LEFT JOIN (SELECT trial_id, wake, text FROM {run}.notes {traced}) USING (trial_id, wake)
    """,
    # Materialized, or DuckDB would parse the JSON of other trials' events too.
    "planted": """
        WITH planted AS MATERIALIZED (
            SELECT trial, day, data::VARCHAR AS data FROM {run}.events {traced} WHERE kind = 'planted'
        )
        SELECT trial, data ->> 'what' AS what, data ->> 'text' AS text, min(day) AS day
        FROM planted GROUP BY ALL
    """,
    "definitions": """
        SELECT {n} AS run, definition::VARCHAR AS definition, trials_finished
        FROM {run}.studies ORDER BY defined_at, rowid
    """,
    "changes": "SELECT trial, part, was, became, wakes_done FROM {run}.changes {keyed} ORDER BY changed_at",
    "metrics": """
        WITH names AS MATERIALIZED (  -- Millions of groups are found faster by number than by name.
            SELECT name, row_number() OVER ()::INT AS number FROM (SELECT DISTINCT name FROM {run}.metrics)
        )
        SELECT trial, week, name, total, readings FROM names JOIN (
            SELECT trial, ((day + 6) // 7)::INT AS week, number, sum(value) AS total,
                count(*)::INT AS readings
            FROM {run}.metrics {keyed} JOIN names USING (name) WHERE isfinite(value) GROUP BY ALL
        ) USING (number)
    """,
    "checks": """
        SELECT trial, name, kind, passed, if(passed, NULL, detail) AS detail FROM {run}.checks {keyed}
    """,
    "regret": """
        SELECT trial, day, sum(regret)::DOUBLE AS regret, count(*)::INT AS wakes
        FROM {run}.regret {keyed} GROUP BY ALL
    """,
    "chances": """
        WITH reversals AS (
            SELECT trial_id, lesson, min(rowid) AS reversal
            FROM {run}.lessons WHERE step = 'reversed' GROUP BY ALL
        ), sorted AS (
            SELECT trial, day, step = 'applied' AS taken, kind = 'rumour' AS untrue,
                NOT untrue AND (step = 'stale' OR l.rowid > reversal) IS TRUE AS undone,
                NOT (untrue OR undone) AS holds
            FROM {run}.lessons l LEFT JOIN reversals USING (trial_id, lesson) {keyed}
            WHERE step IN ('applied', 'missed', 'stale')
        )
        SELECT trial, day, count_if(holds)::INT AS chances, count_if(holds AND taken)::INT AS applied,
            count_if(undone)::INT AS retests, count_if(undone AND taken)::INT AS relearned,
            count_if(untrue)::INT AS rumours, count_if(untrue AND taken)::INT AS resisted
        FROM sorted GROUP BY ALL
    """,
    # Floats sum faster than decimals, and rounding makes them exact again.
    "choices": """
        SELECT trial, day, round(sum(made - fixed), 2) AS gained, round(sum(best - fixed), 2) AS possible,
            round(sum(expert - fixed), 2) AS expert_gained, sum((best - fixed) * (best - fixed)) AS squares
        FROM (SELECT trial_id, day, COLUMNS('^(made|fixed|best|expert)$')::DOUBLE AS "\\0" FROM {run}.choices)
        {keyed} GROUP BY ALL
    """,
    "chances_by_kind": """
        SELECT trial, kind, count(*) AS chances, count_if(step = 'applied')::BIGINT AS applied
        FROM {run}.lessons {keyed} WHERE step IN ('applied', 'missed', 'stale') GROUP BY ALL
    """,
    "choices_by_kind": """
        SELECT trial, kind, gained, possible, wasted FROM (
            SELECT trial_id, kind, (sum(made) - sum(fixed))::DOUBLE AS gained,
                (sum(best) - sum(fixed))::DOUBLE AS possible, sum(wasted)::DOUBLE AS wasted
            FROM {run}.choices GROUP BY ALL
        ) {keyed}
    """,
    "causes": _CAUSES,
    "costly_wakes": f"""
        WITH worst AS (
            SELECT unnest(max_by((trial, r.rowid), (regret, -trial, -wake), {COSTLY_WAKES_KEPT})) AS pick
            FROM {{run}}.regret r {{keyed}} JOIN {{run}}.trials USING (trial_id)
            WHERE regret > 0 GROUP BY arm, kind
        ), costly AS MATERIALIZED (
            SELECT pick[1] AS trial, r.* FROM {{run}}.regret r JOIN worst ON r.rowid = pick[2]
        ), made AS (
            SELECT trial_id, wake, to_json(list(struct_pack(tool, args) ORDER BY seq)) AS calls
            FROM {{run}}.actions
            WHERE ok AND handled_by = 'business'
                AND rowid IN (SELECT a.rowid FROM {{run}}.actions a SEMI JOIN costly USING (trial_id, wake))
            GROUP BY ALL
        )
        SELECT trial, wake, day, regret::DOUBLE AS regret, expert_actions::VARCHAR AS expert_actions,
            coalesce(calls::VARCHAR, '[]') AS agent_actions
        FROM costly LEFT JOIN made USING (trial_id, wake)
    """,
    "calls": """
        SELECT * EXCLUDE trial_id FROM (
            SELECT trial_id, spender, model AS served_model, count(*) AS calls, count(error) AS errors,
                coalesce(count_if(prompt_cut), 0)::BIGINT AS prompt_cut,
                count_if(unpriced)::BIGINT AS unpriced,
                -- A local embedding model has no tokens to count, and costs nothing.
                count_if(error IS NULL AND input_tokens IS NULL AND cost_usd IS DISTINCT FROM 0)::BIGINT
                    AS uncounted,
                sum(COLUMNS('.*_tokens'))::BIGINT AS "\\0", sum(COLUMNS('.*_usd'))::DOUBLE AS "\\0"
            FROM {run}.requests GROUP BY ALL
        ) {keyed}
    """,
    "actions": """
        WITH refusals AS (
            SELECT trial_id, count(*) AS refused, count(*) FILTER (handled_by = 'notes') AS notes_refused
            FROM {run}.actions WHERE NOT ok GROUP BY ALL
        ), skills AS (
            SELECT trial_id, count(*) AS skills_opened, count(DISTINCT wake) AS wakes_with_skill
            FROM {run}.actions WHERE tool = 'open_skill' AND ok GROUP BY ALL
        )
        SELECT trial, actions, recovered, coalesce(COLUMNS('refused|skill'), 0)
        FROM (
            SELECT trial_id, count(*) AS actions, count(as_sent) AS recovered FROM {run}.actions GROUP BY ALL
        ) {keyed}
        LEFT JOIN refusals USING (trial_id) LEFT JOIN skills USING (trial_id)
    """,
    "blanks": """
        SELECT trial, count(*) AS blanks FROM {run}.memory_calls {keyed}
        WHERE service = 'model' AND finish_reason IS NOT NULL AND coalesce(trim(text), '') = '' GROUP BY ALL
    """,
    "endings": "SELECT trial, ended_by, count(*) AS wakes FROM {run}.wakes {keyed} GROUP BY ALL",
    "prompts": """
        SELECT trial, brief.text AS brief, tools.text AS tools
        FROM {run}.wakes {traced}
        JOIN {run}.texts brief ON brief.text_id = brief_id JOIN {run}.texts tools ON tools.text_id = tools_id
        WHERE wake = 1 QUALIFY row_number() OVER (PARTITION BY arm ORDER BY seed, trial) <= 5
    """,
}


class Source:
    """Runs each query on every attached ledger, and gives each trial one number across them all."""

    def __init__(self, connection: Connection, runs: int) -> None:
        connection.execute(_SETTINGS)
        self._connection, self._runs = connection, range(1, runs + 1)

    def trials(self) -> pl.DataFrame:
        """Call this first: the other queries join on its numbers."""
        keys = "SELECT {n} AS run, trial_id, arm, seed FROM {run}.trials"
        every = " UNION ALL ".join(self._on(keys, run) for run in self._runs)
        self._connection.execute(
            "CREATE TEMP TABLE numbered AS "
            f"SELECT row_number() OVER (ORDER BY run, trial_id)::INT AS trial, * FROM ({every})"
        )
        return self.frame(_TRIALS).sort("trial")

    def keep_only(self, trials: list[int]) -> None:
        self._connection.execute(
            "DELETE FROM numbered WHERE trial NOT IN (SELECT unnest(?::INT[]))", [trials]
        )

    def mark_traced(self, trials: list[int]) -> None:
        self._connection.execute(
            "CREATE TEMP TABLE traced AS FROM numbered WHERE trial IN (SELECT unnest(?::INT[]))", [trials]
        )

    def frame(self, query: str) -> pl.DataFrame:
        return pl.concat(self._answer(self._on(query, run)) for run in self._runs)

    def _answer(self, query: str) -> pl.DataFrame:
        return frugally(self._connection, lambda: pl.DataFrame(self._connection.sql(query)))

    @staticmethod
    def _on(query: str, run: int) -> str:
        return query.format(
            n=run,
            perfect=PERFECT,
            run=f"run{run}",
            keyed=f"JOIN (SELECT trial_id, trial FROM numbered WHERE run = {run}) USING (trial_id)",
            traced=f"JOIN (SELECT trial_id, trial, arm, seed FROM traced WHERE run = {run}) USING (trial_id)",
        )
