/* People from sheets: ICPC's tab-separated files, and a teacher's people.csv. Each row becomes ICPC's entries. */
#include "grader/base/error.h"
#include "grader/base/text.h"
#include "grader/contest/folder.h"

/* The keys that the columns of each .tsv file stand for. */
static const struct {
    const char *list;
    guint needed; /* columns, of which the last may not be empty */
    const char *columns[9];
} TSV_FILES[] = {
    {"groups", 2, {"id", "name"}},
    {"teams", 4, {"id", "icpc_id", "group_id", "name", "institution", "short_name", "country", "institution_id"}},
    {"accounts", 3, {"type", "name", "username", "password"}},
};

static const char *const PEOPLE_COLUMNS[] = {"id", "name", "group", "password", "role", "team", NULL};

static void set_unless_empty(json_t *entry, const char *key, const char *text)
{
    if (text && *text)
        json_object_set_new(entry, key, json_string(text));
}

/* A cell that begins with a quote goes on to the next one, and would take the people in between with it. */
static bool take_cell(json_t *entry, const char *key, const char *cell, const char *place, GError **error)
{
    if (strpbrk(cell, "\r\n"))
        return fail(error, ERROR_INVALID,
                    "%s: the %s goes on over several lines. Keep it on one; if it begins with a quote, write it as "
                    "\"\"\"Hello\"\" World\".",
                    place, key);
    set_unless_empty(entry, key, cell);
    return true;
}

/* Takes `entry`, and adds it unless an earlier row has. */
static bool add_once(ContestFolder *folder, const char *list, json_t *entry, const char *place, GError **error)
{
    G_GNUC_UNUSED g_autoptr(json_t) taken = entry;
    if (folder_has(folder, list, folder_text(entry, "id")))
        return true;
    return folder_add_people(folder, list, entry, place, error);
}

/* A row of teams.tsv names its institution in full, and may name a group that no file lists. */
static bool add_what_team_names(ContestFolder *folder, json_t *team, const char *place, GError **error)
{
    const char *group = folder_text(team, "group_id");
    bool groups_listed = folder_find(folder, "groups.tsv") || folder_find(folder, "groups.json");
    if (group && !groups_listed && !add_once(folder, "groups", json_pack("{ss}", "id", group), place, error))
        return false;

    const char *name = folder_text(team, "short_name") ?: folder_text(team, "institution");
    const char *id = folder_text(team, "institution_id") ?: name;
    if (!id)
        return true;
    /* ICPC's own export writes INST-123 and INST-U-123 for organization 123. */
    if (g_str_has_prefix(id, "INST-"))
        id = strrchr(id, '-') + 1;
    set_unless_empty(team, "organization_id", id);
    json_t *organization = json_pack("{ss}", "id", id);
    set_unless_empty(organization, "name", name);
    set_unless_empty(organization, "formal_name", folder_text(team, "institution"));
    set_unless_empty(organization, "country", folder_text(team, "country"));
    return add_once(folder, "organizations", organization, place, error);
}

/* The first line names the format and its version, as in "teams<TAB>1". */
static bool is_tsv_header(const CsvSheet *sheet, const char *list)
{
    g_autofree char *first = g_ascii_strdown(csv_sheet_cell(sheet, 0, 0), -1);
    return g_str_has_prefix(first, list) || g_str_equal(first, "file_version");
}

bool folder_read_tsv(ContestFolder *folder, const char *list, const char *name, GError **error)
{
    size_t kind = 0;
    while (!g_str_equal(TSV_FILES[kind].list, list))
        kind++;
    g_autoptr(CsvSheet) sheet = folder_read_sheet(folder, name, error);
    if (!sheet)
        return false;
    if (csv_sheet_rows(sheet) == 0 || !is_tsv_header(sheet, list))
        return fail(error, ERROR_INVALID, "%s lacks its first line. Begin it with \"%s\", a tab and \"1\".", name,
                    list);

    const char *const *columns = TSV_FILES[kind].columns;
    for (guint row = 1; row < csv_sheet_rows(sheet); row++) {
        g_autofree char *place = g_strdup_printf("%s line %u", name, csv_sheet_line(sheet, row));
        if (!*csv_sheet_cell(sheet, row, TSV_FILES[kind].needed - 1)) {
            g_autofree char *order = g_strjoinv(", ", (GStrv)columns);
            return fail(error, ERROR_INVALID, "%s has too few fields. Write these with tabs between them: %s.", place,
                        order);
        }
        g_autoptr(json_t) entry = json_object();
        for (guint column = 0; columns[column]; column++) {
            const char *cell = csv_sheet_cell(sheet, row, column);
            if (!g_str_equal(cell, "null") && !take_cell(entry, columns[column], cell, place, error))
                return false;
        }
        if (g_str_equal(list, "teams") && !add_what_team_names(folder, entry, place, error))
            return false;
        if (!folder_add_people(folder, list, entry, place, error))
            return false;
    }
    return true;
}

/* A team is in the group of each of its members. */
static void join_group(ContestFolder *folder, const char *team_id, const char *group)
{
    const json_t *teams = json_object_get(folder->document, "teams");
    size_t place = json_array_size(teams) - 1;
    while (!g_str_equal(folder_text(json_array_get(teams, place), "id"), team_id))
        place--;
    json_t *team = json_array_get(teams, place);
    if (!json_object_get(team, "group_ids"))
        json_object_set_new(team, "group_ids", json_array());
    json_t *groups = json_object_get(team, "group_ids");
    for (size_t i = 0; i < json_array_size(groups); i++)
        if (g_str_equal(json_string_value(json_array_get(groups, i)), group))
            return;
    json_array_append_new(groups, json_string(group));
}

/* `person` has a key for each filled column of people.csv. A student is their own team unless the row names one. */
static bool add_person(ContestFolder *folder, const json_t *person, const char *place, GError **error)
{
    const char *id = folder_text(person, "id");
    const char *group = folder_text(person, "group");
    const char *shared = folder_text(person, "team");
    const char *role_word = folder_text(person, "role") ?: "team";
    if (!id || !folder_text(person, "name"))
        return fail(error, ERROR_INVALID, "%s has no %s. Fill it in, or remove the row.", place, id ? "name" : "id");
    if (g_regex_match_simple("^\\d[.,]\\d+E\\+\\d+$", id, 0, 0))
        return fail(error, ERROR_INVALID,
                    "%s: a spreadsheet has rounded the id to %s. Format that column as text, and fill it in again.",
                    place, id);

    ContestAccountRole role;
    if (folder_parse_role(role_word, &role) && role == ACCOUNT_TEAM) {
        if (group && !add_once(folder, "groups", json_pack("{ss}", "id", group), place, error))
            return false;
        g_autoptr(json_t) team = json_pack("{ss}", "id", shared ?: id);
        set_unless_empty(team, "name", shared ?: folder_text(person, "name"));
        bool joins = shared && folder_has(folder, "teams", shared);
        if (!joins && !folder_add_people(folder, "teams", team, place, error))
            return false;
        if (group)
            join_group(folder, shared ?: id, group);
    }
    g_autoptr(json_t) account = json_pack("{ssssss}", "username", id, "type", role_word, "team_id", shared ?: id);
    set_unless_empty(account, "name", folder_text(person, "name"));
    set_unless_empty(account, "password", folder_text(person, "password"));
    return folder_add_people(folder, "accounts", account, place, error);
}

static bool check_header(const CsvSheet *sheet, guint header, const char *name, GError **error)
{
    for (guint column = 0; column < csv_sheet_columns(sheet, header); column++) {
        const char *title = csv_sheet_cell(sheet, header, column);
        const char *nearest = text_nearest(title, PEOPLE_COLUMNS);
        if (!nearest)
            continue;
        int proper = csv_sheet_find(sheet, header, nearest);
        if (proper < 0)
            return fail(error, ERROR_INVALID, "%s: there is no column \"%s\". Did you mean \"%s\"? If not, remove it.",
                        name, title, nearest);
        if (proper != (int)column && g_ascii_strcasecmp(title, nearest) == 0)
            return fail(error, ERROR_INVALID, "%s has two columns \"%s\". Keep one.", name, nearest);
    }
    return true;
}

bool folder_read_people_csv(ContestFolder *folder, const char *name, GError **error)
{
    g_autoptr(CsvSheet) sheet = folder_read_sheet(folder, name, error);
    if (!sheet)
        return false;
    /* A title may stand above the header. */
    guint header = 0;
    while (header < csv_sheet_rows(sheet) && csv_sheet_find(sheet, header, "id") < 0)
        header++;
    if (header == csv_sheet_rows(sheet) || csv_sheet_find(sheet, header, "name") < 0)
        return fail(error, ERROR_INVALID, "%s needs the columns \"id\" and \"name\". Put those in its first row.",
                    name);
    if (!check_header(sheet, header, name, error))
        return false;
    if (header + 1 == csv_sheet_rows(sheet))
        return fail(error, ERROR_INVALID, "%s lists nobody. Add the people, or remove it to let anyone in.", name);

    for (guint row = header + 1; row < csv_sheet_rows(sheet); row++) {
        g_autofree char *place = g_strdup_printf("%s line %u", name, csv_sheet_line(sheet, row));
        for (guint column = csv_sheet_columns(sheet, header); column < csv_sheet_columns(sheet, row); column++)
            if (*csv_sheet_cell(sheet, row, column))
                return fail(error, ERROR_INVALID,
                            "%s has more cells than the header. Put quotes around a cell that holds a \"%c\".", place,
                            csv_sheet_separator(sheet));
        g_autoptr(json_t) person = json_object();
        for (const char *const *title = PEOPLE_COLUMNS; *title; title++) {
            int column = csv_sheet_find(sheet, header, *title);
            if (column >= 0 && !take_cell(person, *title, csv_sheet_cell(sheet, row, column), place, error))
                return false;
        }
        if (!add_person(folder, person, place, error))
            return false;
    }
    return true;
}
