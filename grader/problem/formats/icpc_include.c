/* An ICPC package's include/: the files that are laid over a submission before it is built. */
#include "grader/base/error.h"
#include "grader/files/naming.h"
#include "grader/problem/formats/exercise.h"
#include "grader/problem/formats/icpc.h"

#define USUAL_NAME "submission"
#define MAX_NAMES_TRIED 200

/* The search for the name by which the included code asks for the submission. */
typedef struct {
    Package *package;
    GString *code;   /* of all included files */
    GHashTable *own; /* their stems, and those that were tried */
    char *found;
    int entries;
} NameSearch;

/* Reads the manifest's files from `first` on, which is where their constants are replaced. */
static bool read_included(NameSearch *search, guint first, GError **error)
{
    const GPtrArray *files = search->package->manifest->other_files;
    for (guint i = first; i < files->len; i++) {
        VersionFile *file = files->pdata[i];
        file->content = package_read_program(search->package, file->source, error);
        if (!file->content)
            return false;
        g_hash_table_add(search->own, naming_stem(file->name));
        if (package_language(search->package, file->name) || naming_is_c_header(file->name))
            g_string_append_len(search->code, g_bytes_get_data(file->content, NULL),
                                (gssize)g_bytes_get_size(file->content));
        g_string_append_c(search->code, '\n');
    }
    return true;
}

static bool is_asked_for(const NameSearch *search, const char *stem)
{
    g_autofree char *word = g_regex_escape_string(stem, -1);
    g_autofree char *pattern = g_strdup_printf(
        "^\\s*+(from|import|mod|uses)\\s++\\.?%s\\b|\\b(include|require(_relative)?|from)[ (]*+[\"'](\\./)?%s[.\"']",
        word, word);
    return g_regex_match_simple(pattern, search->code->str, G_REGEX_RAW | G_REGEX_MULTILINE, 0);
}

/* The format keeps a submission's own file names, and a lone source has none here. The author's show what is meant. */
static void search_folder(NameSearch *search, const char *folder)
{
    g_auto(GStrv) names = package_list(search->package, folder, NULL);
    for (GStrv name = names; name && *name && !search->found && search->entries++ < MAX_NAMES_TRIED; name++) {
        if (package_is_folder(search->package, *name)) {
            search_folder(search, *name);
            continue;
        }
        g_autofree char *stem = naming_stem(*name);
        bool is_new = package_language(search->package, *name) && g_hash_table_add(search->own, g_strdup(stem));
        if (is_new && g_utf8_validate(stem, -1, NULL) && is_asked_for(search, stem))
            search->found = g_steal_pointer(&stem);
    }
}

/* `words` has the languages so far. A folder for one that is not known here is kept, as another runner may know it. */
static bool take_language(Package *package, const char *folder, GHashTable *words, GError **error)
{
    g_autofree char *code = g_ascii_strdown(base_name(folder), -1);
    const char *word = icpc_language_word(code);
    if (!g_hash_table_add(words, g_strdup(word))) {
        package_warn(package, "%s is not used, as an earlier folder there is for the same language here.", folder);
        package_use(package, folder);
        return true;
    }
    if (!g_str_equal(word, "default") && !g_hash_table_contains(package->extensions, word))
        package_warn(package, "%s is for no language that is known here. Correct its name, or define that language.",
                     folder);
    g_autofree char *target = g_build_filename(PROBLEM_INCLUDE, word, NULL);
    g_auto(GStrv) names = exercise_take_folder(package, folder, target, error);
    return names != NULL;
}

bool icpc_read_include(Package *package, GError **error)
{
    g_autofree char *top = package_find(package, "", "include");
    g_auto(GStrv) folders = package_list(package, top, error);
    if (!folders)
        return false;
    guint first = package->manifest->other_files->len;
    g_autoptr(GHashTable) words = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (GStrv folder = folders; *folder; folder++) {
        if (!package_is_folder(package, *folder) &&
            g_ascii_strncasecmp(base_name(*folder), "readme", strlen("readme")) == 0)
            continue;
        if (!package_is_folder(package, *folder))
            return fail(
                error, ERROR_INVALID,
                "%s is for no language. Move it into include/default/, or a language's folder such as include/cpp/.",
                *folder);
        if (!take_language(package, *folder, words, error))
            return false;
    }
    if (package->manifest->other_files->len == first)
        return true;

    g_autoptr(GString) code = g_string_new("");
    g_autoptr(GHashTable) own = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    NameSearch search = {package, code, own};
    if (!read_included(&search, first, error))
        return false;
    search_folder(&search, "attachments");
    search_folder(&search, "submissions/accepted");
    package->manifest->saved_as = search.found ?: g_strdup(USUAL_NAME);
    return true;
}
