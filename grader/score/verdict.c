/* The twelve verdicts. */
#include "grader/score/verdict.h"

#include <string.h>

static const struct {
    const char *name, *meaning;
} VERDICTS[VERDICT_COUNT] = {
    [VERDICT_JE] = {"JE", "judge error"},
    [VERDICT_CE] = {"CE", "compilation error"},
    [VERDICT_RFE] = {"RFE", "restricted function"},
    [VERDICT_VE] = {"VE", "validator error"},
    [VERDICT_MLE] = {"MLE", "memory limit exceeded"},
    [VERDICT_RTE] = {"RTE", "runtime error"},
    [VERDICT_TLE] = {"TLE", "time limit exceeded"},
    [VERDICT_OLE] = {"OLE", "output limit exceeded"},
    [VERDICT_WA] = {"WA", "wrong answer"},
    [VERDICT_PA] = {"PA", "partially accepted"},
    [VERDICT_AC] = {"AC", "accepted"},
    [VERDICT_OK] = {"OK", "ran cleanly"},
};

const char *verdict_name(Verdict verdict)
{
    return VERDICTS[verdict].name;
}

const char *verdict_meaning(Verdict verdict)
{
    return VERDICTS[verdict].meaning;
}

bool verdict_parse(const char *name, Verdict *verdict)
{
    for (Verdict known = 0; name && known < VERDICT_COUNT; known++) {
        if (strcmp(name, VERDICTS[known].name) == 0) {
            *verdict = known;
            return true;
        }
    }
    return false;
}

Verdict verdict_of_score(const mpq_t score)
{
    if (mpq_sgn(score) == 0)
        return VERDICT_WA;
    return mpq_cmp_ui(score, 1, 1) == 0 ? VERDICT_AC : VERDICT_PA;
}
