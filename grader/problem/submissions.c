/* Reading submissions/. A solution's folder says what is expected of it, unless submissions.yaml or a tag in its source
 * says otherwise. */
#include "grader/problem/submissions.h"

#include <fnmatch.h>

#include "grader/base/error.h"
#include "grader/problem/formats/icpc.h"

/* ICPC has fewer verdicts than omegaUp, so each of its own stands for several. */
#define BIT(name) VERDICT_BIT(VERDICT_##name)
#define WRONG (BIT(WA) | BIT(PA) | BIT(OLE))
#define CRASH (BIT(RTE) | BIT(MLE) | BIT(RFE) | BIT(OLE))
#define FAILED (BIT(WA) | BIT(PA) | CRASH | BIT(TLE))

#define TAG "@EXPECTED_RESULTS@:"
#define OLD_TAG "@EXPECTED_SCORE@:"

static const struct {
    const char *folder, *expected;
    unsigned verdicts;
    unsigned tolerated_in_legacy; /* what the legacy format lets its other cases get */
    bool partial;
} FOLDERS[] = {
    {"accepted", "AC", BIT(AC)},
    {"partially_accepted", "partial", FAILED, .partial = true},
    {"wrong_answer", "WA", WRONG},
    {"time_limit_exceeded", "TLE", BIT(TLE), BIT(WA) | BIT(PA)},
    {"run_time_error", "RTE", CRASH, WRONG | BIT(TLE)},
    {"memory_limit_exceeded", "MLE", BIT(MLE)},
    {"output_limit_exceeded", "OLE", BIT(OLE)},
    {"compile_error", "CE", BIT(CE)},
    {"rejected", "not AC", FAILED},
    {"brute_force", "TLE or RTE", CRASH | BIT(TLE)},
};

/* The names that verdicts have in a tag and in submissions.yaml: ours, then DOMjudge's and ICPC's. */
static const struct {
    const char *const names[5];
    unsigned verdicts;
} VERDICT_WORDS[] = {
    {{"AC", "CORRECT", "ACCEPTED"}, BIT(AC)},
    {{"WA", "WRONG-ANSWER", "NO-OUTPUT", "PRESENTATION-ERROR"}, WRONG},
    {{"TLE", "TIMELIMIT", "TIME-LIMIT-EXCEEDED"}, BIT(TLE)},
    {{"RTE", "RUN-ERROR", "RUN-TIME-ERROR"}, CRASH},
    {{"MLE", "MEMORY-LIMIT", "MEMORY-LIMIT-EXCEEDED"}, BIT(MLE)},
    {{"OLE", "OUTPUT-LIMIT", "OUTPUT-LIMIT-EXCEEDED"}, BIT(OLE)},
    {{"CE", "COMPILER-ERROR", "COMPILE-ERROR"}, BIT(CE)},
};

/* The set that a word names, or 0. */
static unsigned parse_verdict(const char *word)
{
    g_autofree char *upper = g_strdelimit(g_ascii_strup(word, -1), "_", '-');
    for (size_t i = 0; i < G_N_ELEMENTS(VERDICT_WORDS); i++)
        if (g_strv_contains(VERDICT_WORDS[i].names, upper))
            return VERDICT_WORDS[i].verdicts;
    return 0;
}

static void expect_any_of(Solution *solution, unsigned verdicts)
{
    g_autoptr(GString) text = g_string_new(NULL);
    unsigned unnamed = verdicts;
    for (size_t i = 0; i < G_N_ELEMENTS(VERDICT_WORDS); i++) {
        unsigned set = VERDICT_WORDS[i].verdicts;
        if ((verdicts & set) != set || !(unnamed & set))
            continue;
        g_string_append_printf(text, "%s%s", text->len > 0 ? " or " : "", VERDICT_WORDS[i].names[0]);
        unnamed &= ~set;
    }
    solution_expect(solution, text->str, verdicts);
}

static void expect_as_folder(Solution *solution, const char *folder, bool legacy)
{
    for (size_t i = 0; i < G_N_ELEMENTS(FOLDERS); i++) {
        if (g_ascii_strcasecmp(base_name(folder), FOLDERS[i].folder) != 0)
            continue;
        solution_expect(solution, FOLDERS[i].expected, FOLDERS[i].verdicts);
        solution->tolerated = legacy ? FOLDERS[i].tolerated_in_legacy : 0;
        solution->partial = FOLDERS[i].partial;
        return;
    }
    unsigned verdicts = parse_verdict(base_name(folder)); /* DOMjudge's own folders, such as no_output */
    if (verdicts)
        expect_any_of(solution, verdicts);
}

/* DOMjudge's tag, in a comment: "@EXPECTED_RESULTS@: CORRECT, TIMELIMIT". The run may get any of those. */
static void expect_as_tag(Solution *solution, const Package *package)
{
    g_autoptr(GBytes) source = package_read_text(package, solution->file, MAX_PROGRAM_FILE, NULL);
    size_t size = source ? g_bytes_get_size(source) : 0;
    g_autofree char *text = g_strndup(size > 0 ? g_bytes_get_data(source, NULL) : "", size);
    char *list = strcasestr(text, TAG) ?: strcasestr(text, OLD_TAG);
    if (!list)
        return;
    list = strchr(list, ':') + 1;
    list[strspn(list, G_CSET_A_2_Z G_CSET_a_2_z "-_, \t")] = '\0';

    unsigned verdicts = 0;
    for (char *word; (word = strsep(&list, ", \t"));) {
        if (*word && !parse_verdict(word)) {
            g_autofree char *reason = g_strdup_printf("Its " TAG " has \"%.40s\", which is not a verdict.", word);
            solution_obstruct(solution, reason);
            return;
        }
        verdicts |= parse_verdict(word);
    }
    if (verdicts)
        expect_any_of(solution, verdicts);
    else
        solution_obstruct(solution, "Its " TAG " names no verdict.");
}

/* A pattern may have * and {one,other}. This gives it as fnmatch takes it. */
static GString *extend_pattern(const char *pattern)
{
    GString *extended = g_string_new(pattern);
    g_string_replace(extended, "{", "@(", 0);
    g_string_replace(extended, ",", "|", 0);
    g_string_replace(extended, "}", ")", 0);
    return extended;
}

/* A pattern matches a solution or its folder. */
static bool pattern_matches(const char *pattern, const char *name)
{
    g_autoptr(GString) extended = extend_pattern(pattern);
    g_autofree char *folder = g_path_get_dirname(name);
    int flags = FNM_PATHNAME | FNM_EXTMATCH;
    return fnmatch(extended->str, name, flags) == 0 || fnmatch(extended->str, folder, flags) == 0;
}

/* Sets *verdicts if the rule has the key. */
static bool read_verdicts(const YamlFile *file, const json_t *rule, const char *key, unsigned *verdicts, GError **error)
{
    g_auto(GStrv) words = yaml_words(json_member(rule, key));
    if (*words)
        *verdicts = 0;
    for (GStrv word = words; *word; word++) {
        if (!parse_verdict(*word))
            return fail(error, ERROR_INVALID, "%s: \"%s\" has \"%s\". Use AC, WA, TLE or RTE.", file->name, key, *word);
        *verdicts |= parse_verdict(*word);
    }
    return true;
}

/* Every case must get a permitted verdict, and some case a required one. */
static bool apply_rule(Solution *solution, const YamlFile *file, const json_t *rule, GError **error)
{
    if (yaml_has_word(json_member(rule, "use_for_time_limit"), "false"))
        solution->untimed = true;
    if (!json_member(rule, "permitted") && !json_member(rule, "required"))
        return true;

    unsigned required = solution->expected ? solution->verdicts : BIT(AC) | FAILED;
    unsigned permitted = required | solution->tolerated | BIT(AC);
    if (required == BIT(AC))
        required |= FAILED; /* accepted/ requires nothing: it only permits nothing else */
    if (!read_verdicts(file, rule, "permitted", &permitted, error) ||
        !read_verdicts(file, rule, "required", &required, error))
        return false;
    expect_any_of(solution, required & permitted ? required & permitted : required);
    solution->tolerated = permitted & FAILED & ~solution->verdicts;
    return true;
}

static void leave_unchecked(Solution *solution, const json_t *rule, const char *key)
{
    if (json_member(rule, key) && !solution->unchecked)
        solution->unchecked = g_strdup(key);
}

/* A key whose value is a mapping names groups, and that mapping is a rule for their cases. */
static bool apply_group_rules(Solution *solution, const YamlFile *file, json_t *rule, GError **error)
{
    const char *key;
    json_t *own;
    json_object_foreach (rule, key, own) {
        if (!json_is_object(own) || g_str_equal(key, "authors"))
            continue;
        GroupExpectation expectation = {.permitted = ANY_VERDICT, .required = ANY_VERDICT};
        if (!read_verdicts(file, own, "permitted", &expectation.permitted, error) ||
            !read_verdicts(file, own, "required", &expectation.required, error))
            return false;
        expectation.pattern = g_strdelimit(g_string_free(extend_pattern(key), FALSE), "/", '.');
        g_array_append_val(solution->by_group, expectation);
        leave_unchecked(solution, own, "score");
        leave_unchecked(solution, own, "message");
    }
    return true;
}

/* A score is a number or a range of two, in the points that the cases' weights add up to. */
static bool apply_score(Solution *solution, const Package *package, const YamlFile *file, json_t *score, GError **error)
{
    json_t *least = json_array_get(score, 0) ?: score, *most = json_array_get(score, 1) ?: least;
    g_autoptr(json_t) ends = json_pack("{sO sO}", "score", least, "the upper end of score", most);
    if (!yaml_file_number(file, ends, "score", &solution->least, error) ||
        !yaml_file_number(file, ends, "the upper end of score", &solution->most, error))
        return false;
    double total = 0;
    for (guint i = 0; i < package->manifest->cases->len; i++)
        total += mpq_get_d(((const Case *)package->manifest->cases->pdata[i])->weight);
    solution->least /= total > 0 ? total : 1;
    solution->most /= total > 0 ? total : 1;
    if (!solution->expected)
        solution_expect(solution, "a score", ANY_VERDICT);
    return true;
}

static bool apply_other_keys(Solution *solution, const Package *package, const YamlFile *file, json_t *rule,
                             GError **error)
{
    const char *code = json_string_value(json_member(rule, "language"));
    const char *language = code ? g_hash_table_lookup(package->extensions, icpc_language_word(code)) : NULL;
    if (language) {
        g_free(solution->language);
        solution->language = g_strdup(language);
        g_clear_pointer(&solution->obstacle, g_free);
    } else {
        leave_unchecked(solution, rule, "language");
    }
    leave_unchecked(solution, rule, "message");
    leave_unchecked(solution, rule, "entrypoint");
    json_t *score = json_member(rule, "score");
    if (score && !apply_score(solution, package, file, score, error))
        return false;
    return apply_group_rules(solution, file, rule, error);
}

static bool expect_as_rules(Solution *solution, const Package *package, const YamlFile *file, GError **error)
{
    const char *pattern;
    json_t *rule;
    json_object_foreach (file->root, pattern, rule) {
        if (!pattern_matches(pattern, solution->name))
            continue;
        if (!apply_rule(solution, file, rule, error) || !apply_other_keys(solution, package, file, rule, error))
            return false;
    }
    if (!solution->expected && solution->by_group->len > 0)
        solution_expect(solution, "by group", ANY_VERDICT);
    return true;
}

/* A submission is a file, or a folder that holds its files. */
static Solution *new_submission(const Package *package, const char *entry)
{
    g_auto(GStrv) inside = package_list(package, entry, NULL);
    const char *file = inside && g_strv_length(inside) == 1 ? inside[0] : entry;
    GStrv accepted = package->manifest->languages;
    if (accepted && g_strv_equal((const char *const *)accepted, (const char *[]){"cat", NULL}))
        return solution_new(strchr(entry, '/') + 1, entry, *accepted);
    Solution *solution = solution_new(strchr(entry, '/') + 1, file, package_solution_language(package, file));
    if (!solution->language && package_is_folder(package, file))
        solution_obstruct(solution, "Its files have no language, or more than one.");
    return solution;
}

static bool add_submission(GPtrArray *list, const Package *package, const char *entry, const YamlFile *rules,
                           GError **error)
{
    Solution *solution = new_submission(package, entry);
    g_ptr_array_add(list, solution);
    g_autofree char *folder = g_path_get_dirname(entry);
    expect_as_folder(solution, folder, !package->after_legacy);
    if (!expect_as_rules(solution, package, rules, error))
        return false;
    if (!solution->obstacle)
        expect_as_tag(solution, package);
    if (!solution->expected) {
        solution_expect(solution, "?", ANY_VERDICT);
        if (!solution->obstacle)
            solution_obstruct(solution, "Its folder's name is not a verdict's.");
    }
    return true;
}

bool submissions_read(GPtrArray *list, const Package *package, GError **error)
{
    g_autofree char *top = package_find(package, "", "submissions");
    g_autofree char *rules_name = package_find(package, top, "submissions.yaml");
    g_auto(YamlFile) rules = {0};
    if (!package_read_yaml(package, rules_name, &rules, error))
        return false;
    g_auto(GStrv) names = package_list(package, top, error);
    if (!names)
        return false;

    for (GStrv name = names; *name; name++) {
        bool is_loose_source = !package_is_folder(package, *name) && package_language(package, *name);
        if (is_loose_source && !add_submission(list, package, *name, &rules, error))
            return false;
        g_auto(GStrv) entries = package_list(package, *name, error);
        if (!entries)
            return false;
        for (GStrv entry = entries; *entry; entry++)
            if (!add_submission(list, package, *entry, &rules, error))
                return false;
    }
    return true;
}
