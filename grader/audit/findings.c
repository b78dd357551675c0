/* Counting and reporting the faults that a check finds. */
#include "grader/audit/internal.h"

void check_fault(StateCheck *check, const char *format, ...)
{
    check->findings->faults++;
    if (++check->in_a_row > FAULTS_SHOWN)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *sentence = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    check->findings->report(sentence, true, check->findings->data);
}

void check_end_kind(StateCheck *check)
{
    g_autofree char *rest = g_strdup_printf("And %" G_GINT64_FORMAT " more like that.", check->in_a_row - FAULTS_SHOWN);
    if (check->in_a_row > FAULTS_SHOWN)
        check->findings->report(rest, true, check->findings->data);
    check->in_a_row = 0;
}

void check_query(StateCheck *check, const char *sql)
{
    g_autoptr(Query) query = db_query(check->db, sql, "");
    while (db_next(check->db, query))
        check_fault(check, "%s", query_text(query, 0));
    check_end_kind(check);
}
