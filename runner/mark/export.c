/* Recognising an export by the table of sites, and sorting its files by student and attempt. */
#include "runner/mark/export.h"

#include <string.h>

#include "grader/base/error.h"
#include "grader/base/text.h"

#define MAX_WRAPPERS 4

static void file_free(void *data)
{
    ExportFile *file = data;
    g_free(file->name);
    g_free(file);
}

static void attempt_free(void *data)
{
    ExportAttempt *attempt = data;
    g_free(attempt->stamp);
    g_ptr_array_unref(attempt->files);
    g_free(attempt);
}

static void entry_release(void *data)
{
    ExportEntry *entry = data;
    g_free(entry->id);
    g_free(entry->name);
    g_free(entry->top);
    g_free(entry->assignment);
    g_free(entry->reply);
    g_ptr_array_unref(entry->attempts);
    g_free(entry);
}

void course_export_free(CourseExport *export)
{
    g_ptr_array_unref(export->entries);
    g_ptr_array_unref(export->strays);
    g_clear_pointer(&export->listing, listing_free);
    g_free(export);
}

/* A group of the pattern; NULL if it is absent or empty. */
static char *group(const GMatchInfo *found, const char *name)
{
    char *text = g_match_info_fetch_named(found, name);
    if (text && !*text)
        g_clear_pointer(&text, g_free);
    return text;
}

static bool has_group(const GMatchInfo *found, const char *name)
{
    g_autofree char *text = group(found, name);
    return text != NULL;
}

static ExportEntry *find_entry(CourseExport *export, GHashTable *by_top, const GMatchInfo *found)
{
    g_autofree char *top = group(found, "top") ?: g_strdup("");
    ExportEntry *entry = g_hash_table_lookup(by_top, top);
    if (entry)
        return entry;
    entry = g_new0(ExportEntry, 1);
    entry->top = g_steal_pointer(&top);
    entry->id = group(found, "id") ?: g_strdup(entry->top);
    entry->name = group(found, "name") ?: g_strdup(entry->id);
    entry->reply = group(found, "reply");
    entry->late = has_group(found, "late");
    entry->attempts = g_ptr_array_new_with_free_func(attempt_free);
    g_ptr_array_add(export->entries, entry);
    g_hash_table_insert(by_top, entry->top, entry);
    return entry;
}

/* The names are sorted, so an entry's attempts come one after another, oldest first. */
static ExportAttempt *find_attempt(ExportEntry *entry, const GMatchInfo *found)
{
    g_autofree char *stamp = group(found, "stamp");
    if (stamp) {
        stamp[strlen("2026-03-01")] = ' ';
        g_strdelimit(strchr(stamp, ' '), "-", ':');
    }
    ExportAttempt *attempt = entry->attempts->len > 0 ? entry->attempts->pdata[entry->attempts->len - 1] : NULL;
    if (attempt && g_strcmp0(attempt->stamp, stamp) == 0)
        return attempt;
    attempt = g_new0(ExportAttempt, 1);
    attempt->stamp = g_steal_pointer(&stamp);
    attempt->files = g_ptr_array_new_with_free_func(file_free);
    g_ptr_array_add(entry->attempts, attempt);
    return attempt;
}

static void add_to_attempt(ExportAttempt *attempt, const ListedFile *listed, const GMatchInfo *found)
{
    if (has_group(found, "receipt")) {
        attempt->receipt = listed;
    } else if (has_group(found, "text")) {
        attempt->has_text = true;
    } else if (listed->kind != MEMBER_FOLDER || listed->fault) {
        ExportFile file = {group(found, "file") ?: g_strdup(listed->name), listed};
        g_ptr_array_add(attempt->files, g_memdup2(&file, sizeof file));
    }
}

static void add_stray(CourseExport *export, const ListedFile *listed)
{
    GPtrArray *strays = export->strays;
    g_autofree char *top = g_strndup(listed->name, strcspn(listed->name, "/"));
    if (strays->len == 0 || !g_str_equal(strays->pdata[strays->len - 1], top))
        g_ptr_array_add(strays, g_steal_pointer(&top));
}

static void sort_files(CourseExport *export, const CourseSite *site)
{
    g_autoptr(GRegex) pattern = g_regex_new(site->pattern, G_REGEX_DUPNAMES | G_REGEX_DOTALL, 0, NULL);
    g_autoptr(GHashTable) by_top = g_hash_table_new(g_str_hash, g_str_equal);
    export->site = site;
    g_ptr_array_set_size(export->entries, 0);
    g_ptr_array_set_size(export->strays, 0);
    for (guint i = 0; i < export->listing->files->len; i++) {
        const ListedFile *listed = export->listing->files->pdata[i];
        g_autofree char *name = g_strconcat(listed->name, listed->kind == MEMBER_FOLDER ? "/" : "", NULL);
        g_autoptr(GMatchInfo) found = NULL;
        if (g_regex_match(pattern, name, 0, &found))
            add_to_attempt(find_attempt(find_entry(export, by_top, found), found), listed, found);
        else
            add_stray(export, listed);
    }
}

/* Leaves the files sorted as that site would. A site's own names are telling enough to outweigh as many strays. */
static bool fits(CourseExport *export, const CourseSite *site, bool named)
{
    if (!named && (site->must_be_named || (site->recognise && !site->recognise(export->listing))))
        return false;
    sort_files(export, site);
    guint entries = export->entries->len;
    return entries > 0 && (named || entries + site->has_own_ids > export->strays->len);
}

static bool find_site(CourseExport *export, const CourseSite *named)
{
    if (named)
        return fits(export, named, true);
    for (const CourseSite *site = COURSE_SITES; site->name; site++)
        if (fits(export, site, false))
            return true;
    return false;
}

/* A folder that holds everything is a wrapping if there is an export inside it. Otherwise it is the only student's. */
static bool find_wrapped_site(CourseExport *export, const CourseSite *named, int depth)
{
    Listing *listing = export->listing;
    bool found = find_site(export, named);
    if ((found && export->site->has_own_ids) || depth == MAX_WRAPPERS || !listing_is_wrapped(listing))
        return found;
    bool is_lone_clone = found && export->site->recognise && export->site->recognise(listing);
    if (is_lone_clone)
        return true;
    g_autofree char *outer = g_strdup(listing->wrapper);
    listing_unwrap(listing);
    if (find_wrapped_site(export, named, depth + 1) &&
        (export->site->has_own_ids || export->site->recognise || export->entries->len > 1))
        return true;
    listing_wrap(listing, outer);
    return find_site(export, named);
}

static char *kind_names(void)
{
    GString *names = g_string_new(NULL);
    for (const CourseSite *site = COURSE_SITES; site->name; site++)
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", site->name);
    return g_string_free(names, FALSE);
}

static bool refuse_unknown(const CourseExport *export, const CourseSite *named, GError **error)
{
    if (export->listing->files->len == 0)
        return fail(error, ERROR_INVALID, "There is nothing in it. Download the submissions again.");
    g_autofree char *example = text_visible(((ListedFile *)export->listing->files->pdata[0])->name, -1);
    if (named)
        return fail(error, ERROR_INVALID, "Names such as \"%s\" do not fit --from %s. Leave that option out.", example,
                    named->name);
    return fail(error, ERROR_INVALID,
                "It is no known kind of export: names such as \"%s\" do not tell whose each file is. Give the download "
                "of Moodle, Canvas, Blackboard or GitHub Classroom as it came, or a folder for each student. If each "
                "file is one student's, add --from files.",
                example);
}

static bool check_ids(const CourseExport *export, GError **error)
{
    g_autoptr(GHashTable) by_id = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < export->entries->len; i++) {
        ExportEntry *entry = export->entries->pdata[i];
        g_autofree char *key = g_utf8_casefold(entry->id, -1);
        const ExportEntry *other = g_hash_table_lookup(by_id, key);
        if (other) {
            g_autofree char *both =
                g_strdup_printf("\"%s\" and \"%s\" have one id, %s", other->top, entry->top, entry->id);
            g_autofree char *shown = text_visible(both, -1);
            return fail(error, ERROR_INVALID, "%s. Remove one of them, or download the export again.", shown);
        }
        g_hash_table_insert(by_id, g_steal_pointer(&key), entry);
    }
    return true;
}

static bool read_export(CourseExport *export, const CourseSite *named, GError **error)
{
    if (!find_wrapped_site(export, named, 0))
        return refuse_unknown(export, named, error);
    if (export->site->finish)
        export->site->finish(export->listing, export->entries);
    return check_ids(export, error);
}

static bool check_choices(const char *kind, const char *code_page, const CourseSite **named, GError **error)
{
    for (const CourseSite *site = COURSE_SITES; kind && site->name; site++)
        if (g_ascii_strcasecmp(site->name, kind) == 0)
            *named = site;
    g_autofree char *kinds = kind_names();
    if (kind && !*named)
        return fail(error, ERROR_USAGE, "--from takes one of %s; not \"%s\".", kinds, kind);
    g_autofree char *converted = g_convert("a", -1, "UTF-8", code_page ?: "UTF-8", NULL, NULL, NULL);
    if (!converted)
        return fail(error, ERROR_USAGE, "--code-page takes a name such as CP866, CP932 or GBK; not \"%s\".", code_page);
    return true;
}

CourseExport *course_export_open(const char *path, const char *kind, const char *code_page, const Settings *settings,
                                 GError **error)
{
    const CourseSite *named = NULL;
    if (!check_choices(kind, code_page, &named, error))
        return NULL;
    g_autoptr(CourseExport) export = g_new0(CourseExport, 1);
    export->entries = g_ptr_array_new_with_free_func(entry_release);
    export->strays = g_ptr_array_new_with_free_func(g_free);
    export->listing = listing_open(path, code_page, settings, error);
    if (!export->listing || !read_export(export, named, error)) {
        g_prefix_error(error, "%s: ", path);
        return NULL;
    }
    return g_steal_pointer(&export);
}
