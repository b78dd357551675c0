/* The jury's decisions in the ledger, against the tables that were written with them. As in agreement.c, each rule is
 * a query for its own violations. */
#include "grader/audit/internal.h"

#define FRACTION(column) "(CAST(" column " AS REAL) / substr(" column ", instr(" column ", '/') + 1))"

/* `said` are the lines that these rules are about. */
static const char *const WORKING_TABLES[] = {
    "CREATE TEMP TABLE said AS SELECT seq, event, run_id, name, line FROM lines JOIN ledger USING (seq)"
    "  WHERE event NOT IN ('submitted', 'attempt', 'abandoned', 'rejected', 'problem');"
    "CREATE INDEX said_by_run ON said (run_id, seq)",

    /* Of each staging, the last line that changed its state */
    "CREATE TEMP TABLE told_stagings AS SELECT line->>'rejudge_id' id, event, name, line->>'contest' contest,"
    "  max(seq) seq FROM said WHERE event IN ('rejudge_opened', 'rejudge_applied', 'rejudge_discarded',"
    "  'rejudge_removed') GROUP BY 1",

    /* The stagings whose last slices are still to be made */
    "CREATE TEMP TABLE ending AS SELECT CAST(argument AS INTEGER) id FROM sliced_changes"
    "  WHERE kind IN ('apply', 'discard')",

    /* The runs that were staged, and not rejudged since */
    "CREATE TEMP TABLE told_staged AS SELECT * FROM (SELECT run_id, event, line->>'rejudge_id' staging,"
    "  line->>'version' version, max(seq) seq FROM said WHERE event IN ('staged', 'rejudged') GROUP BY run_id)"
    "  WHERE event = 'staged'",
};

static const char *const RULES[] = {
    "SELECT format('Line %d of the ledger is a decision, but does not say who made it.', seq) FROM said"
    "  WHERE line->>'by' IS NULL AND (event GLOB 'rejudge_*' OR event IN ('contest', 'decision', 'overridden',"
    "  'override_undone', 'ignored', 'ignore_undone', 'question', 'answer', 'announcement'))",

    /* Contests, and their control */
    "SELECT format('The contest %s is not as the ledger last installed it.', coalesce(id, contest)) FROM contests c"
    "  FULL JOIN (SELECT line->>'contest' contest, line->>'digest' digest, max(seq) FROM said WHERE event = 'contest'"
    "  GROUP BY 1) l ON id = contest WHERE c.digest IS NOT l.digest",

    "SELECT format('Decision %d of the contest %s is missing, or is not what the ledger says.', number, contest) FROM"
    "  (SELECT contest, row_number() OVER (PARTITION BY contest ORDER BY id) number, line decision, made_by"
    "  FROM contest_decisions) d"
    "  FULL JOIN (SELECT line->>'contest' contest, row_number() OVER (PARTITION BY line->>'contest' ORDER BY seq)"
    "  number, line->>'decision' decision, line->>'by' made_by FROM said WHERE event = 'decision') l"
    "  USING (contest, number) WHERE (d.decision, d.made_by) IS NOT (l.decision, l.made_by)",

    /* Rulings */
    "SELECT format('runs/%d/%s is missing, or is not what the ledger says.', run_id, kind) FROM rulings r"
    "  FULL JOIN (SELECT * FROM (SELECT run_id, iif(event GLOB 'over*', 'override', 'ignored') kind, event, line,"
    "  max(seq) FROM said WHERE event IN ('overridden', 'override_undone', 'ignored', 'ignore_undone') GROUP BY 1, 2)"
    "  WHERE event NOT GLOB '*_undone') USING (run_id, kind)"
    "  WHERE (verdict, score, reason, made_by)"
    "  IS NOT (line->>'new_verdict', line->>'new_score', line->>'reason', line->>'by')",

    /* Questions, answers and announcements */
    "SELECT format('Message %d of the contest %s is missing, or is not what the ledger says.', id, contest)"
    "  FROM messages FULL JOIN (SELECT line->>'contest' contest, line->>'message' id, event, line FROM said"
    "  WHERE event IN ('question', 'answer', 'announcement')) USING (contest, id)"
    "  WHERE (reply_to, from_team, to_team, problem, made_by, text) IS NOT (coalesce(line->>'reply_to', 0),"
    "  iif(event = 'question', line->>'team', NULL), iif(event = 'question', NULL, line->>'team'), line->>'problem',"
    "  line->>'by', line->>'text')",

    /* Staged rejudges */
    "SELECT format('The rejudge %s is missing, or is not as the ledger left it.', coalesce(s.name, t.name))"
    "  FROM stagings s FULL JOIN (SELECT * FROM told_stagings WHERE event IN ('rejudge_opened', 'rejudge_applied')) t"
    "  USING (id) WHERE (s.name, s.contest, applied) IS NOT (t.name, coalesce(t.contest, ''), event = "
    "'rejudge_applied')",

    "SELECT format('Run %d is not staged as the ledger says.', run_id) FROM staged_runs s FULL JOIN"
    "  (SELECT * FROM told_staged WHERE staging IN (SELECT id FROM stagings WHERE NOT applied)) t USING (run_id)"
    "  WHERE (s.staging, s.version) IS NOT (t.staging, t.version)"
    "  AND (s.staging IS NULL OR s.staging NOT IN (SELECT id FROM ending))",

    "SELECT format('Run %d was left out when its rejudge was applied.', run_id) FROM told_staged"
    "  WHERE staging IN (SELECT id FROM told_stagings WHERE event IN ('rejudge_applied', 'rejudge_removed'))"
    "  AND (staging NOT IN (SELECT id FROM ending) OR run_id NOT IN (SELECT run_id FROM staged_runs))",

    "SELECT format(iif(state = 2, 'Run %d is queued, but has its staged result.',"
    "  'Run %d is staged, but neither queued nor judged.'), run_id) FROM staged_runs"
    "  WHERE (state = 2) = (run_id IN (SELECT run_id FROM unfinished))",

    "SELECT format('The staged result of run %d is missing, or is not what the ledger says.', run_id) FROM"
    "  (SELECT run_id, serial, (SELECT line FROM said WHERE run_id = j.run_id AND line->>'new_verdict' IS NOT NULL"
    "  AND event GLOB 'staged_*' ORDER BY seq DESC LIMIT 1) said FROM staged_runs j WHERE state = 2)"
    "  FULL JOIN (SELECT run_id, serial, verdict, score FROM history WHERE serial < 0) USING (run_id, serial)"
    "  WHERE verdict IS NOT said->>'new_verdict' OR verdict IS NULL"
    "  OR abs(" FRACTION("score") " - (said->>'new_score')) > 1e-9",
};

void check_decisions(StateCheck *check)
{
    for (size_t i = 0; i < G_N_ELEMENTS(WORKING_TABLES); i++)
        db_script(check->db, WORKING_TABLES[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(RULES); i++)
        check_query(check, RULES[i]);
}
