/* The jury's decisions in the ledger, against the tables that were written with them. As in agreement.c, each rule is
 * a query for its own violations. */
#include "grader/audit/internal.h"

/* Most rules compare the rows that are stored with those that the ledger tells. This gives `sentence` for each row that
 * only one of the two has. SQLite would take quadratic time for the same as a full join. */
#define DIFFERENCES(sentence, stored, told)                                                                            \
    "WITH kept AS (" stored "), told AS (" told ") SELECT DISTINCT " sentence " FROM"                                  \
    " (SELECT * FROM (SELECT * FROM kept EXCEPT SELECT * FROM told)"                                                   \
    " UNION ALL SELECT * FROM (SELECT * FROM told EXCEPT SELECT * FROM kept))"

static const char *const WORKING_TABLES[] = {
    /* The lines that these rules are about */
    "CREATE TEMP TABLE said AS SELECT seq, event, run_id, name, line FROM lines JOIN ledger USING (seq)"
    "  WHERE event NOT IN ('submitted', 'attempt', 'abandoned', 'rejected', 'problem', 'applied')",

    /* Of each staging, the last line that changed its state */
    "CREATE TEMP TABLE told_stagings AS SELECT line->>'rejudge_id' id, event, name, line->>'contest' contest,"
    "  max(seq) FROM said WHERE event IN ('rejudge_opened', 'rejudge_applied', 'rejudge_discarded',"
    "  'rejudge_removed') GROUP BY 1",

    /* The stagings whose last slices are still to be made */
    "CREATE TEMP TABLE ending AS SELECT CAST(argument AS INTEGER) id FROM sliced_changes"
    "  WHERE kind IN ('apply', 'discard')",

    /* The runs that were staged, and not rejudged since */
    "CREATE TEMP TABLE told_staged AS SELECT * FROM (SELECT run_id, event, line->>'rejudge_id' staging,"
    "  line->>'version' version, max(seq) FROM said WHERE event IN ('staged', 'rejudged') GROUP BY run_id)"
    "  WHERE event = 'staged'",

    /* Each run's last staged result */
    "CREATE TEMP TABLE told_results (run_id INTEGER PRIMARY KEY, verdict, score, seq);"
    "INSERT INTO told_results SELECT run_id, line->>'new_verdict', line->>'new_score', max(seq) FROM said"
    "  WHERE event GLOB 'staged_*' AND line->>'new_verdict' IS NOT NULL GROUP BY run_id",
};

static const char *const RULES[] = {
    "SELECT format('Line %d of the ledger is a decision, but does not say who made it.', seq) FROM said"
    "  WHERE line->>'by' IS NULL AND (event GLOB 'rejudge_*' OR event IN ('contest', 'decision', 'overridden',"
    "  'override_undone', 'ignored', 'ignore_undone', 'question', 'answer', 'announcement'))",

    /* Contests, and their control */
    DIFFERENCES("format('The contest %s is not as the ledger last installed it.', id)",
                "SELECT id, digest FROM contests",
                "SELECT line->>'contest', line->>'digest' FROM"
                " (SELECT line, max(seq) FROM said WHERE event = 'contest' GROUP BY line->>'contest')"),

    DIFFERENCES("format('Decision %d of the contest %s is missing, or is not what the ledger says.', number, contest)",
                "SELECT contest, row_number() OVER (PARTITION BY contest ORDER BY id) number, line, made_by"
                " FROM contest_decisions",
                "SELECT line->>'contest', row_number() OVER (PARTITION BY line->>'contest' ORDER BY seq),"
                " line->>'decision', line->>'by' FROM said WHERE event = 'decision'"),

    /* Rulings */
    DIFFERENCES("format('runs/%d/%s is missing, or is not what the ledger says.', run_id, kind)",
                "SELECT run_id, kind, verdict, score, reason, made_by FROM rulings",
                "SELECT run_id, kind, line->>'new_verdict', line->>'new_score', line->>'reason', line->>'by' FROM"
                " (SELECT run_id, iif(event GLOB 'over*', 'override', 'ignored') kind, event, line, max(seq) FROM said"
                " WHERE event IN ('overridden', 'override_undone', 'ignored', 'ignore_undone') GROUP BY 1, 2)"
                " WHERE event NOT GLOB '*_undone'"),

    /* Questions, answers and announcements */
    DIFFERENCES("format('Message %d of the contest %s is missing, or is not what the ledger says.', id, contest)",
                "SELECT contest, id, reply_to, from_team, to_team, problem, made_by, text FROM messages",
                "SELECT line->>'contest', line->>'message', coalesce(line->>'reply_to', 0),"
                " iif(event = 'question', line->>'team', NULL), iif(event = 'question', NULL, line->>'team'),"
                " line->>'problem', line->>'by', line->>'text' FROM said"
                " WHERE event IN ('question', 'answer', 'announcement')"),

    /* Staged rejudges */
    DIFFERENCES("format('The rejudge %s is missing, or is not as the ledger left it.', name)",
                "SELECT id, name, contest, applied FROM stagings",
                "SELECT id, name, coalesce(contest, ''), event = 'rejudge_applied' FROM told_stagings"
                " WHERE event IN ('rejudge_opened', 'rejudge_applied')"),

    DIFFERENCES("format('Run %d is not staged as the ledger says.', run_id)",
                "SELECT run_id, staging, version FROM staged_runs WHERE staging NOT IN (SELECT id FROM ending)",
                "SELECT run_id, staging, version FROM told_staged"
                " WHERE staging IN (SELECT id FROM stagings WHERE NOT applied)"),

    "SELECT format('Run %d was left out when its rejudge was applied.', run_id) FROM told_staged"
    "  WHERE staging IN (SELECT id FROM told_stagings WHERE event IN ('rejudge_applied', 'rejudge_removed'))"
    "  AND (staging NOT IN (SELECT id FROM ending) OR run_id NOT IN (SELECT run_id FROM staged_runs))",

    "SELECT format(iif(state = 2, 'Run %d is queued, but has its staged result.',"
    "  'Run %d is staged, but neither queued nor judged.'), run_id) FROM staged_runs"
    "  WHERE (state = 2) = (run_id IN (SELECT run_id FROM unfinished))",

    DIFFERENCES("format('The staged result of run %d is missing, or belongs to no rejudge.', run_id)",
                "SELECT run_id, serial FROM history WHERE serial < 0",
                "SELECT run_id, serial FROM staged_runs WHERE state = 2"),

    "SELECT format('The staged result of run %d is not what the ledger says.', run_id) FROM history h"
    "  LEFT JOIN told_results t USING (run_id) WHERE serial < 0 AND (h.verdict IS NOT t.verdict"
    "  OR abs(CAST(h.score AS REAL) / substr(h.score, instr(h.score, '/') + 1) - t.score) > 1e-9)",
};

void check_decisions(StateCheck *check)
{
    for (size_t i = 0; i < G_N_ELEMENTS(WORKING_TABLES); i++)
        db_script(check->db, WORKING_TABLES[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(RULES); i++)
        check_query(check, RULES[i]);
}
