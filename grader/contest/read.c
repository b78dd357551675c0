/* Which files a contest's folder may have, and the order in which they are read. */
#include "grader/contest/read.h"

#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/contest/folder.h"
#include "grader/contest/password.h"

static const char *const MAIN_FILES[] = {"contest.yaml", "contest.yml", "homework.yaml", "homework.yml", NULL};

/* Each list may refer to those before it. */
static const struct {
    const char *list;
    const char *files[6];
} PEOPLE_FILES[] = {
    {"groups", {"groups.json", "groups.yaml", "groups.tsv"}},
    {"organizations", {"organizations.json", "organizations.yaml"}},
    {"teams", {"teams.json", "teams.yaml", "teams.tsv", "teams2.tsv"}},
    {"accounts", {"accounts.yaml", "accounts.yml", "accounts.json", "accounts.tsv"}},
};

static void folder_clear(ContestFolder *folder)
{
    g_strfreev(folder->names);
    json_decref(folder->document);
    json_decref(folder->places);
    g_clear_pointer(&folder->passwords, g_hash_table_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ContestFolder, folder_clear)

bool contest_detect(const char *path)
{
    g_auto(ContestFolder) folder = {.names = file_list(path, NULL)};
    for (const char *const *name = MAIN_FILES; folder.names && *name; name++)
        if (folder_find(&folder, *name))
            return true;
    return false;
}

static bool read_entries(ContestFolder *folder, const char *list, const char *name, GError **error)
{
    g_autoptr(json_t) entries = folder_read_value(folder, name, error);
    if (!entries)
        return false;
    if (!json_is_array(entries) && !json_is_null(entries))
        return fail(error, ERROR_INVALID, "%s is not a list. Write one entry for each of the %s.", name, list);
    for (size_t i = 0; i < json_array_size(entries); i++) {
        g_autofree char *place = g_strdup_printf("%s entry %zu", name, i + 1);
        if (!folder_add_people(folder, list, json_array_get(entries, i), place, error))
            return false;
    }
    return true;
}

static bool read_people(ContestFolder *folder, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(PEOPLE_FILES); i++) {
        const char *name;
        if (!folder_find_one(folder, PEOPLE_FILES[i].files, &name, error))
            return false;
        if (!name)
            continue;
        bool tabs = folder_name_ends(name, ".tsv");
        if (tabs && !folder_read_tsv(folder, PEOPLE_FILES[i].list, name, error))
            return false;
        if (!tabs && !read_entries(folder, PEOPLE_FILES[i].list, name, error))
            return false;
    }
    const char *people = folder_find(folder, "people.csv");
    if (people)
        return folder_read_people_csv(folder, people, error);

    /* With no list of people anyone may take part, so a list that we cannot read must not pass unseen. */
    for (GStrv name = folder->names; *name; name++)
        if (g_ascii_strncasecmp(*name, "people.", strlen("people.")) == 0)
            return fail(error, ERROR_INVALID, "%s is not read. Save it as people.csv, or remove it.", *name);
    return true;
}

static bool read_terms_and_problems(ContestFolder *folder, GError **error)
{
    const char *name;
    if (!folder_find_one(folder, MAIN_FILES, &name, error))
        return false;
    if (!name)
        return fail(error, ERROR_INVALID, "There is no contest.yaml or homework.yaml at the top. Add one.");
    g_autoptr(json_t) settings = folder_read_value(folder, name, error);
    if (!settings)
        return false;
    if (!json_is_object(settings) && !json_is_null(settings))
        return fail(error, ERROR_INVALID,
                    "%s has no settings. Write each as \"key: value\", with a space after the colon.", name);
    bool homework = g_ascii_tolower(*name) == 'h';
    json_t *terms = contest_terms_tidy(settings, homework, error);
    if (!terms)
        return false;
    json_object_set_new(folder->document, "homework", json_boolean(homework));
    json_object_set_new(folder->document, "terms", terms);
    return folder_read_problems(folder, settings, name, error);
}

Contest *contest_read_withheld(const char *path, const char *id, GHashTable *withheld, GHashTable **passwords,
                               GError **error)
{
    static const char *const LISTS[] = {"problems", "groups", "organizations", "teams", "accounts"};
    g_auto(ContestFolder) folder = {.path = path, .names = file_list(path, error), .withheld = withheld};
    if (!folder.names)
        return NULL;
    folder.document = json_pack("{so}", "id", json_text(id, -1));
    folder.places = json_object();
    folder.passwords = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, password_free);
    for (size_t i = 0; i < G_N_ELEMENTS(LISTS); i++) {
        json_object_set_new(folder.document, LISTS[i], json_array());
        json_object_set_new(folder.places, LISTS[i], json_object());
    }

    if (!read_terms_and_problems(&folder, error))
        return NULL;
    if (!read_people(&folder, error))
        return NULL;
    Contest *contest = contest_from_document(folder.document, error);
    if (contest && passwords)
        *passwords = g_steal_pointer(&folder.passwords);
    return contest;
}

Contest *contest_read(const char *path, const char *id, GHashTable **passwords, GError **error)
{
    return contest_read_withheld(path, id, NULL, passwords, error);
}
