/* Which of a package's files are handed out. Only what a row names is, so an author's notes and solutions stay in. */
#include "grader/problem/handout.h"

#include "grader/base/error.h"
#include "grader/cache/folder.h"
#include "grader/cache/seal.h"
#include "grader/problem/unpack.h"
#include "grader/store/atomic.h"

#define MAX_DEPTH 8
#define PICTURE "(?!.*solution).*\\.(png|jpe?g|gif|svg|webp)"
#define DOCUMENT "\\.(md|markdown|pdf|html|tex|txt)"

typedef struct {
    const char *format; /* NULL for any but an exercise, whose version has its handout */
    const char *folder; /* at the package's root; "" is the root itself, without its folders */
    const char *below;  /* a folder in that one, or NULL */
    const char *names;  /* a regular expression for a file's whole name below there, in any letter case */
    const char *target; /* what the name becomes: \0 is all of it, \1 its first group */
} HandoutRow;

static const HandoutRow ROWS[] = {
    {NULL, "", NULL, "(?:problem|statement)((\\.[a-z-]{2,5})?" DOCUMENT ")", "statement\\1"},
    {"ICPC", "problem_statement", NULL, "problem(\\.[a-z-]{2,5})?" DOCUMENT "|" PICTURE, "statement/\\0"},
    {"ICPC", "statement", NULL, "problem(\\.[a-z-]{2,5})?" DOCUMENT "|" PICTURE, "statement/\\0"},
    {"ICPC", "data", "sample", ".*\\.(in|ans|out|interaction|statement|download)", "samples/\\0"},
    {"ICPC", "attachments", NULL, ".*", "starter/\\0"},
    {NULL, "statements", NULL, "(?!.*solution).*" DOCUMENT "|" PICTURE, "statement/\\0"},
    {NULL, "examples", NULL, ".*\\.(in|ans|out)", "samples/\\0"},
};

typedef struct {
    const Package *package;
    const Stage *stage;
    const HandoutRow *row;
    GRegex *names;
    size_t prefix;  /* the length of the row's folder in a name */
    gint64 *weight; /* bytes so far */
} HandoutCopy;

static bool copy_file(const HandoutCopy *copy, const char *name, GError **error)
{
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_utf8_validate(name, -1, NULL) || !g_regex_match(copy->names, name + copy->prefix, 0, &match))
        return true;
    g_autofree char *target = g_match_info_expand_references(match, copy->row->target, error);
    if (!target)
        return false;
    const Settings *settings = copy->package->settings;
    g_autoptr(GBytes) content = package_read(copy->package, name, settings->max_package, error);
    if (!content)
        return false;
    *copy->weight += (gint64)g_bytes_get_size(content);
    if (*copy->weight > settings->max_package)
        return unpack_fail_too_big(settings, error);
    return stage_write(copy->stage, target, content, error);
}

static bool copy_folder(const HandoutCopy *copy, const char *folder, int depth, GError **error)
{
    g_auto(GStrv) names = package_list(copy->package, folder, error);
    if (!names)
        return false;
    for (GStrv name = names; *name; name++) {
        bool is_folder = package_is_folder(copy->package, *name);
        if (is_folder && depth > 0 && !copy_folder(copy, *name, depth - 1, error))
            return false;
        if (!is_folder && !copy_file(copy, *name, error))
            return false;
    }
    return true;
}

static char *folder_of(const Package *package, const HandoutRow *row)
{
    if (!*row->folder)
        return g_strdup("");
    g_autofree char *top = package_find(package, "", row->folder);
    g_autofree char *folder = top && row->below ? package_find(package, top, row->below) : g_strdup(top);
    return folder && package_is_folder(package, folder) ? g_steal_pointer(&folder) : NULL;
}

static bool copy_rows(const Package *package, const Stage *stage, GError **error)
{
    gint64 weight = 0;
    for (const HandoutRow *row = ROWS; row < ROWS + G_N_ELEMENTS(ROWS); row++) {
        g_autofree char *folder = folder_of(package, row);
        if (!folder || (row->format && !g_str_equal(row->format, package->format->name)))
            continue;
        g_autofree char *whole = g_strdup_printf("^(?:%s)$", row->names);
        g_autoptr(GRegex) names = g_regex_new(whole, G_REGEX_CASELESS, 0, error);
        if (!names)
            return false;
        HandoutCopy copy = {package, stage, row, names, *folder ? strlen(folder) + 1 : 0, &weight};
        if (!copy_folder(&copy, folder, *folder ? MAX_DEPTH : 0, error))
            return false;
    }
    return true;
}

static bool fill(const Package *package, const Problem *version, const Stage *stage, GError **error)
{
    if (!version->exercise)
        return copy_rows(package, stage, error);
    g_autofree char *folder = g_build_filename(version->folder, EXERCISE_HANDOUT, NULL);
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
        return true;
    return folder_copy(folder, stage->path, error);
}

char *handout_make(const Package *package, const Problem *version, const char *store, GError **error)
{
    g_autofree char *handouts = g_build_filename(store, HANDOUTS_FOLDER, NULL);
    if (!atomic_make_folder(handouts, 0755, error))
        return NULL;
    g_autoptr(Stage) stage = stage_new(handouts, error);
    if (!stage || !fill(package, version, stage, error))
        return NULL;
    g_autofree char *name = seal_hash(stage->path, error);
    if (!name)
        return NULL;

    g_autofree char *folder = g_build_filename(handouts, name, NULL);
    if (g_file_test(folder, G_FILE_TEST_IS_DIR))
        return g_steal_pointer(&name);
    if (!atomic_sync_tree(stage->path, error) || !atomic_publish(stage->path, folder, error))
        return NULL;
    return g_steal_pointer(&name);
}

/* ICPC's `name` is a text, or one for each language. */
char *handout_title(const Package *package, const Problem *version)
{
    if (version->exercise)
        return g_strdup(version->exercise->title);
    g_autofree char *file = package_find(package, "", "problem.yaml");
    g_autoptr(GBytes) text = file ? package_read_text(package, file, MAX_SETTINGS_FILE, NULL) : NULL;
    g_autoptr(json_t) settings = text ? yaml_parse_value(text, file, NULL) : NULL;
    json_t *name = json_object_get(settings, "name");
    if (json_is_object(name))
        name = json_object_get(name, "en") ?: json_object_iter_value(json_object_iter(name));
    return g_strdup(json_string_value(name));
}
