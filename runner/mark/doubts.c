/* The reasons to doubt a result, gravest first. */
#include "runner/mark/doubts.h"

#include "grader/files/naming.h"
#include "grader/files/survey.h"
#include "runner/build/command.h"

/* How compilers and interpreters say that a library, a tool or a file of the program is not there. */
#define NOT_THERE                                                                                                      \
    "No module named '[^'\\n]*'|package [\\w.]+ does not exist|ClassNotFoundException: \\S+|"                          \
    "fatal error: \\S+: No such file|cannot find -l[\\w+-]+|make\\S*: \\S+: (No such file|[Cc]ommand not found)|"      \
    "Cannot find module '[^'\\n]*'|cannot load such file -- \\S+|module '[^'\\n]*' not found"
#define UNKNOWN_CLASS "symbol: +(?:class|variable) (\\w+)"
#define PYTHON_PROMPT "\\binput\\(\\s*f?[\"'](?:\\\\n)*([^\"'\\n{\\\\]{3,200})"

bool doubts_is_fault(const json_t *result)
{
    return result && (result_verdict(result) == VERDICT_JE || result_verdict(result) == VERDICT_VE);
}

/* What the compiler said of a program that it refused, and the error output of each case that crashed. */
static char *error_output(const json_t *result)
{
    GString *text = g_string_new(json_string_value(json_object_get(result, "compile_error")));
    g_autoptr(GPtrArray) cases = result_cases(result);
    for (guint i = 0; i < cases->len; i++) {
        const char *errors = json_string_value(json_object_get(cases->pdata[i], "stderr"));
        if (errors && result_verdict(cases->pdata[i]) == VERDICT_RTE)
            g_string_append_printf(text, "\n%s", errors);
    }
    return g_string_free(text, FALSE);
}

static char *first_match(const char *pattern, int group, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    g_autoptr(GMatchInfo) found = NULL;
    return g_regex_match(regex, text, 0, &found) ? g_match_info_fetch(found, group) : NULL;
}

/* The source of a class that Java cannot find, though it was handed in. An IDE has then put it in a package. */
static const char *unfound_source(const FileSet *files, const char *errors)
{
    g_autofree char *class = first_match(UNKNOWN_CLASS, 1, errors);
    g_autofree char *wanted = class ? g_strconcat(class, ".java", NULL) : NULL;
    for (size_t i = 0; wanted && g_ascii_isupper(*wanted) && i < fileset_count(files); i++)
        if (naming_stands_for(fileset_at(files, i)->name, wanted))
            return fileset_at(files, i)->name;
    return NULL;
}

/* A hidden case's error output may hold its input, so none of it goes into the question. */
static char *doubt_from_errors(ExerciseMark *mark)
{
    g_autofree char *errors = error_output(mark->result);
    if (!*errors)
        return NULL;
    mark->evidence = first_match(NOT_THERE, 0, errors);
    if (mark->evidence)
        return g_strdup("It needs a library or a file that is not here.");
    const char *source = mpq_sgn(mark->earned) == 0 ? unfound_source(mark->program->work->files, errors) : NULL;
    if (source)
        return g_strdup_printf("The class in %s is not found: it has another package or name than is asked for.",
                               source);
    return NULL;
}

static bool excerpt_has(const json_t *excerpt, const char *words)
{
    const char *before = json_string_value(json_object_get(excerpt, "before"));
    const char *after = json_string_value(json_object_get(excerpt, "after"));
    g_autofree char *text = g_strconcat(before ?: "", after ?: "", NULL);
    return strstr(text, words) != NULL;
}

static bool is_missed(const json_t *result, const char *prompt)
{
    g_autoptr(GPtrArray) cases = result_cases(result);
    for (guint i = 0; i < cases->len; i++) {
        const json_t *shown = json_object_get(cases->pdata[i], "shown");
        if (result_verdict(cases->pdata[i]) != VERDICT_WA || json_object_get(shown, "file"))
            continue;
        if (excerpt_has(json_object_get(shown, "expected"), prompt) &&
            !excerpt_has(json_object_get(shown, "output"), prompt))
            return true;
    }
    return false;
}

/* A prompt that the program gives to Python's input(), which prints none here, and that a failed case expects. */
static char *find_silenced_prompt(const ExerciseMark *mark)
{
    const Exercise *exercise = mark->exercise->problem->exercise;
    if (!exercise || exercise->keeps_prompts)
        return NULL;
    const FileSet *files = mark->program->work->files;
    g_autoptr(GRegex) regex = g_regex_new(PYTHON_PROMPT, G_REGEX_RAW, 0, NULL);
    for (size_t i = 0; i < fileset_count(files); i++) {
        const NamedFile *file = fileset_at(files, i);
        if (!g_str_has_suffix(file->name, ".py"))
            continue;
        g_autofree char *source = bytes_text(file->content);
        g_autoptr(GMatchInfo) found = NULL;
        for (g_regex_match(regex, source, 0, &found); g_match_info_matches(found); g_match_info_next(found, NULL)) {
            g_autofree char *prompt = g_strstrip(g_match_info_fetch(found, 1));
            if (strlen(prompt) > 1 && is_missed(mark->result, prompt))
                return g_steal_pointer(&prompt);
        }
    }
    return NULL;
}

static char *doubt_from_prompts(ExerciseMark *mark)
{
    g_autofree char *prompt = find_silenced_prompt(mark);
    if (!prompt)
        return NULL;
    mark->evidence = g_strdup_printf("If \"%s\" must be printed, put \"prompts: keep\" in exercise.yaml.", prompt);
    return g_strdup("The expected output has its prompt, which input() does not print here.");
}

char *doubts_find(ExerciseMark *mark)
{
    if (doubts_is_fault(mark->result))
        return g_strdup("It could not be graded, through no fault of the program's.");
    /* Only the judge can tell two programs in one language from a program and its helper. */
    const char *message = json_string_value(json_object_get(mark->result, "compile_error"));
    if (message && json_object_get(mark->result, PROGRAM_FAULT_MEMBER))
        return g_strstrip(g_strdup(strchr(message, '\n') ?: message));
    if (result_verdict(mark->result) == VERDICT_AC)
        return NULL;

    const RoutedWork *work = mark->program->work;
    if (mark->attempt->bundle->fault)
        return g_strdup(mark->attempt->bundle->fault);
    if (work->versions)
        return g_strdup_printf("It has two versions of one file: %s.", work->versions);
    bool is_zero = mpq_sgn(mark->earned) == 0;
    if (is_zero && work->unused)
        return g_strdup_printf("It earns nothing without %s, which may belong to it.", work->unused);
    if (is_zero && work->may_be_misplaced)
        return g_strdup("It earns nothing, and may have been meant for another exercise.");
    return doubt_from_errors(mark) ?: doubt_from_prompts(mark);
}
