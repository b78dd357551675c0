/* Reading a task in CMS's Italian layout: task.yaml, its checker or manager, its graders and its solutions. */
#include "grader/problem/formats/cms.h"

#include "grader/base/error.h"

/* CMS has no limit where a task states none. */
#define UNSTATED_TIME ((gint64)60 * G_USEC_PER_SEC)
#define UNSTATED_MEMORY (2 * GIB)

static const char *const KEYS[] = {
    "name", "nome_breve", "time_limit", "timeout", "memory_limit", "memlimit", "infile", "outfile", "n_input",
    "total_value", "score_type", "score_type_parameters", "output_only", "num_processes", "user_io",
    /* Refused unless empty. */
    "output_only_testcases", "output_optional_testcases",
    /* For the contest's site. */
    "title", "nome", "version", "primary_language", "public_testcases", "risultati", "score_mode", "score_precision",
    "feedback_level", "max_submission_number", "max_user_test_number", "min_submission_interval",
    "min_user_test_interval", "token_mode", "token_max_number", "token_min_interval", "token_gen_initial",
    "token_gen_number", "token_gen_interval", "token_gen_max", "token_initial", "token_total", "token_gen_time",
    "token_max", "difficulty", "syllabuslevel", NULL};

static bool has_stem(const char *name, const char *const *stems)
{
    g_autofree char *stem = g_ascii_strdown(base_name(name), (gssize)strcspn(base_name(name), "."));
    return g_strv_contains(stems, stem) && strchr(base_name(name), '.') == strrchr(base_name(name), '.');
}

char *cms_find_program(const Package *package, const char *folder, const char *const *stems)
{
    g_autofree char *found_folder = package_find(package, "", folder);
    g_auto(GStrv) names = package_list(package, found_folder, NULL);
    const char *other = NULL;
    for (GStrv name = names; name && *name; name++) {
        if (!has_stem(*name, stems) || package_is_folder(package, *name))
            continue;
        if (package_language(package, *name) && !g_str_equal(package_language(package, *name), "cat"))
            return g_strdup(*name);
        other = other ?: *name;
    }
    return g_strdup(other);
}

static bool read_limit(const Package *package, const YamlFile *task, const char *const keys[2], double unit,
                       gint64 least, gint64 *limit, GError **error)
{
    const char *key = json_member(task->root, keys[0]) ? keys[0] : keys[1];
    if (!json_member(task->root, key) && !listed_is_true(task->root, "output_only"))
        package_warn(package, "%s has no %s, so gradefs's own is %g. State one.", task->name, keys[0],
                     (double)*limit / unit);
    return listed_limit(task, task->root, key, unit, least, limit, error);
}

bool cms_read_limits(const Package *package, const YamlFile *task, GError **error)
{
    Limits *limits = &package->manifest->limits;
    limits->time = UNSTATED_TIME;
    limits->memory = UNSTATED_MEMORY;
    if (!read_limit(package, task, (const char *[]){"time_limit", "timeout"}, G_USEC_PER_SEC, LEAST_TIME, &limits->time,
                    error))
        return false;
    return read_limit(package, task, (const char *[]){"memory_limit", "memlimit"}, MIB, MIB, &limits->memory, error);
}

/* A key that is absent means the usual file, and one with no value the standard stream. */
static bool read_stream(const YamlFile *task, const char *key, const char *usual, char **stream, GError **error)
{
    const char *found;
    json_t *value;
    json_object_foreach (task->root, found, value)
        if (g_ascii_strcasecmp(found, key) == 0)
            return listed_stream(task, json_string_value(value), stream, error);
    return listed_stream(task, usual, stream, error);
}

static char *find_judge_program(const Package *package, const char *english, const char *italian)
{
    char *name = cms_find_program(package, "check", (const char *[]){english, NULL});
    name = name ?: cms_find_program(package, "cor", (const char *[]){italian, NULL});
    /* What CMS itself runs, which was compiled from that source. */
    g_autofree char *binary = name && strchr(name, '.') ? g_strndup(name, strrchr(name, '.') - name) : NULL;
    package_use(package, binary);
    return name;
}

/* Lays sol/STEM.EXT, and the headers beside it, over submissions in that language. Only those are then accepted. */
static bool read_graders(Package *package, const YamlFile *task, const char *stem, GError **error)
{
    g_autofree char *folder = package_find(package, "", "sol");
    g_auto(GStrv) names = package_list(package, folder, error);
    if (!names)
        return false;
    const char *saved_as = listed_text(task->root, "name") ?: listed_text(task->root, "nome_breve");
    for (GStrv name = names; *name; name++) {
        if (!has_stem(*name, (const char *[]){stem, NULL}) || !package_language(package, *name))
            continue;
        if (!saved_as || !g_regex_match_simple("^\\w[\\w-]{0,99}\\z", saved_as, G_REGEX_RAW, 0))
            return fail(error, ERROR_INVALID, "%s: with %s, the task needs a name of letters and digits. Give it one.",
                        task->name, *name);
        g_autofree char *extension = g_ascii_strdown(strrchr(*name, '.') + 1, -1);
        listed_include(package, extension, *name, saved_as);
        listed_add_word(&package->manifest->languages, extension);
        bool is_c = g_str_equal(extension, "c") || g_str_equal(extension, "cpp");
        for (GStrv header = names; *header; header++)
            if ((is_c && g_str_has_suffix(*header, ".h")) ||
                (g_str_equal(extension, "pas") && g_str_has_suffix(*header, "lib.pas")))
                listed_include(package, extension, *header, saved_as);
    }
    return true;
}

static bool read_communication(Package *package, const YamlFile *task, const char *manager, GError **error)
{
    Manifest *manifest = package->manifest;
    if (!listed_validator(package, VALIDATOR_CMS_MANAGER, manager, NULL, error) ||
        !read_graders(package, task, "stub", error))
        return false;
    double processes = 1;
    if (!yaml_file_number(task, task->root, "num_processes", &processes, error))
        return false;
    if (processes < 1 || processes > MAX_MANAGED_PROCESSES || processes != (int)processes)
        return fail(error, ERROR_INVALID, "%s: num_processes must be from 1 to %d.", task->name, MAX_MANAGED_PROCESSES);
    manifest->processes = (int)processes;
    const char *io = listed_text(task->root, "user_io") ?: (manifest->saved_as ? "fifo_io" : "std_io");
    manifest->uses_fifos = g_str_equal(io, "fifo_io");
    if (!manifest->uses_fifos && !g_str_equal(io, "std_io"))
        return fail(error, ERROR_INVALID, "%s: user_io must be std_io or fifo_io.", task->name);
    return true;
}

static bool read_batch(Package *package, const YamlFile *task, GError **error)
{
    Manifest *manifest = package->manifest;
    if (!read_stream(task, "infile", "input.txt", &manifest->input_file, error) ||
        !read_stream(task, "outfile", "output.txt", &manifest->output_file, error))
        return false;
    if (!read_graders(package, task, "grader", error))
        return false;
    if (listed_is_true(task->root, "output_only")) { /* the files and graders are then only for making the answers */
        g_strfreev(manifest->languages);
        manifest->languages = g_strsplit("cat", " ", -1);
    }
    g_autofree char *checker = find_judge_program(package, "checker", "correttore");
    if (checker)
        return listed_validator(package, VALIDATOR_CMS, checker, NULL, error);
    listed_compare_lines(manifest, "");
    return true;
}

static void add_solution(Package *package, const char *name, const char *language, bool is_official)
{
    const Manifest *manifest = package->manifest;
    Solution *solution = solution_new(base_name(name), name, language);
    g_ptr_array_add(package->solutions, solution);
    solution_expect(solution, is_official ? "AC" : "", is_official ? VERDICT_BIT(VERDICT_AC) : ANY_VERDICT);
    const char *const *accepted = (const char *const *)manifest->languages;
    bool is_output_only = accepted && g_strv_contains(accepted, "cat");
    bool lacks_grader = accepted && !is_output_only && !g_strv_contains(accepted, strrchr(name, '.') + 1);
    if (!is_official)
        solution_obstruct(solution, "Only sol/solution.EXT is known to be right, and nothing is expected of others.");
    else if (lacks_grader)
        solution_obstruct(solution, "The task has no grader in its language.");
    else if (is_output_only && !g_str_equal(language, "cat"))
        solution_obstruct(solution, "The task takes outputs, not programs.");

    /* C++ is preferred, as a task's solutions in other languages are often slower. */
    bool can_answer =
        is_official && !lacks_grader && !g_str_equal(language, "cat") && manifest->validator != VALIDATOR_CMS_MANAGER;
    if (can_answer && (!package->reference || g_str_has_suffix(name, ".cpp")))
        listed_use_reference(package, solution);
}

static bool read_solutions(Package *package, const YamlFile *task, GError **error)
{
    static const char *const OFFICIAL[] = {"solution", "soluzione", NULL};
    package->solutions = g_ptr_array_new_with_free_func((GDestroyNotify)solution_free);
    g_autofree char *folder = package_find(package, "", "sol");
    g_auto(GStrv) names = package_list(package, folder, error);
    if (!names)
        return false;
    for (GStrv name = names; *name; name++) {
        const char *language = package_language(package, *name);
        bool is_part = g_regex_match_simple("^(grader|stub|template)|lib\\.pas$", base_name(*name), G_REGEX_RAW, 0);
        if (language && !is_part && !g_str_equal(language, "cat") && listed_exists(package, *name))
            add_solution(package, *name, language, has_stem(*name, OFFICIAL));
    }
    g_autofree char *outputs = package_find(package, "", "output");
    if (outputs && listed_is_true(task->root, "output_only"))
        add_solution(package, outputs, "cat", true);
    return true;
}

bool cms_read(Package *package, GError **error)
{
    static const char *const UNSUPPORTED[] = {"output_only_testcases", "output_optional_testcases", NULL};
    Manifest *manifest = listed_begin(package);
    manifest->defines = g_strsplit("EVAL", " ", -1);
    g_autofree char *name = package_find(package, "", "task.yaml");
    if (!name)
        return fail(error, ERROR_INVALID, "it has CMS's gen/GEN, but no task.yaml. Add one, with the limits.");
    g_auto(YamlFile) task = {0};
    if (!package_read_yaml(package, name, &task, error))
        return false;
    if (!listed_refuse_keys(&task, task.root, UNSUPPORTED, error) ||
        !package_check_keys(package, name, task.root, KEYS, error))
        return false;
    if (!cms_read_limits(package, &task, error))
        return false;

    g_autofree char *manager =
        listed_is_true(task.root, "output_only") ? NULL : find_judge_program(package, "manager", "manager");
    if (manager && !read_communication(package, &task, manager, error))
        return false;
    if (!manager && !read_batch(package, &task, error))
        return false;
    return read_solutions(package, &task, error) && cms_read_cases(package, &task, error);
}
