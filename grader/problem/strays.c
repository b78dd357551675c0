/* Finding the files that a package's reader left unused, and naming those that could have changed a mark. */
#include "grader/problem/strays.h"

#include <stdlib.h>

#include "grader/base/error.h"

/* A problem may sit in a folder with much else. The search stops after this many entries that were not used. */
#define MAX_UNUSED 20000

typedef enum {
    STRAY_LOST_CASE,    /* an input, among the cases, that would not be judged */
    STRAY_OTHER_JUDGES, /* another judge's settings, in a package that has none of its own */
    STRAY_CASE,
    STRAY_EXERCISE_PART, /* in a package that is no exercise */
    STRAY_SETTINGS,
    STRAY_JUDGE_PROGRAM,
    STRAY_OTHER,
    STRAY_KINDS,
    NOT_STRAY,
} StrayKind;

/* All but the first are matched against a file's base name. */
#define TOOL_FOLDER "^(venv|node_modules|__pycache__|.*\\.dSYM)$"
#define DOCUMENT                                                                                                       \
    "\\.(md|markdown|rst|tex|sty|cls|bib|typ|pdf|html?|css|docx?|odt|rtf|pptx?|png|jpe?g|gif|svg|webp|bmp|eps|ipe|"    \
    "asy|aux|log|o|class|pyc|exe|bak|orig|swp)$|"                                                                      \
    "^(read_?me|licen[cs]e|copying|authors|notice|changelog|todo|notes?|statement|problem|description|editorial|"      \
    "requirements|cmakelists)([._-][a-z]{2})?(\\.txt)?$|^(gnu)?makefile$"
#define SCRIPT "\\.(h|hh|hpp|sh|bash|bat|cmd|ps1|pl|ipynb)$"
#define CASE_FILE "(^|[._ -])(in|out|ans|input|output|answer|expected)[0-9]*([._ -]|$)|^[0-9]+(\\.a|\\.txt)?$"
#define INPUT_FILE                                                                                                     \
    "\\.in(put)?(\\.(txt|dat|gz|rtf|docx?|odt))?( \\([0-9]+\\)| copy| )?$|^in(put)?[._-]?[0-9]+(\\.txt)?$"
/* A case for a program that reads or writes such things as Markdown or source code: 2.in.md, input2.log. */
#define CASE_OF_ANY_TYPE                                                                                               \
    "(\\.(in|out|ans|expected)|^(input|output|expected)[._-]?[0-9]+)\\.(?!bak|orig|swp|png|jpe?g|svg|pdf)[a-z]+$"
#define BUILD_TEMPLATE "^(makefile|manifest|requirements|configure|config\\.h)\\.in$"
#define EXERCISE_PART "\\.(args|files|expect)$"
#define SETTINGS_FILE "\\.(ya?ml|json|ini|toml|xml|conf|cfg|properties)(\\.txt)?$|^settings|^test_?plan"

/* These are matched against the whole name. */
#define OTHER_JUDGES_SETTINGS                                                                                          \
    "^(\\.\\./)*((init|config|task|data|problem)\\.ya?ml|config\\.json|problem\\.(xml|conf)|domjudge-problem\\.ini)$"
#define JUDGE_PROGRAM                                                                                                  \
    "(^|/)(check|chk|spj|(output_)?valida[td]|interact|grader|compar|scorer|manager|verifi(er|cador)|evalua[td]or|"    \
    "corrector|(special_?)?judge\\.)|checker"

typedef struct {
    const Package *package;
    GHashTable *visited; /* the real paths of folders, as links can form a loop */
    int unused;
    GError *refusal; /* the first */
} StraySearch;

static bool matches(const char *pattern, const char *name)
{
    return g_regex_match_simple(pattern, name, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static bool is_harmless_in_format(const Package *package, const char *name)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    g_autofree char *lower = g_ascii_strdown(valid, -1);
    for (const char *const *pattern = package->format->harmless; pattern && *pattern; pattern++)
        if (g_pattern_match_simple(*pattern, lower))
            return true;
    return false;
}

static bool is_program(const Package *package, const char *name)
{
    const char *language = package_language(package, name);
    if (language && !g_str_equal(language, "cat")) /* the "language" of output-only submissions */
        return true;
    if (matches(SCRIPT, base_name(name)))
        return true;
    g_autofree char *start = package_peek(package, name);
    return g_str_has_prefix(start, "#!") || g_str_has_prefix(start, "\177ELF");
}

static bool has_own_settings(const Package *package)
{
    g_autofree char *name = package_find(package, "", package->format->settings_file);
    return name != NULL;
}

static StrayKind classify_program(const Package *package, const char *name)
{
    if (package->format->among_tests && matches(package->format->among_tests, name))
        return STRAY_CASE;
    return matches(JUDGE_PROGRAM, name) ? STRAY_JUDGE_PROGRAM : NOT_STRAY;
}

/* NAME.args, NAME.files/ or NAME.expect/, where only an exercise would use it. */
static bool is_exercise_part(const Package *package, const char *name)
{
    return !package->manifest->exercise && matches(EXERCISE_PART, name);
}

static StrayKind classify(const Package *package, const char *name)
{
    const char *base = base_name(name);
    if (matches(BUILD_TEMPLATE, base))
        return NOT_STRAY;
    if (matches(INPUT_FILE, base) && matches(package->format->among_cases, name))
        return STRAY_LOST_CASE;
    if (matches(CASE_OF_ANY_TYPE, base))
        return STRAY_CASE;
    if (matches(DOCUMENT, base) || g_str_equal(name, "a.out"))
        return NOT_STRAY;
    /* Generators and solutions are harmless. A checker that is never run is not. */
    if (is_program(package, name))
        return classify_program(package, name);
    if (matches(OTHER_JUDGES_SETTINGS, name) && !has_own_settings(package))
        return STRAY_OTHER_JUDGES;
    if (matches(SETTINGS_FILE, base))
        return STRAY_SETTINGS;
    return matches(CASE_FILE, base) ? STRAY_CASE : STRAY_OTHER;
}

static char *advice(const PackageFormat *format, StrayKind kind)
{
    switch (kind) {
    case STRAY_LOST_CASE:
        return g_strdup_printf("A case is %s. Rename or move what should be judged, and remove the rest.",
                               format->cases_are);
    case STRAY_OTHER_JUDGES:
        return g_strdup_printf(
            "gradefs does not read other judges' settings. State the limits, weights and checker in %s.",
            format->settings_file);
    case STRAY_CASE:
        return g_strdup_printf("A case is %s. Rename or move what should be judged.", format->cases_are);
    case STRAY_EXERCISE_PART:
        return g_strdup("Only an exercise gives a program arguments and files. To make this one, move its cases into "
                        "visible/ or hidden/: see docs/exercises.md.");
    case STRAY_SETTINGS:
        return g_strdup_printf("Limits, weights or a checker set there have no effect. State them in %s.",
                               format->settings_file);
    case STRAY_JUDGE_PROGRAM:
        return g_strdup_printf("No such checker or grader is run. If marks depend on it, make it the validator in %s.",
                               format->settings_file);
    default:
        return g_strdup_printf("If marks depend on it: a case is %s, and settings are in %s.", format->cases_are,
                               format->settings_file);
    }
}

/* Two kinds would surely give wrong marks, and are refused. The others only might. */
static void report(StraySearch *search, const GPtrArray *names, StrayKind kind)
{
    if (names->len == 0)
        return;
    g_autofree char *list = package_name_some(names);
    g_autofree char *way_out = advice(search->package->format, kind);
    if (kind != STRAY_LOST_CASE && kind != STRAY_OTHER_JUDGES)
        package_warn(search->package, "%s %s not used. %s", list, names->len == 1 ? "is" : "are", way_out);
    else if (!search->refusal)
        fail(&search->refusal, ERROR_INVALID, "%s would be left out. %s", list, way_out);
}

static bool is_first_visit(StraySearch *search, const char *folder)
{
    g_autofree char *path = package_path(search->package, folder);
    char *real = realpath(path, NULL);
    return real && g_hash_table_add(search->visited, real);
}

/* Gives one message for each kind of stray in each folder. */
static void search_folder(StraySearch *search, const char *folder)
{
    const Package *package = search->package;
    if (!is_first_visit(search, folder))
        return;
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) names = package_list(package, folder, &error);
    if (!names) {
        package_warn(package, "%s is not used, and cannot be looked into: %s", folder, error->message);
        return;
    }

    GPtrArray *strays[STRAY_KINDS];
    for (StrayKind kind = 0; kind < STRAY_KINDS; kind++)
        strays[kind] = g_ptr_array_new();
    for (GStrv name = names; *name && search->unused < MAX_UNUSED; name++) {
        if (package_is_used(package, *name) || is_harmless_in_format(package, *name))
            continue;
        search->unused++;
        if (is_exercise_part(package, *name)) {
            g_ptr_array_add(strays[STRAY_EXERCISE_PART], *name);
            continue;
        }
        if (package_is_folder(package, *name)) {
            if (!matches(TOOL_FOLDER, base_name(*name)))
                search_folder(search, *name);
            continue;
        }
        StrayKind kind = classify(package, *name);
        if (kind != NOT_STRAY)
            g_ptr_array_add(strays[kind], *name);
    }
    for (StrayKind kind = 0; kind < STRAY_KINDS; kind++) {
        report(search, strays[kind], kind);
        g_ptr_array_unref(strays[kind]);
    }
}

/* Hidden files are passed over, but this one is DOMjudge's time limit. */
static void check_hidden_time_limit(const Package *package, const char *folder)
{
    g_autofree char *name = package_find(package, folder, ".timelimit");
    if (name && !package_is_used(package, name))
        package_warn(package, "%s is not used. State the time limit in %s.", name, package->format->settings_file);
}

bool strays_check(const Package *package, GError **error)
{
    g_autoptr(GHashTable) visited = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
    StraySearch search = {.package = package, .visited = visited};
    g_autoptr(GString) folder = g_string_new("");
    for (int level = 0; level <= package->wrappers; level++) {
        search_folder(&search, folder->str);
        check_hidden_time_limit(package, folder->str);
        g_string_append(folder, "../");
    }
    if (search.unused >= MAX_UNUSED)
        package_warn(package, "there are too many unused files to check them all. Give the problem its own folder.");
    if (!search.refusal)
        return true;
    g_propagate_error(error, search.refusal);
    return false;
}
