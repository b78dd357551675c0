/* Unpacking an output-only submission. */
#include "runner/judge/outputs.h"

#include "grader/base/error.h"
#include "grader/base/zip.h"
#include "grader/files/naming.h"

#define SUFFIX ".out"

static bool starts_with(GBytes *bytes, const char *prefix)
{
    return g_bytes_get_size(bytes) >= strlen(prefix) &&
           memcmp(g_bytes_get_data(bytes, NULL), prefix, strlen(prefix)) == 0;
}

/* What a data: URL holds, or NULL if the source is not one. */
static GBytes *decode_url(GBytes *source)
{
    if (!starts_with(source, "data:"))
        return NULL;
    g_autofree char *url = g_strndup(g_bytes_get_data(source, NULL), g_bytes_get_size(source));
    char *comma = strchr(url, ',');
    if (!comma)
        return NULL;
    *comma = '\0';
    if (!g_str_has_suffix(url, ";base64"))
        return g_uri_unescape_bytes(comma + 1, -1, NULL, NULL);
    size_t size = 0;
    guchar *data = g_base64_decode(comma + 1, &size);
    return g_bytes_new_take(data, size);
}

static char *case_of_member(const char *member)
{
    g_autofree char *name = g_path_get_basename(member);
    gssize stem = (gssize)strlen(name) - (gssize)strlen(SUFFIX);
    return stem > 0 && g_ascii_strcasecmp(name + stem, SUFFIX) == 0 ? g_strndup(name, stem) : NULL;
}

/* A name that two cases share stands for neither. */
static void add_alias(GHashTable *aliases, const char *alias, char *name)
{
    char *other = NULL;
    bool is_shared = g_hash_table_lookup_extended(aliases, alias, NULL, (void **)&other) && other != name;
    g_hash_table_insert(aliases, g_strdup(alias), is_shared ? NULL : name);
}

/* A problem that takes only outputs knows the case secret.big.1 as big.1 and 1 too; and CMS's 007 as output7. */
static GHashTable *case_aliases(const Problem *problem)
{
    GHashTable *aliases = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const Plan *plan = &problem->plan;
    for (size_t i = 0; i < plan->case_count; i++)
        for (const char *dot = plan->cases[i].name; (dot = strchr(dot, '.')); dot++)
            add_alias(aliases, dot + 1, plan->cases[i].name);
    for (size_t i = 0; i < plan->case_count; i++) {
        guint64 number = 0;
        if (!g_ascii_string_to_unsigned(plan->cases[i].name, 10, 0, G_MAXUINT, &number, NULL))
            continue;
        g_autofree char *alias = g_strdup_printf("output%u", (guint)number);
        add_alias(aliases, alias, plan->cases[i].name);
    }
    for (size_t i = 0; i < plan->case_count; i++)
        g_hash_table_insert(aliases, g_strdup(plan->cases[i].name), plan->cases[i].name);
    return aliases;
}

/* The longest end of the member's path that names a case, with dots for slashes. CMS calls an answer output_NAME.txt.
 */
static char *case_of_answer(GHashTable *aliases, const char *member)
{
    if (!naming_is_answer(member))
        return NULL;
    g_autofree char *path = g_strndup(member, strrchr(member, '.') - member);
    g_autofree char *dotted = g_strdelimit(g_strdup(path), "/", '.');
    for (size_t at = 0; path[at]; at++) {
        if (at > 0 && path[at - 1] != '/')
            continue;
        const char *name = g_hash_table_lookup(aliases, dotted + at);
        if (!name && g_str_has_prefix(path + at, "output_"))
            name = g_hash_table_lookup(aliases, dotted + at + strlen("output_"));
        if (name)
            return g_strdup(name);
    }
    return NULL;
}

static bool read_members(Zip *zip, const Problem *problem, gint64 room, GHashTable *outputs, GError **error)
{
    g_autoptr(GHashTable) wanted = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < problem->plan.case_count; i++)
        g_hash_table_add(wanted, problem->plan.cases[i].name);
    g_autoptr(GHashTable) aliases = problem_takes_only_outputs(problem) ? case_aliases(problem) : NULL;
    g_autoptr(GError) cause = NULL;
    for (const char *member; !cause && (member = zip_next(zip, &cause));) {
        g_autofree char *name = aliases ? case_of_answer(aliases, member) : case_of_member(member);
        if (aliases && name && g_hash_table_contains(outputs, name))
            return fail(error, ERROR_INVALID, "%s is a second answer to the case %s. Hand in only one.", member, name);
        if (!name || !g_hash_table_remove(wanted, name))
            continue;
        gint64 limit = MIN(problem->limits.output, room);
        GBytes *output = zip_read(zip, limit, &cause);
        if (cause && error_code(cause) == ERROR_TOO_BIG)
            g_clear_error(&cause);
        room -= output ? (gint64)g_bytes_get_size(output) : limit;
        g_hash_table_insert(outputs, g_steal_pointer(&name), output);
    }
    if (!cause)
        return true;
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

GHashTable *outputs_unpack(GBytes *source, const Problem *problem, gint64 total, GError **error)
{
    g_autoptr(GHashTable) outputs =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    g_autoptr(GBytes) packed = starts_with(source, "PK\3\4") ? g_bytes_ref(source) : decode_url(source);
    if (!packed) {
        bool fits = (gint64)g_bytes_get_size(source) <= problem->limits.output;
        bool is_the_only = problem_takes_only_outputs(problem) && problem->plan.case_count == 1;
        g_hash_table_insert(outputs, g_strdup(is_the_only ? problem->plan.cases[0].name : "Main"),
                            fits ? g_bytes_ref(source) : NULL);
        return g_steal_pointer(&outputs);
    }
    g_autoptr(Zip) zip = zip_open(packed, error);
    if (!zip || !read_members(zip, problem, total, outputs, error))
        return NULL;
    return g_steal_pointer(&outputs);
}
