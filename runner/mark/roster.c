/* Walking folders and zips for submissions. */
#include "runner/mark/roster.h"

#include <errno.h>
#include <sys/stat.h>

#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/base/spool.h"
#include "grader/base/text.h"
#include "grader/base/units.h"
#include "grader/base/zip.h"
#include "grader/files/gather.h"
#include "grader/files/naming.h"

/* A course's export is a zip, and a student's upload in it may be another. */
#define MAX_ZIP_DEPTH 2
#define ON_DISK (-1)

/* How much of a file's start must be free of NULs for it to count as text. */
#define TEXT_SAMPLE 64

struct Roster {
    const Settings *settings;
    const Languages *languages;
    const Language *language;
    GPtrArray *entries;
    Spool *spool;
    gint64 unpacked;
};

static void entry_free(void *data)
{
    RosterEntry *entry = data;
    g_free(entry->name);
    g_clear_error(&entry->refusal);
    g_free(entry);
}

Roster *roster_new(const Settings *settings, const Languages *languages, const Language *language)
{
    Roster *roster = g_new(Roster, 1);
    *roster =
        (Roster){settings, languages, language, g_ptr_array_new_with_free_func(entry_free), spool_new(g_get_tmp_dir())};
    return roster;
}

void roster_free(Roster *roster)
{
    g_ptr_array_unref(roster->entries);
    spool_free(roster->spool);
    g_free(roster);
}

const GPtrArray *roster_entries(const Roster *roster)
{
    return roster->entries;
}

static RosterEntry *add_entry(Roster *roster, const char *name)
{
    RosterEntry *entry = g_new(RosterEntry, 1);
    *entry = (RosterEntry){.name = g_strdup(name), .offset = ON_DISK};
    g_ptr_array_add(roster->entries, entry);
    return entry;
}

static RosterEntry *add_source(Roster *roster, const char *name)
{
    RosterEntry *entry = add_entry(roster, name);
    /* A stray ".txt" after a language's extension is overlooked. */
    g_autofree char *extension = naming_extension(name);
    g_autofree char *plain = g_strconcat(".", extension, NULL);
    entry->language = roster->language ?: languages_for_file(roster->languages, plain, NULL);
    if (!entry->language)
        entry->language = languages_for_file(roster->languages, name, &entry->refusal);
    return entry;
}

static bool is_output_only(const Language *language)
{
    return language && g_str_equal(language->id, LANGUAGE_OUTPUT_ONLY);
}

static gint64 size_limit(const Roster *roster, const Language *language)
{
    return is_output_only(language) ? roster->settings->max_output_source : roster->settings->max_source;
}

static bool has_extension(const char *name, const char *extension)
{
    const char *dot = strrchr(name, '.');
    return dot && g_ascii_strcasecmp(dot + 1, extension) == 0;
}

/* What editors and file managers leave behind, anywhere in a relative path. */
static bool is_litter(const char *path)
{
    static const char *const NAMES[] = {"__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini", NULL};
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    for (char **part = parts; *part; part++)
        if ((**part == '.' && (*part)[strspn(*part, ".")]) || g_strv_contains(NAMES, *part))
            return true;
    return g_str_has_suffix(path, "~");
}

/* Whether or not this machine has its toolchain. */
static bool is_source(const Roster *roster, const char *name)
{
    g_autoptr(GError) cause = NULL;
    return languages_for_file(roster->languages, name, &cause) || error_code(cause) == ERROR_NOT_FOUND;
}

/* A zip of answers, such as NAME.out, and no source is one output-only submission, and not a class. */
static bool holds_outputs(const Roster *roster, GBytes *content)
{
    g_autoptr(Zip) zip = roster->language ? NULL : zip_open(content, NULL);
    bool any = is_output_only(roster->language);
    for (const char *member; zip && (member = zip_next(zip, NULL));) {
        if (is_litter(member))
            continue;
        if (has_extension(member, "zip") || is_source(roster, member))
            return false;
        any = any ||
              g_regex_match_simple("\\.(out|ans)$|(^|/)output_[^/]*\\.txt$", member, G_REGEX_CASELESS | G_REGEX_RAW, 0);
    }
    return any;
}

static void keep(Roster *roster, RosterEntry *entry, GBytes *content)
{
    entry->offset = spool_size(roster->spool);
    entry->size = (gint64)g_bytes_get_size(content);
    if (entry->size > 0)
        spool_write(roster->spool, entry->offset, g_bytes_get_data(content, NULL), entry->size, &entry->refusal);
}

static GBytes *unpack(Roster *roster, Zip *zip, gint64 limit, GError **error)
{
    GBytes *content = zip_read(zip, limit, error);
    roster->unpacked += content ? (gint64)g_bytes_get_size(content) : limit;
    return content;
}

static void add_zip(Roster *roster, const char *name, GBytes *content, int depth);

static void add_member(Roster *roster, Zip *zip, const char *name, int depth)
{
    g_autoptr(GBytes) content = NULL;
    if (depth < MAX_ZIP_DEPTH && has_extension(name, "zip")) {
        GError *cause = NULL;
        if ((content = unpack(roster, zip, roster->settings->max_output_source, &cause)))
            add_zip(roster, name, content, depth + 1);
        else
            add_entry(roster, name)->refusal = cause;
        return;
    }
    RosterEntry *entry = add_source(roster, name);
    if (entry->language && (content = unpack(roster, zip, size_limit(roster, entry->language), &entry->refusal)))
        keep(roster, entry, content);
}

static bool add_members(Roster *roster, const char *name, GBytes *content, int depth, GError **error)
{
    g_autoptr(Zip) zip = zip_open(content, error);
    for (const char *member; zip && (member = zip_next(zip, error));) {
        if (roster->unpacked > roster->settings->max_package) {
            g_autofree char *most = size_text(roster->settings->max_package);
            return fail(error, ERROR_TOO_BIG, "The rest is past the limit of %s unpacked (max_package).", most);
        }
        g_autofree char *path = g_strconcat(name, "/", member, NULL);
        if (!is_litter(member))
            add_member(roster, zip, path, depth);
    }
    return !*error;
}

static int by_name(const void *a, const void *b)
{
    return strcmp((*(RosterEntry *const *)a)->name, (*(RosterEntry *const *)b)->name);
}

static void add_zip(Roster *roster, const char *name, GBytes *content, int depth)
{
    if (holds_outputs(roster, content)) {
        RosterEntry *entry = add_entry(roster, name);
        entry->language = languages_find(roster->languages, LANGUAGE_OUTPUT_ONLY, &entry->refusal);
        if (depth > 1)
            keep(roster, entry, content);
        return;
    }
    guint first = roster->entries->len;
    GError *cause = NULL;
    if (!add_members(roster, name, content, depth, &cause))
        add_entry(roster, name)->refusal = cause;
    else if (roster->entries->len == first)
        fail(&add_entry(roster, name)->refusal, ERROR_INVALID, "The zip has no file in it.");
    qsort(roster->entries->pdata + first, roster->entries->len - first, sizeof(void *), by_name);
}

static void add_zip_file(Roster *roster, const char *path)
{
    GError *cause = NULL;
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, &cause);
    g_autoptr(GBytes) content = file ? g_mapped_file_get_bytes(file) : NULL;
    if (content)
        add_zip(roster, path, content, 1);
    else
        add_entry(roster, path)->refusal = cause;
}

/* The folders that a walk is in, so that a link back to one is not followed. */
typedef struct Ancestor Ancestor;
struct Ancestor {
    struct stat info;
    const Ancestor *parent;
};

static void add_path(Roster *roster, const char *path, const Ancestor *parent);

static void add_folder(Roster *roster, const char *path, const Ancestor *folder)
{
    for (const Ancestor *above = folder->parent; above; above = above->parent)
        if (above->info.st_dev == folder->info.st_dev && above->info.st_ino == folder->info.st_ino)
            return;
    GError *cause = NULL;
    guint first = roster->entries->len;
    g_auto(GStrv) names = file_list(path, &cause);
    for (char **name = names; name && *name; name++) {
        g_autofree char *child = g_build_filename(path, *name, NULL);
        if (!is_litter(*name))
            add_path(roster, child, folder);
    }
    if (!cause && roster->entries->len == first)
        fail(&cause, ERROR_INVALID, "The folder has no file in it.");
    if (cause)
        add_entry(roster, path)->refusal = cause;
}

static void add_path(Roster *roster, const char *path, const Ancestor *parent)
{
    Ancestor self = {.parent = parent};
    if (stat(path, &self.info) != 0)
        fail_errno(&add_entry(roster, path)->refusal, "It cannot be read");
    else if (S_ISDIR(self.info.st_mode))
        add_folder(roster, path, &self);
    else if (parent && !S_ISREG(self.info.st_mode))
        fail(&add_entry(roster, path)->refusal, ERROR_INVALID, "It is not a regular file.");
    else if (has_extension(path, "zip"))
        add_zip_file(roster, path);
    else
        add_source(roster, path);
}

void roster_add(Roster *roster, const char *path)
{
    add_path(roster, path, NULL);
}

void roster_add_project(Roster *roster, const char *path)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR) || gather_is_archive(path, NULL))
        add_entry(roster, path)->is_project = true;
    else
        add_path(roster, path, NULL);
}

static bool check_source(GBytes *source, const Language *language, GError **error)
{
    size_t size = 0;
    const char *text = g_bytes_get_data(source, &size);
    if (size == 0)
        return fail(error, ERROR_INVALID, "It is empty.");
    if (!is_output_only(language) && !text_is_utf16(text, size) && memchr(text, '\0', MIN(size, TEXT_SAMPLE)))
        return fail(error, ERROR_INVALID, "It is a binary file, not source code. Hand in the source, as plain text.");
    return true;
}

static FileSet *gather_project(const Roster *roster, const char *path, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return fileset_from_folder(path, roster->settings, error);
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, error);
    if (!file)
        return NULL;
    g_autoptr(GBytes) archive = g_mapped_file_get_bytes(file);
    return fileset_from_archive(archive, roster->settings, error);
}

/* Files that have no one language are left to the judge, which says so in a CE. */
static bool read_project(const Roster *roster, RosterEntry *entry, Job *job, GError **error)
{
    job->files = gather_project(roster, entry->name, error);
    if (!job->files)
        return false;
    g_autoptr(GHashTable) extensions = languages_by_extension(roster->languages);
    g_auto(Survey) survey = survey_files(job->files, extensions, job->problem, NULL);
    if (!roster->language && survey.fault)
        return true;
    entry->language = roster->language ?: languages_find(roster->languages, survey.language, error);
    if (!entry->language)
        return false;
    job->language = entry->language->id;
    return true;
}

bool roster_read(Roster *roster, RosterEntry *entry, Job *job, GError **error)
{
    if (entry->refusal) {
        g_propagate_error(error, g_error_copy(entry->refusal));
        return false;
    }
    if (entry->is_project)
        return read_project(roster, entry, job, error);
    job->language = entry->language->id;
    job->name = entry->name;
    if (entry->offset == ON_DISK)
        job->source = file_read(entry->name, size_limit(roster, entry->language), error);
    else
        job->source = spool_read(roster->spool, entry->offset, entry->size, error);
    return job->source && check_source(job->source, entry->language, error);
}
