/* Building a libinteractive problem's programs from their glue, and running them together. */
#include "runner/judge/interactive.h"

#include <signal.h>

#include "grader/base/error.h"
#include "grader/base/units.h"
#include "runner/judge/capture.h"
#include "runner/judge/pipes.h"

#define MAX_SOURCE (64 * MIB)

/* The glue opens NAME_pipes/in and NAME_pipes/out in its working folder. */
#define WORKING_FOLDER "/home"

/* With these statuses the glue says that its peer broke off, or talked nonsense. */
enum {
    FIRST_PEER_STATUS = 239,
    LAST_PEER_STATUS = 242,
};

typedef struct {
    const char *name; /* of its interface */
    Program *program;
    Sandbox *sandbox;
    Pipes *pipes;     /* NULL for Main */
    char *pipes_path; /* in its box and in Main's */
} Process;

struct Interactive {
    Process processes[SANDBOX_MAX_GROUP]; /* the submission's, then Main. The first's program is the grading's. */
    size_t count;
    const char *fifos[2 * SANDBOX_MAX_GROUP]; /* Main's, which is all of them */
};

void interactive_free(Interactive *interactive)
{
    for (size_t i = 0; i < interactive->count; i++) {
        Process *process = &interactive->processes[i];
        if (i > 0)
            g_clear_pointer(&process->program, program_free);
        g_clear_pointer(&process->pipes, pipes_free);
        g_free(process->pipes_path);
    }
    g_free(interactive);
}

static const char *glue_text(const Problem *problem, const char *key)
{
    return json_string_value(json_member(problem->interactive, key)) ?: "";
}

static json_t *interfaces_of(const Problem *problem)
{
    return json_member(problem->interactive, "Interfaces");
}

static bool is_main(const Problem *problem, const char *interface)
{
    return g_str_equal(interface, glue_text(problem, "Main"));
}

char *interactive_objection(const Job *job, const char *suffix)
{
    if (job->files && fileset_count(job->files) != 1)
        return g_strdup("The problem takes one source file, with the functions that it asks for. Hand in only that.");
    const char *interface;
    json_t *by_suffix;
    json_object_foreach (interfaces_of(job->problem), interface, by_suffix) {
        if (is_main(job->problem, interface) || json_object_get(by_suffix, suffix))
            continue;
        GString *objection = g_string_new(
            "The problem calls the submission's functions, which it cannot do in this language. Use one of:");
        const char *known;
        json_t *glue;
        json_object_foreach (by_suffix, known, glue)
            g_string_append_printf(objection, " .%s", known);
        return g_string_free(objection, FALSE);
    }
    return NULL;
}

static bool is_word(const char *text)
{
    return g_regex_match_simple("^\\w{1,100}\\z", text, G_REGEX_RAW, 0);
}

static bool check_glue(const Problem *problem, GError **error)
{
    size_t count = json_object_size(interfaces_of(problem));
    bool sound = count >= 2 && json_object_get(interfaces_of(problem), glue_text(problem, "Main"));
    sound = sound && is_word(glue_text(problem, "ModuleName")) && is_word(glue_text(problem, "ParentLang"));
    const char *interface;
    json_t *by_suffix;
    json_object_foreach (interfaces_of(problem), interface, by_suffix)
        sound = sound && is_word(interface);
    if (!sound)
        return fail(error, ERROR_INVALID,
                    "\"Interactive\" in settings.json is not what libinteractive writes. Install the problem again.");
    if (count > SANDBOX_MAX_GROUP)
        return fail(error, ERROR_INVALID, "The problem has more than %d interfaces, which gradefs does not support.",
                    SANDBOX_MAX_GROUP);
    return true;
}

/* The interface's glue, and `source` as STEM.SUFFIX. The glue has the entry point, except in a C or C++ Main. */
static Project *project_with_glue(const Problem *problem, const char *interface, const Language *language,
                                  const char *stem, GBytes *source, GError **error)
{
    g_autoptr(FileSet) code = fileset_new();
    json_t *glue = json_object_get(json_object_get(interfaces_of(problem), interface), language->suffix);
    const char *path;
    json_t *text;
    json_object_foreach (json_member(glue, "Files"), path, text) {
        g_autofree char *name = g_path_get_basename(path);
        if (!fileset_check_name(name, error))
            return NULL;
        g_autoptr(GBytes) content = g_bytes_new(json_string_value(text), json_string_length(text));
        fileset_put(code, name, content);
    }
    g_autofree char *own = g_strconcat(stem, ".", language->suffix, NULL);
    fileset_put(code, own, source);
    g_autofree char *entry = g_strconcat(interface, "_entry.", language->suffix, NULL);
    if (!fileset_find(code, entry)) {
        fail(error, ERROR_INVALID, "The glue in settings.json has no %s. Install the problem again.", entry);
        return NULL;
    }
    Project *project = project_of_program(language, code, entry, NULL);

    /* This stub opens the FIFOs before the C library has started, which only works if that is linked dynamically. */
    g_autofree char *stub = g_strconcat(interface, "_entry.S", NULL);
    if (fileset_find(code, stub)) {
        g_autoptr(GStrvBuilder) words = g_strv_builder_new();
        g_strv_builder_addv(words, (const char **)project->sources);
        g_strv_builder_add_many(words, stub, "-Wl,-e__entry", NULL);
        g_strfreev(project->sources);
        project->sources = g_strv_builder_end(words);
        project->links_dynamically = true;
    }
    return project;
}

static Program *build(JobGrading *grading, Project *project, bool shared, GError **error)
{
    Order order = {.project = project, .shared = shared, .pulse = grading_pulse(grading)};
    return compiler_build(grading->judge->compiler, grading->judge->sandbox, &order, error);
}

static Program *build_submission(JobGrading *grading, const char *interface, GError **error)
{
    const Job *job = grading->job;
    const char *id = language_rules_stand_in(&job->problem->language_rules, job->language);
    const Language *language = languages_find(grading->judge->languages, id, error);
    if (!language)
        return NULL;
    GBytes *source = job->files ? fileset_at(job->files, 0)->content : job->source;

    /* A script's syntax is checked only in the entry point, which here is the glue. */
    if (g_strv_contains((const char *const *)language->run, "{main}")) {
        g_autoptr(Project) alone = project_of_source(language, source);
        g_autoptr(Program) checked = build(grading, alone, false, error);
        if (!checked || !program_compiled(checked))
            return g_steal_pointer(&checked);
    }
    const char *module = glue_text(job->problem, "ModuleName");
    g_autoptr(Project) project = project_with_glue(job->problem, interface, language, module, source, error);
    return project ? build(grading, project, false, error) : NULL;
}

static Program *build_main(JobGrading *grading, GError **error)
{
    const Problem *problem = grading->job->problem;
    const char *name = glue_text(problem, "Main");
    const Language *language = languages_find(grading->judge->languages, glue_text(problem, "ParentLang"), error);
    if (!language)
        return NULL;
    g_autofree char *path = g_strconcat(problem->folder, "/" PROBLEM_INTERACTIVE "/Main.", language->suffix, NULL);
    g_autoptr(GBytes) source = file_read(path, MAX_SOURCE, error);
    if (!source)
        return NULL;
    g_autoptr(Project) project = project_with_glue(problem, name, language, name, source, error);
    g_autoptr(Program) program = project ? build(grading, project, true, error) : NULL;
    if (!program)
        return NULL;
    artifacts_add_compilation(grading->artifacts, name, program);
    if (program_compiled(program))
        return g_steal_pointer(&program);
    fail(error, ERROR_INVALID, "The problem's interactive/Main.%s does not compile:\n%s", language->suffix,
         program->messages);
    return NULL;
}

/* Gives the latest process a box that shows these pipes. */
static bool load(JobGrading *grading, const Limits *limits, const SandboxBind *binds, size_t count, GError **error)
{
    Interactive *interactive = grading->interactive;
    Process *process = &interactive->processes[interactive->count - 1];
    /* The judge's own sandbox is left for the compiler. */
    process->sandbox = judge_sandbox(grading->judge, interactive->count, error);
    if (!process->sandbox || !program_load(process->program, process->sandbox, limits, error))
        return false;
    return program_enter_with(process->program, process->sandbox, binds, count, error);
}

static bool add_submission(JobGrading *grading, const char *interface, GError **error)
{
    Interactive *interactive = grading->interactive;
    Program *program = build_submission(grading, interface, error);
    if (!program)
        return false;
    artifacts_add_compilation(grading->artifacts, interface, program);
    if (!grading->program || !program_compiled(program)) {
        g_clear_pointer(&grading->program, program_free);
        grading->program = program;
    }
    if (!program_compiled(program))
        return true;

    Process *process = &interactive->processes[interactive->count++];
    *process = (Process){interface, program, .pipes_path = g_strconcat(WORKING_FOLDER "/", interface, "_pipes", NULL)};
    process->pipes = pipes_new(grading->judge->settings, error);
    if (!process->pipes)
        return false;
    return load(grading, &grading->job->limits, &(SandboxBind){process->pipes->folder, process->pipes_path}, 1, error);
}

static bool add_main(JobGrading *grading, GError **error)
{
    const Problem *problem = grading->job->problem;
    Interactive *interactive = grading->interactive;
    SandboxBind binds[SANDBOX_MAX_GROUP];
    size_t count = interactive->count;
    for (size_t i = 0; i < count; i++) {
        const Process *process = &interactive->processes[i];
        binds[i] = (SandboxBind){process->pipes->folder, process->pipes_path};
        interactive->fifos[2 * i] = process->pipes->fifos[0];
        interactive->fifos[2 * i + 1] = process->pipes->fifos[1];
    }
    Program *program = build_main(grading, error);
    if (!program)
        return false;
    interactive->processes[interactive->count++] = (Process){glue_text(problem, "Main"), program};
    return load(grading, &problem->validator.limits, binds, count, error);
}

bool interactive_start(JobGrading *grading, GError **error)
{
    const Problem *problem = grading->job->problem;
    if (!check_glue(problem, error))
        return false;
    grading->interactive = g_new0(Interactive, 1);
    const char *interface;
    json_t *by_suffix;
    json_object_foreach (interfaces_of(problem), interface, by_suffix) {
        if (is_main(problem, interface))
            continue;
        if (!add_submission(grading, interface, error))
            return false;
        if (!program_compiled(grading->program))
            return true;
    }
    return add_main(grading, error);
}

bool interactive_check(const Interactive *interactive, GError **error)
{
    for (size_t i = 0; i < interactive->count; i++)
        if (!cache_entry_check(interactive->processes[i].program->entry, error))
            return false;
    return true;
}

static bool died_of_its_peer(const Meta *meta)
{
    bool said_so = !meta->signal && meta->exit_status >= FIRST_PEER_STATUS && meta->exit_status <= LAST_PEER_STATUS;
    return meta->verdict == VERDICT_RTE && (said_so || meta->signal == SIGPIPE);
}

/* Of the submission's processes, one that failed by itself explains more than one that only followed. */
static int blame_rank(const Meta *meta)
{
    if (meta->verdict == VERDICT_OK)
        return 0;
    return died_of_its_peer(meta) ? 1 : 2;
}

/* The submission's processes as one, with their time and memory added up. Returns the one whose ending that shows. */
static size_t add_up(const Interactive *interactive, const SandboxReport *reports, Meta *total)
{
    size_t blamed = 0;
    Meta sum = {0};
    for (size_t i = 0; i + 1 < interactive->count; i++) {
        Meta meta = program_meta(interactive->processes[i].program, &reports[i]);
        if (i == 0 || blame_rank(&meta) > blame_rank(total)) {
            *total = meta;
            blamed = i;
        }
        sum.time += meta.time;
        sum.sys_time += meta.sys_time;
        sum.memory += meta.memory;
        sum.wall_time = MAX(sum.wall_time, meta.wall_time);
    }
    total->time = sum.time;
    total->sys_time = sum.sys_time;
    total->memory = sum.memory;
    total->wall_time = sum.wall_time;
    return blamed;
}

/* omegaUp's rules. A submission can keep Main busy or make it print, so Main's limits are held against it. */
static Verdict joint_verdict(const Meta *main, const Meta *submission)
{
    if (main->verdict == VERDICT_OK)
        return submission->verdict;
    if (main->verdict == VERDICT_TLE)
        return VERDICT_TLE;
    if (submission->verdict != VERDICT_OK && !died_of_its_peer(submission))
        return submission->verdict;
    if (main->verdict == VERDICT_OLE)
        return VERDICT_OLE;
    return submission->verdict == VERDICT_OK && died_of_its_peer(main) ? VERDICT_RTE : VERDICT_VE;
}

static void settle(JobGrading *grading, const Trial *trial, const SandboxReport *reports, CaseOutcome *outcome)
{
    const Interactive *interactive = grading->interactive;
    size_t last = interactive->count - 1;
    Meta main = program_meta(interactive->processes[last].program, &reports[last]);
    size_t blamed = add_up(interactive, reports, &outcome->meta);
    outcome->meta.output_size = main.output_size;
    outcome->verdict = joint_verdict(&main, &outcome->meta);
    if (outcome->verdict == VERDICT_RTE)
        outcome->errors = errors_to_show(reports[blamed].errors);
    if (outcome->verdict != outcome->meta.verdict) {
        g_autofree char *failure = command_failure_text(&main);
        if (outcome->verdict == VERDICT_RTE)
            outcome->message = g_strdup("The submission ended, or broke the protocol, in the middle of a call.");
        else
            outcome->message = g_strdup_printf("The problem's own program %s.", failure);
    }
    const char *name = trial_case(trial)->name;
    artifacts_add_run(trial->artifacts, "", name, grading->judge->capture, reports[blamed].errors, &outcome->meta);
    artifacts_add_run(trial->artifacts, "Main/", name, grading->judge->capture, reports[last].errors, &main);
}

bool interactive_run(JobGrading *grading, const Trial *trial, CaseOutcome *outcome, GError **error)
{
    const Interactive *interactive = grading->interactive;
    g_auto(Fd) input = trial_open(trial, ".in", error);
    if (input < 0 || !capture_empty(grading->judge->capture, error))
        return false;
    Sandbox *sandboxes[SANDBOX_MAX_GROUP];
    SandboxRun runs[SANDBOX_MAX_GROUP] = {0};
    for (size_t i = 0; i < interactive->count; i++) {
        const Process *process = &interactive->processes[i];
        sandboxes[i] = process->sandbox;
        runs[i] = program_run(process->program, trial->pulse);
        runs[i].cwd = WORKING_FOLDER;
        runs[i].fifos = process->pipes ? (const char *const *)process->pipes->fifos : interactive->fifos;
    }

    SandboxRun *main = &runs[interactive->count - 1];
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_addv(words, (const char **)main->argv);
    g_strv_builder_add_many(words, trial_case(trial)->name, trial->language, NULL);
    g_auto(GStrv) command = g_strv_builder_end(words);
    main->argv = (const char *const *)command;
    main->input.fd = input;
    main->output_fd = grading->judge->capture;
    /* When each waits for the other, the submission must be the one to run out of time. */
    main->limits.wall += runs[0].limits.wall;

    SandboxReport reports[SANDBOX_MAX_GROUP] = {0};
    bool ran = sandbox_run_group(sandboxes, runs, reports, interactive->count, error);
    if (ran)
        settle(grading, trial, reports, outcome);
    for (size_t i = 0; i < interactive->count; i++)
        sandbox_report_clear(&reports[i]);
    return ran;
}
