/* A suite's files and limits, and one run of the sandbox on them. */
#include "runner/suites/suite_box.h"

#include "grader/base/file.h"
#include "grader/base/units.h"

#define MAX_REPORT (16 * MIB)
#define SCRATCH (128 * MIB)
#define ERRORS_SHOWN KIB

/* Adds what is below `root`/`inner`, by its name from `root`. */
static bool read_folder(FileSet *set, const char *root, const char *inner, GError **error)
{
    g_autofree char *folder = g_build_filename(root, inner, NULL);
    g_auto(GStrv) entries = file_list(folder, error);
    if (!entries)
        return false;
    for (GStrv entry = entries; *entry; entry++) {
        g_autofree char *name = g_build_filename(inner, *entry, NULL);
        g_autofree char *path = g_build_filename(root, name, NULL);
        if (!fileset_check_name(name, NULL)) /* only a student's own build can have made it */
            continue;
        if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
            if (!read_folder(set, root, name, error))
                return false;
            continue;
        }
        g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, error);
        if (!file)
            return false;
        g_autoptr(GBytes) content = g_mapped_file_get_bytes(file);
        fileset_put(set, name, content);
    }
    return true;
}

/* Whether the set has a file or folder of this name, or a file where one of its folders would be. */
static bool is_taken(const FileSet *set, const char *name)
{
    g_autofree char *start = g_strdup(name);
    for (char *end = start + strlen(start); end; end = strrchr(start, '/')) {
        *end = '\0';
        if (fileset_find(set, start))
            return true;
    }
    return fileset_has_folder(set, name);
}

/* pytest would obey a student's own conftest.py, and take a folder with __init__.py for a package. */
static bool would_steer_tests(const SuiteJob *job, const char *name)
{
    g_autofree char *base = g_path_get_basename(name);
    if (!g_str_equal(base, "conftest.py") && !g_str_equal(name, "__init__.py"))
        return false;
    g_autofree char *provided = g_build_filename(job->problem->folder, EXERCISE_PROVIDED, name, NULL);
    return !g_file_test(provided, G_FILE_TEST_EXISTS);
}

static void put_students_file(SuiteBox *box, const char *name, GBytes *content)
{
    g_autofree char *path = g_build_filename(WORK_NAME, name, NULL);
    if (!is_taken(box->own, name) && !would_steer_tests(box->job, name))
        fileset_put(box->files, path, content);
}

static bool lay_out_submission(SuiteBox *box, GError **error)
{
    g_autoptr(FileSet) built = fileset_new();
    g_autofree char *folder = program_folder(box->job->program);
    if (!read_folder(built, folder, "", error))
        return false;
    for (size_t i = 0; i < fileset_count(built); i++)
        put_students_file(box, fileset_at(built, i)->name, fileset_at(built, i)->content);
    /* Its data files may go by other names in a working folder. */
    const FileSet *data = box->job->program->project->data;
    for (size_t i = 0; i < fileset_count(data); i++)
        if (!is_taken(built, fileset_at(data, i)->name))
            put_students_file(box, fileset_at(data, i)->name, fileset_at(data, i)->content);
    suite_box_put_all(box, WORK_NAME, box->own);
    return true;
}

Placeholders suite_box_placeholders(const SuiteBox *box, const Language *language)
{
    return (Placeholders){.folder = PROGRAM_FOLDER,
                          .memory = box->job->limits.memory,
                          .headroom = sandbox_caps_addresses(box->job->sandbox) ? language->headroom : 0};
}

bool suite_box_open(SuiteBox *box, const SuiteJob *job, const Language *language, GError **error)
{
    const Language none = {.environment = (char *[]){NULL}, .headroom = SANDBOX_NO_ADDRESS_CAP};
    if (!language)
        language = &none;
    const Limits *limits = &job->limits;
    *box = (SuiteBox){.job = job,
                      .own = fileset_new(),
                      .files = fileset_new(),
                      .folder = WORK_FOLDER,
                      .probes_network = language->probes_network,
                      .limits = {.memory = limits->memory + language->allowance,
                                 .address_headroom = language->headroom,
                                 .processes = MAX_THREADS,
                                 .output = MAX_REPORT,
                                 .errors = ERRORS_SHOWN,
                                 .last_errors = ERRORS_SHOWN,
                                 .file_size = SCRATCH / 2, /* so that one endless file leaves room for the report */
                                 .scratch = SCRATCH}};
    suite_box_set_time(box, limits->time);
    Placeholders values = suite_box_placeholders(box, language);
    bool starts_the_program = job->suite.kind == SUITE_SCRIPT || job->suite.kind == SUITE_DRIVER;
    if (starts_the_program)
        box->environment = program_environment(job->program, &values);
    else
        box->environment = command_environment(language, &values);
    suite_box_set_variable(box, "REPORT", SANDBOX_SCRATCH "/" REPORT_NAME);
    suite_box_set_variable(box, "PYTHONNOUSERSITE", "1");
    suite_box_set_variable(box, "PYTHONHASHSEED", "0"); /* a set's order, and so a mark, is the same in each run */
    suite_box_put_text(box, REPORT_NAME, "");

    g_autofree char *folder = g_build_filename(job->problem->folder, EXERCISE_SUITES, job->suite.folder, NULL);
    if (job->suite.kind != SUITE_DRIVER && !read_folder(box->own, folder, "", error))
        return false;
    return !job->program || lay_out_submission(box, error);
}

void suite_box_clear(SuiteBox *box)
{
    g_clear_pointer(&box->own, fileset_unref);
    g_clear_pointer(&box->files, fileset_unref);
    g_strfreev(box->command);
    g_strfreev(box->environment);
    sandbox_report_clear(&box->ended);
}

void suite_box_set_time(SuiteBox *box, gint64 cpu)
{
    box->limits.cpu = cpu;
    box->limits.wall = cpu + box->job->limits.time + G_USEC_PER_SEC;
}

void suite_box_set_variable(SuiteBox *box, const char *name, const char *value)
{
    box->environment = g_environ_setenv(box->environment, name, value, TRUE);
}

void suite_box_put_text(SuiteBox *box, const char *name, const char *text)
{
    g_autoptr(GBytes) content = g_bytes_new(text, strlen(text));
    fileset_put(box->files, name, content);
}

void suite_box_put_all(SuiteBox *box, const char *folder, const FileSet *files)
{
    for (size_t i = 0; i < fileset_count(files); i++) {
        g_autofree char *name = g_build_filename(folder, fileset_at(files, i)->name, NULL);
        fileset_put(box->files, name, fileset_at(files, i)->content);
    }
}

bool suite_box_run(SuiteBox *box, GError **error)
{
    g_autoptr(GArray) files = command_files(box->files, "");
    SandboxRun run = {.argv = (const char *const *)box->command,
                      .env = (const char *const *)box->environment,
                      .cwd = box->folder,
                      .merge_output = !box->keeps_output,
                      .probes_network = box->probes_network,
                      .files = (const SandboxFile *)files->data,
                      .file_count = files->len,
                      .limits = box->limits,
                      .tick = box->job->pulse.tick,
                      .data = box->job->pulse.data};
    sandbox_report_clear(&box->ended);
    box->ended = (SandboxReport){0};
    if (!sandbox_run(box->job->sandbox, &run, &box->ended, error))
        return false;
    box->meta = command_meta(&box->ended);
    /* Any exit status is the harness's own here, but the language knows the signs of running out of memory. */
    if (box->job->program && program_meta(box->job->program, &box->ended).verdict == VERDICT_MLE)
        box->meta.verdict = VERDICT_MLE;
    return true;
}

GBytes *suite_box_read(const SuiteBox *box, const char *name)
{
    return sandbox_read(box->job->sandbox, name, MAX_REPORT);
}

char *suite_box_errors(const SuiteBox *box)
{
    return g_bytes_get_size(box->ended.errors) > 0 ? bytes_text(box->ended.errors) : NULL;
}

TestResult *suite_box_blame(const SuiteBox *box, const char *id, const char *fault)
{
    TestResult *result = test_result_new(id, id, box->meta.verdict == VERDICT_OK ? VERDICT_RTE : box->meta.verdict);
    result->meta = box->meta;
    if (result->verdict == VERDICT_RTE) {
        result->message =
            g_strconcat("The program ended before this test gave a result.", fault ? " " : "", fault, NULL);
        result->trace = suite_box_errors(box);
    }
    return result;
}
