/* Looking at the text on both sides of the place where an answer begins. */
#include "runner/validate/lead_in.h"

#define MAX_LOOKED_AT 200 /* bytes, on each side */

#define NUMBER "-?\\d[\\d.]*"

/* Regular expressions for the two sides, where no prompt would end as the first does. */
static const struct {
    const char *before, *after;
} CHANGES[] = {
    /* A denial. */
    {"(\\bnot|n't)\\h+\\z", ""},
    /* A row of numbers, and a column of them, with more at the start. */
    {"(^|[\\n" PROMPT_ENDS "])\\h*(" NUMBER ",?\\h+)+\\z", "^" NUMBER ",?\\h+-?\\d"},
    {"(^|\\n)\\h*" NUMBER "\\h*\\R\\h*\\z", "^" NUMBER "\\h*\\R\\h*-?\\d"},
};

static char *folded_part(GBytes *output, size_t from, size_t to)
{
    if (from == to)
        return g_strdup("");
    const char *data = g_bytes_get_data(output, NULL);
    g_autofree char *valid = g_utf8_make_valid(data + from, (gssize)(to - from));
    return g_utf8_casefold(valid, -1);
}

static char *text_before(GBytes *output, size_t at)
{
    return folded_part(output, at - MIN(at, MAX_LOOKED_AT), at);
}

static char *text_after(GBytes *output, size_t at)
{
    return folded_part(output, at, MIN(at + MAX_LOOKED_AT, g_bytes_get_size(output)));
}

char *lead_in_joint(GBytes *output, size_t at)
{
    g_autofree char *before = text_before(output, at);
    size_t end = strlen(before);
    while (end > 0 && g_ascii_isspace(before[end - 1]))
        end--;
    if (end == 0)
        return NULL;
    size_t start = end;
    while (start > 0 && !g_ascii_isspace(before[start - 1]))
        start--;
    char gap = strchr(before + end, '\n') ? '\n' : ' ';
    g_autofree char *after = text_after(output, at);
    return g_strdup_printf("%.*s%c%.*s", (int)(end - start), before + start, gap, (int)strcspn(after, " \t\r\n"),
                           after);
}

bool lead_in_changes_answer(const Exercise *exercise, GBytes *output, size_t at)
{
    g_autofree char *joint = lead_in_joint(output, at);
    if (!joint)
        return false;
    if (json_object_get(exercise->joints, joint))
        return true;
    g_autofree char *before = text_before(output, at);
    g_autofree char *after = text_after(output, at);
    for (size_t i = 0; i < G_N_ELEMENTS(CHANGES); i++)
        if (g_regex_match_simple(CHANGES[i].before, before, 0, 0) &&
            g_regex_match_simple(CHANGES[i].after, after, 0, 0))
            return true;
    return false;
}
