/* A contest's problems: which there are, their labels and points, and where each package lies. */
#include <math.h>

#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/base/units.h"
#include "grader/contest/folder.h"

static const char *const LIST_FILES[] = {"problems.yaml", "problems.yml", "problems.json", NULL};
static const char *const ARCHIVE_ENDINGS[] = {".zip", ".kpp", ".tar.gz", ".tgz", NULL};

/* Folders beside contest.yaml that ICPC's tools or a desktop put there. */
static const char *const NOT_PROBLEMS[] = {"contest",     "teams",  "organizations", "groups",   "persons",
                                           "submissions", "config", "registration",  "problems", "__MACOSX",
                                           NULL};

static const char *const KNOWN_KEYS[] = {
    "id",  "short_name", "label", "letter",     "name",      "points",       "max_score",    "color", "colour",
    "rgb", "ordinal",    "uuid",  "time_limit", "timelimit", "memory_limit", "output_limit", NULL};
static const char *const KEPT_KEYS[] = {"id",   "label",      "name",         "points",       "color", "rgb",
                                        "path", "time_limit", "memory_limit", "output_limit", NULL};

typedef struct {
    char *id, *path;
    bool beside; /* the main file, and not in problems/ */
} FoundPackage;

static void found_clear(void *data)
{
    FoundPackage *found = data;
    g_free(found->id);
    g_free(found->path);
}

/* The id of the problem that a folder or an archive would hold, or NULL for any other file. */
static char *package_id(const char *parent, const char *name)
{
    g_autofree char *path = g_build_filename(parent, name, NULL);
    if (*name == '.' || g_str_equal(name, "__MACOSX"))
        return NULL;
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return g_strdup(name);
    for (const char *const *ending = ARCHIVE_ENDINGS; *ending; ending++)
        if (folder_name_ends(name, *ending))
            return g_strndup(name, strlen(name) - strlen(*ending));
    return NULL;
}

/* `below` is the name of problems/, or "" for the folder itself. */
static bool find_packages(const ContestFolder *folder, const char *below, GArray *packages, GError **error)
{
    g_autofree char *parent = g_build_filename(folder->path, below, NULL);
    g_auto(GStrv) names = file_list(parent, error);
    if (!names)
        return false;
    for (GStrv name = names; *name; name++) {
        FoundPackage found = {.id = package_id(parent, *name), .beside = !*below};
        if (!found.id)
            continue;
        found.path = g_build_filename(below, *name, NULL);
        g_array_append_val(packages, found);
    }
    return true;
}

static bool settle_path(json_t *problem, const GArray *packages, GError **error)
{
    const char *id = folder_text(problem, "id");
    const FoundPackage *chosen = NULL;
    for (guint i = 0; i < packages->len; i++) {
        const FoundPackage *found = &g_array_index(packages, FoundPackage, i);
        if (g_ascii_strcasecmp(found->id, id) != 0)
            continue;
        if (chosen && chosen->beside == found->beside)
            return fail(error, ERROR_INVALID, "\"%s\" has two packages, %s and %s. Keep one.", id, chosen->path,
                        found->path);
        chosen = chosen ?: found;
    }
    if (!chosen)
        return fail(error, ERROR_INVALID,
                    "\"%s\" is listed but absent. Put its package in problems/%s/, or take it off the list.", id, id);
    json_object_set_new(problem, "path", json_text(chosen->path, -1));
    return true;
}

/* A submission's name begins with an id or a label, up to the first dot. So each must name one problem only. */
static bool check_name(const ContestFolder *folder, const char *name, GError **error)
{
    if (!g_regex_match_simple("^[A-Za-z0-9_][A-Za-z0-9_-]*\\z", name, 0, 0) || strlen(name) > MAX_CONTEST_ID)
        return fail(error, ERROR_INVALID, "\"%s\" cannot name a problem. Use only letters, digits, - and _.", name);
    const json_t *earlier = json_object_get(folder->document, "problems");
    for (size_t i = 0; i < json_array_size(earlier); i++) {
        const char *id = folder_text(json_array_get(earlier, i), "id");
        const char *label = folder_text(json_array_get(earlier, i), "label");
        if (g_ascii_strcasecmp(name, id) == 0 || g_ascii_strcasecmp(name, label) == 0)
            return fail(error, ERROR_INVALID,
                        "\"%s\" already names the problem \"%s\". Give each problem its own id and label.", name, id);
    }
    return true;
}

/* A to Z, then AA. */
static char *letters(size_t index)
{
    if (index < 26)
        return g_strdup_printf("%c", (int)('A' + index));
    return g_strdup_printf("%c%c", (int)('A' + index / 26 - 1), (int)('A' + index % 26));
}

/* Labels are letters in order, unless some problem's id is such a letter: then each goes by its id alone. */
static bool ids_are_letters(const json_t *problems)
{
    for (size_t i = 0; i < json_array_size(problems); i++) {
        const char *id = folder_text(json_array_get(problems, i), "id");
        if (id && g_regex_match_simple("^[A-Za-z]{1,2}$", id, 0, 0))
            return true;
    }
    return false;
}

/* Turns ICPC's seconds and MiB into whole microseconds and bytes. */
static bool settle_limits(json_t *problem, GError **error)
{
    static const struct {
        const char *key, *unit_name;
        double unit, least, most;
    } LIMITS[] = {
        {"time_limit", "seconds", G_USEC_PER_SEC, 0.02, 300},
        {"memory_limit", "MiB", MIB, 1, 65536},
        {"output_limit", "MiB", MIB, 1, 1024},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(LIMITS); i++) {
        const char *key = LIMITS[i].key;
        if (!json_object_get(problem, key))
            continue;
        const char *text = folder_text(problem, key) ?: "";
        char *end;
        double number = g_ascii_strtod(text, &end);
        bool in_range = number >= LIMITS[i].least && number <= LIMITS[i].most;
        if (*end || !in_range)
            return fail(error, ERROR_INVALID, "%s is \"%.80s\". Write a number of %s, from %g to %g, with no unit.",
                        key, text, LIMITS[i].unit_name, LIMITS[i].least, LIMITS[i].most);
        json_object_set_new(problem, key, json_integer(llround(number * LIMITS[i].unit)));
    }
    return true;
}

static bool add_problem(ContestFolder *folder, json_t *problem, const char *default_label, const GArray *packages,
                        const char *place, GError **error)
{
    const char *id = folder_text(problem, "id");
    if (!id)
        return fail(error, ERROR_INVALID, "it has no id. Add one: the name of its package.");
    if (!folder_text(problem, "label"))
        json_object_set_new(problem, "label", json_string(default_label ?: id));
    if (!check_name(folder, id, error) || !check_name(folder, folder_text(problem, "label"), error))
        return false;

    g_auto(Fraction) points;
    mpq_init(points);
    bool has_points = json_object_get(problem, "points") != NULL;
    if (has_points && (!fraction_parse(points, folder_text(problem, "points")) || mpq_sgn(points) < 0))
        return fail(error, ERROR_INVALID, "the points of \"%s\" are not a number. Write one such as 10 or 2.5.", id);
    if (!settle_limits(problem, error) || !settle_path(problem, packages, error))
        return false;
    return folder_add(folder, "problems", problem, KEPT_KEYS, place, error);
}

/* An entry may be just an id. Old files say short-name and letter. */
static json_t *tidy_problem(json_t *entry, GError **error)
{
    static const char *const SPELLINGS[][2] = {{"id", "short_name"},
                                               {"label", "letter"},
                                               {"points", "max_score"},
                                               {"color", "colour"},
                                               {"time_limit", "timelimit"}};
    if (json_is_string(entry))
        return json_pack("{sO}", "id", entry);
    json_t *problem = folder_tidy_entry(entry, KNOWN_KEYS, error);
    for (size_t i = 0; problem && i < G_N_ELEMENTS(SPELLINGS); i++) {
        json_t *other = json_object_get(problem, SPELLINGS[i][1]);
        if (other && !json_object_get(problem, SPELLINGS[i][0]))
            json_object_set(problem, SPELLINGS[i][0], other);
    }
    return problem;
}

/* Tidies the entries, and puts them in the order of their ordinals. Those without one keep their order. */
static json_t *tidy_problems(const json_t *entries, const char *file, GError **error)
{
    g_autoptr(json_t) problems = json_array();
    g_autoptr(GArray) ordinals = g_array_new(FALSE, FALSE, sizeof(gint64));
    for (size_t i = 0; i < json_array_size(entries); i++) {
        json_t *problem = tidy_problem(json_array_get(entries, i), error);
        if (!problem) {
            g_prefix_error(error, "%s problem %zu: ", file, i + 1);
            return NULL;
        }
        const char *given = folder_text(problem, "ordinal");
        gint64 ordinal = given ? g_ascii_strtoll(given, NULL, 10) : G_MAXINT64;
        guint at = ordinals->len;
        while (at > 0 && g_array_index(ordinals, gint64, at - 1) > ordinal)
            at--;
        g_array_insert_val(ordinals, at, ordinal);
        json_array_insert_new(problems, at, problem);
    }
    return g_steal_pointer(&problems);
}

/* With no list, the problems are all that is in problems/; or, if that is empty, all beside the main file. */
static json_t *list_found(const GArray *packages)
{
    json_t *ids = json_array();
    bool beside = packages->len > 0 && g_array_index(packages, FoundPackage, 0).beside;
    for (guint i = 0; i < packages->len; i++) {
        const FoundPackage *found = &g_array_index(packages, FoundPackage, i);
        if (found->beside == beside && !(beside && g_strv_contains(NOT_PROBLEMS, found->id)))
            json_array_append_new(ids, json_text(found->id, -1));
    }
    return ids;
}

/* The list as it was written. *file is the main file's name, and is changed if the list is in another. */
static json_t *read_list(const ContestFolder *folder, const json_t *settings, const GArray *packages, const char **file,
                         GError **error)
{
    json_t *inside = json_member(settings, "problems") ?: json_member(settings, "problemset");
    const char *name;
    if (!folder_find_one(folder, LIST_FILES, &name, error))
        return NULL;
    if (name && inside) {
        fail(error, ERROR_INVALID, "Both %s and %s list the problems. Keep one list.", *file, name);
        return NULL;
    }
    if (inside)
        return json_incref(inside);
    name = name ?: folder_find(folder, "problemset.yaml");
    if (!name)
        return list_found(packages);
    *file = name;
    g_autoptr(json_t) value = folder_read_value(folder, name, error);
    return json_incref(json_member(value, "problems") ?: value);
}

/* The main file's `points`: from ids to numbers, or one number if there is one problem. */
static bool apply_points(json_t *problems, json_t *points, const char *file, GError **error)
{
    if (json_is_string(points) && json_array_size(problems) == 1) {
        json_object_set(json_array_get(problems, 0), "points", points);
        return true;
    }
    if (!json_is_object(points))
        return fail(error, ERROR_INVALID, "%s: points must say which problem, as in \"points: {sum: 4, mean: 6}\".",
                    file);
    const char *id;
    json_t *value;
    json_object_foreach (points, id, value) {
        size_t at = 0;
        while (at < json_array_size(problems) &&
               g_ascii_strcasecmp(folder_text(json_array_get(problems, at), "id") ?: "", id) != 0)
            at++;
        if (at == json_array_size(problems))
            return fail(error, ERROR_INVALID, "%s: points names \"%s\", which is not a problem here. Mend the name.",
                        file, id);
        json_object_set(json_array_get(problems, at), "points", value);
    }
    return true;
}

static bool check_list(const json_t *entries, const char *file, GError **error)
{
    if (!json_is_array(entries))
        return fail(error, ERROR_INVALID, "%s: the problems are not a list. Begin each with \"- id: NAME\".", file);
    if (json_array_size(entries) == 0)
        return fail(error, ERROR_INVALID, "%s: there are no problems. Put each one's package in problems/.", file);
    if (json_array_size(entries) > MAX_CONTEST_PROBLEMS)
        return fail(error, ERROR_TOO_BIG, "%s: there are more than %d problems. Split the contest.", file,
                    MAX_CONTEST_PROBLEMS);
    return true;
}

/* An exercise's visible/ and hidden/ would be taken for two problems. A contest may have one named "hidden". */
static bool check_outside_exercise(const ContestFolder *folder, const char *file, GError **error)
{
    const char *part = folder_find(folder, "exercise.yaml") ?: folder_find(folder, "visible");
    if (!part && g_ascii_strcasecmp(file, contest_terms_file(true)) == 0)
        part = folder_find(folder, "hidden");
    if (!part)
        return true;
    return fail(error, ERROR_INVALID,
                "%s is inside an exercise, beside %s. Move the exercise's files into a folder of their own.", file,
                part);
}

bool folder_read_problems(ContestFolder *folder, const json_t *settings, const char *file, GError **error)
{
    g_autoptr(GArray) packages = g_array_new(FALSE, FALSE, sizeof(FoundPackage));
    g_array_set_clear_func(packages, found_clear);
    const char *below = folder_find(folder, "problems");
    if (below && !find_packages(folder, below, packages, error))
        return false;
    if (!find_packages(folder, "", packages, error))
        return false;
    if (!below && !check_outside_exercise(folder, file, error))
        return false;

    const char *list_file = file;
    g_autoptr(json_t) entries = read_list(folder, settings, packages, &list_file, error);
    if (!entries || !check_list(entries, list_file, error))
        return false;
    g_autoptr(json_t) problems = tidy_problems(entries, list_file, error);
    if (!problems)
        return false;
    json_t *points = json_member(settings, "points");
    if (points && !apply_points(problems, points, file, error))
        return false;

    bool by_letter = !ids_are_letters(problems);
    for (size_t i = 0; i < json_array_size(problems); i++) {
        g_autofree char *place = g_strdup_printf("%s problem %zu", list_file, i + 1);
        g_autofree char *label = by_letter ? letters(i) : NULL;
        if (!add_problem(folder, json_array_get(problems, i), label, packages, place, error)) {
            g_prefix_error(error, "%s: ", place);
            return false;
        }
    }
    return true;
}
