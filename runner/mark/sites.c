/* How each site names the files of its export, and those that it takes back. */
#include "runner/mark/sites.h"

#include <string.h>

#define CLASSROOM_SUFFIX "-submissions"

static void replace(char **field, char *value)
{
    g_free(*field);
    *field = value;
}

/* Moodle splits the name at underscores, and looks only at the id and the plugin. */
static char *moodle_feedback_name(const ExportEntry *entry, const char *id, const char *name)
{
    g_autofree char *plain = g_utf8_substring(name, 0, MIN(g_utf8_strlen(name, -1), 50));
    g_strdelimit(plain, "_/\\:*?\"<>|.~\t\r\n", ' ');
    g_autofree char *number = g_strdelimit(g_strdup(id), "/\\", ' ');
    return g_strdup_printf("%s_%.50s_assignsubmission_file/feedback.txt", plain, number);
}

/* Canvas looks for the ids of the student and of one of their files. */
static char *canvas_feedback_name(const ExportEntry *entry, const char *id, const char *name)
{
    return g_strconcat(entry->reply, "feedback.txt", NULL);
}

/* A receipt pairs each file's name in the export with the one that its author gave it. */
static void restore_names(ExportAttempt *attempt, const char *receipt)
{
    static GRegex *pair;
    if (!pair)
        pair =
            g_regex_new("^\\s*Original filename: ([^/\\r\\n]+)\\s+Filename: ([^\\r\\n]+)", G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) found = NULL;
    for (g_regex_match(pair, receipt, 0, &found); g_match_info_matches(found); g_match_info_next(found, NULL)) {
        g_autofree char *exported = g_match_info_fetch(found, 2);
        for (guint i = 0; i < attempt->files->len; i++) {
            ExportFile *file = attempt->files->pdata[i];
            if (g_str_equal(file->listed->name, exported))
                replace(&file->name, g_match_info_fetch(found, 1));
        }
    }
}

/* A receipt begins "Name: Ana García (agarcia)". Only it tells where a user name with an underscore starts. */
static void read_receipt(const Listing *listing, ExportEntry *entry, ExportAttempt *attempt)
{
    static GRegex *heading;
    if (!heading)
        heading = g_regex_new("^[^:\\n]+: *(.*?) *\\(([^()\\n]+)\\)\\s*?\\n", 0, 0, NULL);
    g_autoptr(GBytes) bytes = attempt->receipt ? listing_read(listing, attempt->receipt, NULL) : NULL;
    if (!bytes || g_bytes_get_size(bytes) == 0)
        return;
    g_autofree char *text = g_utf8_make_valid(g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes));
    restore_names(attempt, text);
    g_autoptr(GMatchInfo) found = NULL;
    if (!g_regex_match(heading, text, 0, &found))
        return;
    g_autofree char *id = g_match_info_fetch(found, 2);
    g_autofree char *ending = g_strconcat("_", id, NULL);
    if (g_str_has_suffix(entry->top, ending))
        replace(&entry->id, g_steal_pointer(&id));
    replace(&entry->name, g_match_info_fetch(found, 1));
}

static void blackboard_finish(const Listing *listing, GPtrArray *entries)
{
    for (guint i = 0; i < entries->len; i++) {
        ExportEntry *entry = entries->pdata[i];
        for (guint j = 0; j < entry->attempts->len; j++)
            read_receipt(listing, entry, entry->attempts->pdata[j]);
        entry->assignment = g_strndup(entry->top, strlen(entry->top) - strlen(entry->id) - 1);
    }
}

/* "hw1-" for the clones in hw1-submissions/; or NULL. */
static char *classroom_prefix(const Listing *listing)
{
    if (!g_str_has_suffix(listing->wrapper, CLASSROOM_SUFFIX))
        return NULL;
    return g_strndup(listing->wrapper, strlen(listing->wrapper) - strlen(CLASSROOM_SUFFIX) + 1);
}

static bool classroom_recognise(const Listing *listing)
{
    g_autofree char *prefix = classroom_prefix(listing);
    guint clones = 0;
    for (guint i = 0; prefix && i < listing->files->len; i++)
        clones += g_str_has_prefix(((ListedFile *)listing->files->pdata[i])->name, prefix);
    return clones > listing->files->len / 2;
}

/* What all the names begin with, up to a hyphen. */
static char *shared_prefix(const GPtrArray *entries)
{
    char *prefix = g_strdup(((ExportEntry *)entries->pdata[0])->top);
    for (guint i = 0; i < entries->len; i++) {
        const char *top = ((ExportEntry *)entries->pdata[i])->top;
        while (*prefix && !(g_str_has_suffix(prefix, "-") && g_str_has_prefix(top, prefix)))
            prefix[strlen(prefix) - 1] = '\0';
    }
    return prefix;
}

/* A repository is SLUG-LOGIN, and both may have hyphens. */
static void classroom_finish(const Listing *listing, GPtrArray *entries)
{
    g_autofree char *prefix = classroom_prefix(listing) ?: shared_prefix(entries);
    for (guint i = 0; i < entries->len; i++) {
        ExportEntry *entry = entries->pdata[i];
        if (!g_str_has_prefix(entry->top, prefix) || g_str_equal(entry->top, prefix))
            continue;
        replace(&entry->id, g_strdup(entry->top + strlen(prefix)));
        replace(&entry->name, g_strdup(entry->id));
    }
}

const CourseSite COURSE_SITES[] = {
    {
        /* Ana García_4100_assignsubmission_file/sum.py, or with _ for the slash. The default team has no id. */
        .name = "moodle",
        .title = "Moodle",
        .pattern = "^(?<top>(?<name>[^/]*?)(_(?<id>\\d+))?)_assignsubmission_"
                   "((?<text>onlinetext|comments).*|[a-z0-9]+(_?/|_)(?<file>.*))$",
        .feedback_name = moodle_feedback_name,
        .has_own_ids = true,
        .upload_feedback = "\"Upload multiple feedback files in a zip\", among the assignment's grading actions",
    },
    {
        /* Homework 1_agarcia_attempt_2026-03-01-09-00-00_sum.py. The word "attempt" is translated. */
        .name = "blackboard",
        .title = "Blackboard",
        .pattern = "^(?<top>[^/]*?_(?<id>[^_/]+))_[^_/\\d]+_(?<stamp>\\d{4}(-\\d\\d){5})"
                   "((?<receipt>\\.txt)|_(?<file>[^/]+))$",
        .finish = blackboard_finish,
        .has_own_ids = true,
    },
    {
        /* garcíaana_LATE_4100_90001_sum.py, or LATE_anon_a1B2c_90001_sum.py */
        .name = "canvas",
        .title = "Canvas",
        .pattern = "^(?<reply>(?<top>(?<late>LATE_)?(?<id>anon_(?!\\d+_)[A-Za-z0-9]+)|"
                   "(?<name>[^/]*?)_(?<late>LATE_|late_)?(?<id>\\d+))_(\\d+_|(?=(text|link)\\.html$)))"
                   "((?<text>(text|link)\\.html)|(?<file>[^/]+))$",
        .feedback_name = canvas_feedback_name,
        .has_own_ids = true,
        .flags_late = true,
        .renumbers = true,
        .upload_feedback = "\"Re-Upload Submissions\", on the assignment's page",
    },
    {
        /* hw1-submissions/hw1-agarcia/sum.py */
        .name = "classroom",
        .title = "GitHub Classroom",
        .pattern = "^(?<top>[^/]+)/(?<file>.*)$",
        .recognise = classroom_recognise,
        .finish = classroom_finish,
    },
    {
        /* ana/sum.py or ana.zip */
        .name = "folders",
        .title = "a folder or archive for each student",
        .pattern = "^((?<top>[^/]+)/(?<file>.*)|(?<file>(?<top>(?<id>[^/]+?)\\.(?i:zip|tar\\.gz|tgz|7z|rar|tar))))$",
    },
    {
        /* ana.py. Any heap of files would fit, so this kind must be asked for. */
        .name = "files",
        .title = "one file for each student",
        .pattern = "^(?<file>(?<top>(?<id>[^/]+?)(\\.[^./]+|\\.[^./]+\\.txt|\\.tar\\.gz)))$",
        .must_be_named = true,
    },
    {NULL},
};
