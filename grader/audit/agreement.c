/* What the ledger tells, against the tables that were written with it. Each rule is a query for its own violations. */
#include "grader/audit/internal.h"

/* `moves` are the lines that open a run (submitted, rejudged) or close it (a result), and `finals` the latter.
 * The tables are kept in SQLite's temporary files, so memory does not grow with the ledger. */
static const char *const WORKING_TABLES[] = {
    "CREATE TEMP TABLE lines AS SELECT seq, line->>'event' event, line->>'run_id' run_id, line->>'owner' owner,"
    "  line->>'name' name, line->>'problem' problem, line->>'version' version, line->>'sha256' sha256,"
    "  line->>'attempt' attempt, line->>'verdict' verdict, line->>'score' score, line->>'files' files"
    "  FROM ledger WHERE json_valid(line)",

    "CREATE TEMP TABLE moves (run_id INTEGER, seq INTEGER, event, closes, problem, version, sha256,"
    "  PRIMARY KEY (run_id, seq)) WITHOUT ROWID;"
    "INSERT INTO moves SELECT run_id, seq, event, verdict IS NOT NULL, problem, version, sha256 FROM lines"
    "  WHERE run_id IS NOT NULL AND (event IN ('submitted', 'rejudged') OR verdict IS NOT NULL)",

    "CREATE TEMP TABLE finals (run_id INTEGER, serial INTEGER, seq, attempt, verdict, score,"
    "  PRIMARY KEY (run_id, serial)) WITHOUT ROWID;"
    "INSERT INTO finals SELECT run_id, row_number() OVER (PARTITION BY run_id ORDER BY seq), seq, attempt, verdict,"
    "  score FROM lines WHERE run_id IS NOT NULL AND verdict IS NOT NULL",

    "CREATE TEMP TABLE stored (run_id INTEGER, serial INTEGER, attempt, verdict, score, line);"
    "INSERT INTO stored SELECT run_id, serial, attempt, verdict, score, line FROM results"
    "  UNION ALL SELECT run_id, serial, attempt, verdict, score, line FROM history;"
    "CREATE INDEX stored_by_run ON stored (run_id, serial)",
};

static const char *const RULES[] = {
    /* Runs */
    "SELECT format('Line %d of the ledger is about run %d, which the database does not have under that name.', seq,"
    "  run_id) FROM lines l LEFT JOIN runs r ON r.id = run_id"
    "  WHERE run_id IS NOT NULL AND (r.owner IS NOT l.owner OR r.name IS NOT l.name)",

    "SELECT format('Run %d does not have exactly one line that submits its source.', id) FROM runs r WHERE"
    "  (SELECT count(*) != 1 OR min(sha256) IS NOT r.sha256 FROM moves WHERE run_id = r.id AND event = 'submitted')",

    "SELECT format('Run %d is not for the problem version that line %d of the ledger names.', id, m.seq)"
    "  FROM runs r CROSS JOIN moves m ON m.run_id = id"
    "  AND m.seq = (SELECT max(seq) FROM moves WHERE run_id = id AND NOT closes)"
    "  WHERE m.problem IS NOT r.problem OR m.version IS NOT r.version",

    "SELECT format(iif(closes, 'Run %d is queued, but the ledger has its result.',"
    "  'Run %d is lost: it is not queued, and the ledger has no result for it.'), run_id)"
    "  FROM (SELECT run_id, closes, max(seq) FROM moves GROUP BY run_id)"
    "  WHERE closes = (run_id IN (SELECT run_id FROM unfinished EXCEPT SELECT run_id FROM queued_staged))",

    "SELECT format('Run %d is queued, but does not exist.', run_id) FROM unfinished"
    "  WHERE run_id NOT IN (SELECT id FROM runs)",

    "SELECT format('Run %d is lost: it is queued at a priority that does not exist.', run_id) FROM unfinished"
    "  WHERE level NOT BETWEEN 0 AND 3",

    "SELECT format('Line %d of the ledger gives up the run ids up to %d, but they could be used again.', seq,"
    "  line->>'last_run_id') FROM lines JOIN ledger USING (seq) WHERE event = 'lost'"
    "  AND line->>'last_run_id' > coalesce((SELECT value FROM counters WHERE name = 'last_lost_run'), 0)",

    /* Exactly once */
    "SELECT format('Line %d of the ledger gives run %d a second result without a rejudge.', seq, run_id)"
    "  FROM (SELECT *, lag(closes) OVER (PARTITION BY run_id ORDER BY seq) closed FROM moves) WHERE closes AND closed",

    "SELECT format('Line %d of the ledger repeats an attempt of run %d.', seq, run_id)"
    "  FROM (SELECT seq, run_id, attempt, lag(attempt) OVER (PARTITION BY run_id ORDER BY seq) earlier FROM lines"
    "  WHERE event = 'attempt') WHERE attempt <= earlier",

    /* Results */
    "SELECT format('Result %d of run %d is missing, or is not what line %d of the ledger says.', serial, run_id, seq)"
    "  FROM finals f LEFT JOIN stored s USING (run_id, serial)"
    "  WHERE s.verdict IS NOT f.verdict OR s.attempt != f.attempt OR s.line NOT LIKE f.verdict || ' %'"
    "  OR abs(CAST(s.score AS REAL) / substr(s.score, instr(s.score, '/') + 1) - f.score) > 1e-9",

    "SELECT format('Result %d of run %d is not in the ledger.', serial, run_id)"
    "  FROM stored LEFT JOIN finals USING (run_id, serial) WHERE seq IS NULL AND serial >= 0",

    "SELECT format('Run %d shows an earlier result as its newest.', run_id) FROM history h"
    "  WHERE serial >= coalesce((SELECT serial FROM results WHERE run_id = h.run_id), 0)",

    "SELECT format('%s belongs to result %d of run %d, which does not exist.', name, serial, run_id)"
    "  FROM (SELECT name, run_id, serial FROM artifacts UNION ALL SELECT 'A write-back', run_id, serial FROM outbox)"
    "  LEFT JOIN stored USING (run_id, serial) WHERE verdict IS NULL",

    /* Names. That of a request may have gone to an ephemeral run. */
    "SELECT format('The name %s points to run %d, which was not submitted under it.', n.name, run_id) FROM names n"
    "  LEFT JOIN runs r ON r.id = run_id WHERE run_id != 0 AND (r.owner IS NOT n.owner OR r.name IS NOT n.name)",

    "SELECT format('The name %s of run %d points to no run.', name, id) FROM runs LEFT JOIN names USING (owner, name)"
    "  WHERE coalesce(run_id, 0) = 0 AND name NOT LIKE '%.json'",

    /* Problems and counters */
    "SELECT format('The problem %s is not at the version that the ledger last installed.', coalesce(alias, problem))"
    "  FROM problems p FULL JOIN (SELECT problem, version, max(seq) FROM lines WHERE event = 'problem'"
    "  GROUP BY problem) l ON alias = problem WHERE p.version IS NOT l.version",

    "SELECT format('The total for %s is %d, but %d runs have that verdict.', verdict, sum(counted), sum(found))"
    "  FROM (SELECT substr(name, 9) verdict, value counted, 0 found FROM counters WHERE name GLOB 'verdict_*'"
    "  UNION ALL SELECT verdict, 0, 1 FROM results) GROUP BY verdict HAVING sum(counted) != sum(found)",
};

static const char PROJECT_RULE[] =
    "SELECT format('Run %d does not have the number of files that line %d of the ledger gives.', l.run_id, seq)"
    "  FROM lines l LEFT JOIN projects p USING (run_id) WHERE event = 'submitted' AND (files IS NOT file_count"
    "  OR coalesce(files, 0) != (SELECT count(*) FROM project_files f WHERE f.run_id = l.run_id))";

void check_agreement(StateCheck *check)
{
    /* The first format has no projects and no jury, nor their tables. */
    bool is_first_format = db_number(check->db, "PRAGMA user_version", "") == 1;
    db_script(check->db, "CREATE TEMP TABLE queued_staged (run_id INTEGER PRIMARY KEY)");
    if (!is_first_format)
        db_script(check->db, "INSERT INTO queued_staged SELECT run_id FROM staged_runs WHERE state = 1");
    for (size_t i = 0; i < G_N_ELEMENTS(WORKING_TABLES); i++)
        db_script(check->db, WORKING_TABLES[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(RULES); i++)
        check_query(check, RULES[i]);
    if (is_first_format)
        return;
    check_query(check, PROJECT_RULE);
    check_decisions(check);
}
