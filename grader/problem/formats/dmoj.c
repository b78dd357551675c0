/* Reading a DMOJ problem: the cases, batches and checker of its init.yml. */
#include "grader/base/error.h"
#include "grader/problem/formats/listed.h"

/* DMOJ keeps a problem's limits on its site. */
#define UNSTATED_TIME ((gint64)2 * G_USEC_PER_SEC)

#define MODULE_CALLER "call-checker.py"

typedef struct {
    Package *package;
    const YamlFile *file;
    const char *folder; /* of the cases: the archive, or "" */
    GPtrArray *batches; /* of Group */
    const Group *gate;  /* the last group worth no points; a failure there skips all that follows */
} Dmoj;

static const char *const UNSUPPORTED[] = {"custom_judge", "output_only",        "symlinks",
                                          "file_io",      "pretest_test_cases", NULL};

/* The stem that a submission to a signature_grader is saved with. */
#define SUBMISSION_STEM "submission"

/* A case takes what it does not state from its batch, and that from the top. */
static json_t *inherit(const json_t *own, const json_t *parent)
{
    static const char *const INHERITED[] = {"points", "in", "out", "generator_args"};
    json_t *merged = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(INHERITED); i++) {
        json_t *value = json_member(own, INHERITED[i]) ?: json_member(parent, INHERITED[i]);
        if (value)
            json_object_set(merged, INHERITED[i], value);
    }
    return merged;
}

/* `entry` is a case or a batch. */
static bool check_entry(const Dmoj *dmoj, json_t *entry, GError **error)
{
    static const char *const KEYS[] = {
        "points", "in", "out", "generator_args", "batched", "dependencies", "output_prefix_length", NULL};
    static const char *const ONLY_AT_TOP[] = {"checker",          "generator", "binary_data", "output_limit_length",
                                              "wall_time_factor", NULL};
    if (!json_is_object(entry))
        return fail(error, ERROR_INVALID, "%s: each of test_cases must be like {in: 1.in, out: 1.out, points: 5}.",
                    dmoj->file->name);
    for (const char *const *key = ONLY_AT_TOP; *key; key++) {
        g_autofree char *what = g_strdup_printf("\"%s\" for a single case or batch", *key);
        if (json_member(entry, *key))
            return package_refuse(dmoj->file->name, what, error);
    }
    return package_check_keys(dmoj->package, dmoj->file->name, entry, KEYS, error);
}

static bool read_recipe(const Dmoj *dmoj, const json_t *values, Case *item, GError **error)
{
    const json_t *generator = json_member(dmoj->file->root, "generator");
    if (!json_is_string(generator) || json_member(values, "in"))
        return package_refuse(dmoj->file->name,
                              "a generator that is more than one file's name, or that is given an \"in\"", error);
    g_autofree char *source = listed_file(dmoj->package, dmoj->file, "", json_string_value(generator), error);
    if (!source)
        return false;
    item->recipe = (Recipe){.generator = listed_generator(dmoj->package, source, NULL, error),
                            .arguments = yaml_words(json_member(values, "generator_args")),
                            .prints_answer = !item->output};
    return item->recipe.generator != NULL;
}

/* Leaves *name NULL if the case has no such key. */
static bool find_case_file(const Dmoj *dmoj, const json_t *values, const char *key, char **name, GError **error)
{
    if (!json_member(values, key))
        return true;
    *name = listed_file(dmoj->package, dmoj->file, dmoj->folder, listed_text(values, key), error);
    return *name != NULL;
}

static bool add_case(const Dmoj *dmoj, Group *group, const char *name, const json_t *values, double points,
                     GError **error)
{
    g_autofree char *input = NULL, *output = NULL;
    if (!find_case_file(dmoj, values, "in", &input, error) || !find_case_file(dmoj, values, "out", &output, error))
        return false;
    Case *item = listed_add_case(dmoj->package, group, name, input, output, error);
    if (!item)
        return false;
    if (validator_is_program(dmoj->package->manifest->validator))
        item->full_score = points;
    if (json_member(dmoj->file->root, "generator") && !(input && output))
        return read_recipe(dmoj, values, item, error);
    if (!output && !validator_is_program(dmoj->package->manifest->validator))
        return fail(error, ERROR_INVALID, "%s: case %s has no \"out\". Name its expected output.", dmoj->file->name,
                    name);
    return true;
}

static bool read_dependencies(const Dmoj *dmoj, Group *group, const json_t *entry, GError **error)
{
    g_auto(GStrv) numbers = yaml_words(json_member(entry, "dependencies"));
    for (GStrv number = numbers; *number; number++) {
        guint64 batch = 0;
        if (dmoj->batches->len == 0 || !g_ascii_string_to_unsigned(*number, 10, 1, dmoj->batches->len, &batch, NULL))
            return fail(error, ERROR_INVALID,
                        "%s: the dependency \"%.80s\" is not the number of an earlier batch. Mend it.",
                        dmoj->file->name, *number);
        listed_add_word(&group->after, ((const Group *)dmoj->batches->pdata[batch - 1])->name);
    }
    return true;
}

static bool add_batch(const Dmoj *dmoj, Group *group, const json_t *cases, const json_t *values, double points,
                      GError **error)
{
    if (json_array_size(cases) == 0)
        return fail(error, ERROR_INVALID, "%s: \"batched\" must be a list of cases.", dmoj->file->name);
    for (size_t i = 0; i < json_array_size(cases); i++) {
        json_t *entry = json_array_get(cases, i);
        if (!check_entry(dmoj, entry, error))
            return false;
        if (json_member(entry, "batched") || json_member(entry, "points") || json_member(entry, "dependencies"))
            return package_refuse(dmoj->file->name, "\"batched\", \"points\" or \"dependencies\" on a case in a batch",
                                  error);
        g_autoptr(json_t) own = inherit(entry, values);
        g_autofree char *name = g_strdup_printf("%s.%zu", group->name, i + 1);
        if (!add_case(dmoj, group, name, own, points, error))
            return false;
    }
    g_ptr_array_add(dmoj->batches, group);
    return true;
}

/* A batch is a group, and so is each case outside one. */
static bool add_entry(Dmoj *dmoj, json_t *entry, GError **error)
{
    Manifest *manifest = dmoj->package->manifest;
    g_autoptr(json_t) values = inherit(entry, dmoj->file->root);
    double points = UNSTATED;
    if (!check_entry(dmoj, entry, error) || !yaml_file_number(dmoj->file, values, "points", &points, error))
        return false;
    g_autofree char *name = g_strdup_printf("%u", manifest->groups->len + 1);
    if (points == UNSTATED)
        return fail(error, ERROR_INVALID, "%s: item %s of test_cases has no points. Give it some, or 0.",
                    dmoj->file->name, name);
    Group *group = manifest_add_group(manifest, name);
    if (dmoj->gate)
        listed_add_word(&group->after, dmoj->gate->name);
    if (points == 0)
        dmoj->gate = group;
    if (!read_dependencies(dmoj, group, entry, error))
        return false;
    guint first = manifest->cases->len;
    const json_t *batched = json_member(entry, "batched");
    if (batched ? !add_batch(dmoj, group, batched, values, points, error)
                : !add_case(dmoj, group, name, values, points, error))
        return false;
    listed_share(manifest, first, points);
    return true;
}

/* With no list, the files' names give one: NAME.CASE.in, or NAME.BATCH.CASE.in. */
static json_t *list_by_names(const Dmoj *dmoj, const json_t *rules, GError **error)
{
    static const char *const FORMATS[] = {"input_format", "output_format", NULL};
    static const char *const KEYS[] = {"case_points", NULL};
    if (!listed_refuse_keys(dmoj->file, rules, FORMATS, error) ||
        !package_check_keys(dmoj->package, dmoj->file->name, (json_t *)rules, KEYS, error))
        return NULL;
    g_autoptr(GPtrArray) files =
        listed_numbered(dmoj->package, dmoj->folder, "(?:(?:^|\\W)(\\d+)[^\\d\\s]+)?(\\d+)[^\\d\\s]*$", error);
    if (!files)
        return NULL;
    g_autoptr(json_t) list = json_array();
    json_t *batch = NULL;
    for (guint i = 0; i < files->len; i++) {
        const NumberedPair *pair = files->pdata[i], *before = i > 0 ? files->pdata[i - 1] : NULL;
        json_t *entry = json_pack("{so so*}", "in", json_text(base_name(pair->input), -1), "out",
                                  pair->output ? json_text(base_name(pair->output), -1) : NULL);
        if (pair->is_grouped && !(before && before->is_grouped && before->group == pair->group)) {
            batch = json_array();
            json_array_append_new(list, json_pack("{so}", "batched", batch));
        }
        json_array_append_new(pair->is_grouped ? batch : list, entry);
    }
    const json_t *points = json_member(rules, "case_points");
    if (points && json_array_size(points) != json_array_size(list)) {
        fail(error, ERROR_INVALID, "%s: case_points must list one number for each of the %zu cases and batches.",
             dmoj->file->name, json_array_size(list));
        return NULL;
    }
    g_autoptr(json_t) one = json_string("1");
    for (size_t i = 0; i < json_array_size(list); i++)
        json_object_set(json_array_get(list, i), "points", json_array_get(points, i) ?: json_member(dmoj->file->root, "points") ?: one);
    return g_steal_pointer(&list);
}

static bool read_cases(Dmoj *dmoj, GError **error)
{
    json_t *stated = json_member(dmoj->file->root, "test_cases");
    g_autoptr(json_t) list = json_is_array(stated) ? json_incref(stated) : list_by_names(dmoj, stated, error);
    if (!list)
        return false;
    if (json_array_size(list) == 0)
        return package_refuse_no_cases(dmoj->package, error);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!add_entry(dmoj, json_array_get(list, i), error))
            return false;
    return true;
}

/* A checker or interactor of testlib's kind. `files` is its source, or a list of that and its headers. */
static bool read_program(const Dmoj *dmoj, json_t *program, ValidatorKind kind, GError **error)
{
    static const char *const KEYS[] = {
        "files",    "type",  "lang", "time_limit", "memory_limit", "compiler_time_limit", "preprocessing_time",
        "feedback", "flags", NULL};
    const char *type = listed_text(program, "type") ?: "default";
    if (!g_str_equal(type, "testlib") && (kind != VALIDATOR_TESTLIB || !g_str_equal(type, "default")))
        return package_refuse(dmoj->file->name, "a checker or interactor whose type is not testlib", error);
    if (!listed_refuse_keys(dmoj->file, program, (const char *[]){"flags", NULL}, error) ||
        !package_check_keys(dmoj->package, dmoj->file->name, program, KEYS, error))
        return false;
    g_auto(GStrv) files = yaml_words(json_member(program, "files"));
    const char *main = NULL;
    for (GStrv name = files; *name; name++) {
        if (main && package_language(dmoj->package, *name))
            return package_refuse(dmoj->file->name, "a checker or interactor of several sources", error);
        if (package_language(dmoj->package, *name))
            main = *name;
    }
    g_autofree char *source = listed_file(dmoj->package, dmoj->file, "", main ?: *files, error);
    return source && listed_validator(dmoj->package, kind, source, NULL, error);
}

static bool read_floats(const Dmoj *dmoj, const char *name, const json_t *arguments, GError **error)
{
    static const char *const MODES[][3] = {{"floats", "default", "float_tolerance"},
                                           {"floatsabs", "absolute", "float_absolute_tolerance"},
                                           {"floatsrel", "relative", "float_relative_tolerance"}};
    double precision = 6;
    if (!yaml_file_number(dmoj->file, arguments, "precision", &precision, error))
        return false;
    const char *mode = listed_text(arguments, "error_mode");
    for (size_t i = 0; i < G_N_ELEMENTS(MODES); i++) {
        if (!(mode && g_str_equal(name, "floats") ? g_str_equal(mode, MODES[i][1]) : g_str_equal(name, MODES[i][0])))
            continue;
        g_autofree char *flags = g_strdup_printf("skip_blank_lines %s 1e-%d", MODES[i][2], (int)MIN(precision, 300));
        listed_compare_lines(dmoj->package->manifest, flags);
        return true;
    }
    return fail(error, ERROR_INVALID, "%s: error_mode must be default, absolute or relative.", dmoj->file->name);
}

/* The module is no program by itself, so it gets a main file that has gradefs's stand-in for DMOJ call it. */
static bool read_module(const Dmoj *dmoj, const char *name, const json_t *arguments, GError **error)
{
    if (arguments)
        return package_refuse(dmoj->file->name, "args for a checker in Python", error);
    g_autofree char *source = listed_file(dmoj->package, dmoj->file, "", name, error);
    if (!source || !listed_validator(dmoj->package, VALIDATOR_DMOJ, source, "py3", error))
        return false;
    Manifest *manifest = dmoj->package->manifest;
    const char *file = base_name(source);
    char *text =
        g_strdup_printf("import dmoj_checker\ndmoj_checker.run('%.*s')\n", (int)(strlen(file) - strlen(".py")), file);
    manifest_add_file(manifest, "validator/" MODULE_CALLER, dmoj->file->name)->content =
        g_bytes_new_take(text, strlen(text));

    g_autoptr(GStrvBuilder) files = g_strv_builder_new();
    g_strv_builder_add(files, "validator/" MODULE_CALLER);
    g_strv_builder_addv(files, (const char **)manifest->files);
    g_strfreev(manifest->files);
    manifest->files = g_strv_builder_end(files);
    return true;
}

static bool read_checker(const Dmoj *dmoj, GError **error)
{
    static const char *const KEYS[] = {"name", "args", NULL};
    static const char *const ARGUMENTS[] = {"precision", "error_mode", "pe_allowed", NULL};
    Package *package = dmoj->package;
    json_t *checker = json_member(dmoj->file->root, "checker"), *arguments = json_member(checker, "args");
    json_t *interactor = json_member(dmoj->file->root, "interactive");
    if (interactor && checker)
        return package_refuse(dmoj->file->name, "a checker beside an interactor", error);
    if (interactor)
        return read_program(dmoj, interactor, VALIDATOR_TESTLIB_INTERACTIVE, error);
    if (!package_check_keys(package, dmoj->file->name, checker, KEYS, error))
        return false;
    const char *name = checker ? json_string_value(checker) ?: listed_text(checker, "name") ?: "" : "standard";
    if (g_str_equal(name, "bridged"))
        return read_program(dmoj, arguments, VALIDATOR_TESTLIB, error);
    if (g_regex_match_simple("^\\w+\\.py\\z", name, G_REGEX_RAW, 0))
        return read_module(dmoj, name, arguments, error);
    if (!package_check_keys(package, dmoj->file->name, arguments, ARGUMENTS, error))
        return false;
    if (g_strv_contains((const char *[]){"floats", "floatsabs", "floatsrel", NULL}, name))
        return read_floats(dmoj, name, arguments, error);
    if (g_str_equal(name, "standard")) {
        listed_compare_lines(package->manifest, "skip_blank_lines");
        return true;
    }
    if (g_str_equal(name, "identical")) {
        listed_compare_exactly(package->manifest);
        return true;
    }
    g_autofree char *what = g_strdup_printf("the checker \"%.80s\"", name);
    return package_refuse(dmoj->file->name, what, error);
}

/* DMOJ looks beside init.yml, and then in the archive. */
static char *find_signature_file(const Dmoj *dmoj, const char *path, GError **error)
{
    char *name = listed_file(dmoj->package, dmoj->file, "", path, NULL);
    return name ?: listed_file(dmoj->package, dmoj->file, dmoj->folder, path, error);
}

/* DMOJ compiles the entry in the submission's language, whatever its own extension. It also puts two lines before the
 * submission. Here a third source has those lines, and then includes the submission. */
static void include_signature(const Dmoj *dmoj, const char *extension, const char *entry, const char *header)
{
    Manifest *manifest = dmoj->package->manifest;
    listed_add_word(&manifest->languages, extension);
    listed_include(dmoj->package, extension, header, SUBMISSION_STEM);
    g_autofree char *driver = g_strdup_printf(PROBLEM_INCLUDE "/%s/main.%s", extension, extension);
    manifest_add_file(manifest, driver, entry);

    g_autofree char *wrapper = g_strdup_printf(PROBLEM_INCLUDE "/%s/signature.%s", extension, extension);
    char *text = g_strdup_printf("#include \"%s\"\n"
                                 "#define main main_of_submission\n"
                                 "#include \"" SUBMISSION_STEM ".%s\"\n",
                                 base_name(header), extension);
    VersionFile *file = manifest_add_file(manifest, wrapper, dmoj->file->name);
    file->content = g_bytes_new_take(text, strlen(text));
}

static bool check_signature(const Dmoj *dmoj, json_t *signature, GError **error)
{
    static const char *const REFUSED[] = {"allow_main", "java", "python", "fds", "writable", "flags", NULL};
    static const char *const KEYS[] = {"entry", "header", "allow_main", NULL};
    const char *name = dmoj->file->name;
    if (json_member(dmoj->file->root, "interactive"))
        return package_refuse(name, "a signature_grader beside an interactor", error);
    if (!listed_refuse_keys(dmoj->file, signature, REFUSED, error))
        return false;
    const char *header = listed_text(signature, "header");
    if (!header || !listed_text(signature, "entry"))
        return fail(error, ERROR_INVALID, "%s: signature_grader must be like {entry: grader.c, header: task.h}.", name);
    if (!g_regex_match_simple("^\\w[\\w.-]{0,99}\\.(h|hh|hpp)\\z", header, G_REGEX_RAW, 0))
        return package_refuse(name, "a signature_grader whose header is not a plain name such as task.h", error);
    return package_check_keys(dmoj->package, name, signature, KEYS, error);
}

static bool read_signature(const Dmoj *dmoj, GError **error)
{
    json_t *signature = json_member(dmoj->file->root, "signature_grader");
    if (!signature)
        return true;
    if (!check_signature(dmoj, signature, error))
        return false;
    g_autofree char *entry = find_signature_file(dmoj, listed_text(signature, "entry"), error);
    if (!entry)
        return false;
    g_autofree char *header = find_signature_file(dmoj, listed_text(signature, "header"), error);
    if (!header)
        return false;
    include_signature(dmoj, "c", entry, header);
    include_signature(dmoj, "cpp", entry, header);
    dmoj->package->manifest->defines = g_strsplit("ONLINE_JUDGE SIGNATURE_GRADER", " ", -1);
    return true;
}

static bool read_limits(const Package *package, const YamlFile *file, GError **error)
{
    Limits *limits = &package->manifest->limits;
    limits->time = UNSTATED_TIME;
    if (!json_member(file->root, "time_limit"))
        package_warn(package,
                     "%s has no limits, as DMOJ keeps them on its site, so they are 2 s and 256 MiB. To set them, add "
                     "time_limit (seconds) and memory_limit (KiB).",
                     file->name);
    return listed_limit(file, file->root, "time_limit", G_USEC_PER_SEC, LEAST_TIME, &limits->time, error) &&
           listed_limit(file, file->root, "memory_limit", KIB, MIB, &limits->memory, error) &&
           listed_limit(file, file->root, "output_limit_length", 1, 1, &limits->output, error);
}

static bool check_keys(const Package *package, const YamlFile *file, GError **error)
{
    static const char *const KEYS[] = {"archive", "test_cases", "checker", "interactive", "generator", "generator_args",
                                       "points", "in", "out", "time_limit", "memory_limit", "output_limit_length",
                                       "binary_data", "signature_grader",
                                       /* These change what is shown, or help a program that does not flush. */
                                       "output_prefix_length", "hints", "unbuffered", NULL};
    const char *key;
    json_t *value;
    json_object_foreach (file->root, key, value)
        if (g_str_has_suffix(key, "+"))
            return package_refuse(file->name, "keys that end in +, whose values are Python", error);
    if (listed_is_true(file->root, "unbuffered") && json_member(file->root, "interactive"))
        package_warn(package, "%s: \"unbuffered\" has no effect, so a submission must flush its output.", file->name);
    return listed_refuse_keys(file, file->root, UNSUPPORTED, error) &&
           package_check_keys(package, file->name, file->root, KEYS, error);
}

bool dmoj_read(Package *package, GError **error)
{
    Manifest *manifest = listed_begin(package);
    manifest->policy = POLICY_MIN;
    manifest->stop = STOP_GROUP;
    g_autofree char *name = package_find(package, "", "init.yml");
    g_auto(YamlFile) file = {0};
    if (!package_read_yaml(package, name, &file, error) || !check_keys(package, &file, error))
        return false;
    if (listed_is_true(file.root, "binary_data"))
        package->normalisation = NORMALISE_NOTHING;
    g_autoptr(GPtrArray) batches = g_ptr_array_new();
    Dmoj dmoj = {package, &file, .folder = "", .batches = batches};
    if (!read_checker(&dmoj, error) || !read_limits(package, &file, error))
        return false;
    if (json_member(file.root, "archive")) {
        g_autofree char *archive = listed_file(package, &file, "", listed_text(file.root, "archive"), error);
        if (!archive || !package_open_inner(package, archive, error))
            return false;
        dmoj.folder = package->inner_name;
    }
    if (!read_signature(&dmoj, error))
        return false;
    return read_cases(&dmoj, error);
}
