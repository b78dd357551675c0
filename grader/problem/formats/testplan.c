/* Reading a testplan. As in omegaUp, a line of another shape is skipped, here with a warning. If that leaves a case
 * without a weight, the refusal points at the line. */
#include "grader/problem/formats/testplan.h"

#include <math.h>

#include "grader/base/error.h"
#include "grader/base/normalise.h"
#include "grader/base/text.h"

#define BLANKS " \t\v\f"
#define MAX_WARNINGS 10

typedef struct {
    GHashTable *cases;   /* by name */
    GHashTable *weighed; /* the cases that have had their line */
    GHashTable *skipped; /* from a case to the number of a skipped line that begins with its name */
    GPtrArray *warnings;
} Testplan;

static bool refuse_unknown(const Testplan *plan, int number, const char *name, GError **error)
{
    g_autofree const char **names = (const char **)g_hash_table_get_keys_as_array(plan->cases, NULL);
    const char *nearest = text_nearest(name, names);
    g_autofree char *shown = text_visible(name, -1);
    if (g_str_has_suffix(name, ".in") || g_str_has_suffix(name, ".out"))
        return fail(error, ERROR_INVALID, "testplan line %d names the file \"%s\". Leave out its extension.", number,
                    shown);
    if (nearest)
        return fail(error, ERROR_INVALID,
                    "testplan line %d names case \"%s\", but there is no such case; the nearest is \"%s\". Rename one "
                    "of them, or remove the line.",
                    number, shown, nearest);
    return fail(error, ERROR_INVALID,
                "testplan line %d names case \"%s\", but there is no %s.in. Add it, or remove the line.", number, shown,
                shown);
}

static bool refuse_weight(int number, const char *name, GError **error)
{
    return fail(
        error, ERROR_INVALID,
        "testplan line %d has no valid weight for case \"%s\". Write the name, a space, and a number such as 5 or 2.5.",
        number, name);
}

static void warn(const Testplan *plan, int number, const char *line, const char *problem)
{
    if (plan->warnings->len < MAX_WARNINGS)
        g_ptr_array_add(plan->warnings, g_strdup_printf("testplan line %d, \"%.80s\", %s", number, line, problem));
}

static void skip_line(Testplan *plan, int number, char *line)
{
    warn(plan, number, line, "has no effect. Write a case's name and its weight, or put # before it.");
    line[strcspn(line, " ,;:=")] = '\0';
    g_hash_table_insert(plan->skipped, g_hash_table_lookup(plan->cases, line), GINT_TO_POINTER(number));
}

static bool read_line(Testplan *plan, int number, char *line, GError **error)
{
    line[strcspn(line, "#")] = '\0';
    g_strstrip(g_strdelimit(line, BLANKS, ' '));
    if (!*line)
        return true;
    const char *space = strrchr(line, ' ');
    if (!space || space[1 + strspn(space + 1, "0123456789.")] != '\0') {
        skip_line(plan, number, line);
        return true;
    }
    const char *weight = space + 1;
    g_autofree char *name = g_strchomp(g_strndup(line, space - line));
    Case *item = g_hash_table_lookup(plan->cases, name);
    if (!item && !strchr(name, ' '))
        return refuse_unknown(plan, number, name, error);
    if (!item) {
        skip_line(plan, number, line);
        return true;
    }
    char *end;
    double value = g_ascii_strtod(weight, &end);
    if (*end || !isfinite(value))
        return refuse_weight(number, item->name, error);
    fraction_snap(item->weight, value);
    if (!g_hash_table_add(plan->weighed, item))
        warn(plan, number, line, "replaces an earlier line for that case. Remove one of them.");
    return true;
}

static bool check_complete(const Testplan *plan, const Manifest *manifest, GError **error)
{
    for (guint i = 0; i < manifest->cases->len; i++) {
        const Case *item = manifest->cases->pdata[i];
        if (g_hash_table_contains(plan->weighed, item))
            continue;
        int number = GPOINTER_TO_INT(g_hash_table_lookup(plan->skipped, item));
        if (number)
            return refuse_weight(number, item->name, error);
        return fail(error, ERROR_INVALID,
                    "testplan has no line for case \"%s\". Add one such as \"%s 1\", or remove the case.", item->name,
                    item->name);
    }
    return true;
}

bool testplan_apply(GBytes *text, Manifest *manifest, GError **error)
{
    g_autoptr(GBytes) clean = normalise(g_bytes_ref(text), NORMALISE_OMEGAUP);
    size_t size;
    const char *data = g_bytes_get_data(clean, &size);
    g_autofree char *lines = g_strndup(size ? data : "", size);

    g_autoptr(GHashTable) cases = manifest_index(manifest);
    g_autoptr(GHashTable) weighed = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) skipped = g_hash_table_new(NULL, NULL);
    Testplan plan = {cases, weighed, skipped, manifest->warnings};
    int number = 0;
    for (char *rest = lines, *line; (line = strsep(&rest, "\n"));)
        if (!read_line(&plan, ++number, line, error))
            return false;
    return check_complete(&plan, manifest, error);
}
