/* The files of a contest's folder, and the entries made from them. */
#include "grader/contest/folder.h"

#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/base/normalise.h"
#include "grader/base/text.h"
#include "grader/base/yaml.h"
#include "grader/contest/read.h"

const char *folder_find(const ContestFolder *folder, const char *name)
{
    for (GStrv each = folder->names; *each; each++)
        if (g_ascii_strcasecmp(*each, name) == 0)
            return *each;
    return NULL;
}

bool folder_find_one(const ContestFolder *folder, const char *const *names, const char **found, GError **error)
{
    *found = NULL;
    for (; *names; names++) {
        const char *name = folder_find(folder, *names);
        if (name && *found)
            return fail(error, ERROR_INVALID, "The folder has both %s and %s. Keep one.", *found, name);
        if (name)
            *found = name;
    }
    return true;
}

bool folder_name_ends(const char *name, const char *ending)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return g_str_has_suffix(lower, ending);
}

static GBytes *read_file(const ContestFolder *folder, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(folder->path, name, NULL);
    GBytes *withheld = folder->withheld ? g_hash_table_lookup(folder->withheld, path) : NULL;
    if (withheld)
        return g_bytes_ref(withheld);
    /* It would lead to a file that was left empty. */
    if (folder->withheld && contest_may_hold_passwords(name) && g_hash_table_size(folder->withheld)) {
        fail(error, ERROR_INVALID, "%s is a link. Pack the file itself instead.", name);
        return NULL;
    }
    return file_read(path, MAX_CONTEST_FILE, error);
}

json_t *folder_read_value(const ContestFolder *folder, const char *name, GError **error)
{
    GBytes *saved = read_file(folder, name, error);
    if (!saved)
        return NULL;
    g_autoptr(GBytes) bytes = normalise(saved, NORMALISE_LINE_ENDS);
    size_t size;
    const char *text = g_bytes_get_data(bytes, &size);
    /* A name or a password with a replaced letter would be another one. */
    if (size && !g_utf8_validate_len(text, size, NULL)) {
        fail(error, ERROR_INVALID, "%s is not in UTF-8. Save it as UTF-8.", name);
        return NULL;
    }
    if (!folder_name_ends(name, ".json"))
        return yaml_parse_value(bytes, name, error);

    json_error_t cause;
    json_t *value = json_loadb(size ? text : "", size, JSON_REJECT_DUPLICATES, &cause);
    /* jansson's own words quote the file, which may hold passwords. */
    if (!value)
        fail(error, ERROR_INVALID, "%s is not valid JSON at line %d, column %d. %s", name, cause.line, cause.column,
             json_error_code(&cause) == json_error_duplicate_key ? "Remove the key that is given twice."
                                                                 : "Check the commas, quotes and brackets there.");
    return value;
}

CsvSheet *folder_read_sheet(const ContestFolder *folder, const char *name, GError **error)
{
    g_autoptr(GBytes) bytes = read_file(folder, name, error);
    if (!bytes)
        return NULL;
    g_autoptr(CsvSheet) sheet = csv_sheet_parse(bytes, folder_name_ends(name, ".tsv") ? '\t' : 0, name, error);
    if (sheet && !csv_sheet_is_unicode(sheet)) {
        fail(error, ERROR_INVALID, "%s is not in UTF-8. Save it as UTF-8; a spreadsheet calls that \"CSV UTF-8\".",
             name);
        return NULL;
    }
    return g_steal_pointer(&sheet);
}

/* A scalar as a new string; NULL if it is empty or no scalar. */
static json_t *scalar_text(const json_t *value)
{
    if (json_is_string(value))
        return json_string_length(value) ? json_copy((json_t *)value) : NULL;
    if (!json_is_number(value) && !json_is_boolean(value))
        return NULL;
    g_autofree char *text = json_print(value);
    return json_string(text);
}

static json_t *tidy_value(json_t *value)
{
    if (json_is_object(value))
        return json_incref(value);
    if (!json_is_array(value))
        return scalar_text(value);
    json_t *list = json_array();
    for (size_t i = 0; i < json_array_size(value); i++)
        json_array_append_new(list, scalar_text(json_array_get(value, i)) ?: json_string(""));
    return list;
}

json_t *folder_tidy_entry(json_t *entry, const char *const *known, GError **error)
{
    if (!json_is_object(entry)) {
        fail(error, ERROR_INVALID, "it has no keys. Give it at least \"%s\".", known[0]);
        return NULL;
    }
    g_autoptr(json_t) tidy = json_object();
    const char *key;
    json_t *value;
    json_object_foreach (entry, key, value) {
        g_autofree char *name = g_strdelimit(g_ascii_strdown(key, -1), "- ", '_');
        const char *nearest = text_nearest(name, known);
        if (nearest && !g_str_equal(nearest, name)) {
            fail(error, ERROR_INVALID, "there is no key \"%s\". Did you mean \"%s\"?", key, nearest);
            return NULL;
        }
        json_t *kept = tidy_value(value);
        if (kept)
            json_object_set_new(tidy, name, kept);
    }
    return g_steal_pointer(&tidy);
}

const char *folder_text(const json_t *entry, const char *key)
{
    return json_string_value(json_object_get(entry, key));
}

static bool check_id(const char *key, const char *id, GError **error)
{
    if (!id)
        return fail(error, ERROR_INVALID, "it has no %s. Add one.", key);
    g_autofree char *visible = text_visible(id, -1);
    bool padded = *id == ' ' || g_str_has_suffix(id, " ");
    if (!g_str_equal(id, visible) || padded || strlen(id) > MAX_CONTEST_ID)
        return fail(error, ERROR_INVALID,
                    "the %s \"%.200s\" cannot be used. Give it at most %d visible characters, with no blank at an end.",
                    key, visible, MAX_CONTEST_ID);
    return true;
}

bool folder_add(ContestFolder *folder, const char *list, const json_t *entry, const char *const *keys,
                const char *place, GError **error)
{
    const char *id = folder_text(entry, keys[0]);
    if (!check_id(keys[0], id, error))
        return false;
    json_t *places = json_object_get(folder->places, list);
    const char *earlier = folder_text(places, id);
    if (earlier)
        return fail(error, ERROR_INVALID, "two %s have the %s \"%s\"; the other is at %s. Give each its own.", list,
                    keys[0], id, earlier);
    json_object_set_new(places, id, json_text(place, -1));

    json_t *kept = json_object();
    for (; *keys; keys++)
        if (json_object_get(entry, *keys))
            json_object_set(kept, *keys, json_object_get(entry, *keys));
    json_array_append_new(json_object_get(folder->document, list), kept);
    return true;
}

bool folder_has(const ContestFolder *folder, const char *list, const char *id)
{
    return json_object_get(json_object_get(folder->places, list), id) != NULL;
}

/* At the top, or in a wrapping folder. A copy such as "accounts.yaml.bak" or "people.xlsx" counts too. */
bool contest_may_hold_passwords(const char *member)
{
    return g_regex_match_simple("^(\\./)?([^/]+/)?(accounts|people|passwords)\\.[^/]*$", member,
                                G_REGEX_CASELESS | G_REGEX_RAW, 0);
}
