/* Telling a set's language: list its sources, and narrow the list until one language is left. */
#include "grader/files/survey.h"

#include "grader/files/naming.h"

typedef struct {
    const FileSet *files;
    GHashTable *extensions;
    const Problem *problem;
    const char *entry;
    GHashTable *page_folders; /* those that hold an .html file */
} Surveyor;

const char *program_fault_name(ProgramFault fault)
{
    static const char *const NAMES[] = {
        [PROGRAM_FAULT_NO_PROGRAM] = "no-program", [PROGRAM_FAULT_TWO_PROGRAMS] = "two-programs"};
    return NAMES[fault];
}

void survey_clear(Survey *survey)
{
    g_clear_pointer(&survey->language, g_free);
    g_clear_pointer(&survey->message, g_free);
}

const char *survey_language_of(const char *name, GHashTable *extensions)
{
    g_autofree char *extension = naming_extension(name);
    const char *language = g_hash_table_lookup(extensions, extension);
    return g_strcmp0(language, "cat") == 0 ? NULL : language;
}

static size_t depth_of(const char *name)
{
    size_t depth = 0;
    for (; *name; name++)
        depth += *name == '/';
    return depth;
}

const char *survey_makefile(const FileSet *files)
{
    const char *found = NULL;
    for (size_t i = 0; i < fileset_count(files); i++) {
        const char *name = fileset_at(files, i)->name;
        if (naming_is_makefile(name) && (!found || depth_of(name) < depth_of(found)))
            found = name;
    }
    return found;
}

static bool has_extension(const char *name, const char *wanted)
{
    g_autofree char *extension = naming_extension(name);
    return g_str_equal(extension, wanted);
}

/* C and C++ link into one program, so they count as one language here. */
static const char *family_of(const Surveyor *surveyor, const char *name)
{
    return naming_is_c_source(name) ? "C" : survey_language_of(name, surveyor->extensions);
}

static bool is_entry(const Surveyor *surveyor, const char *name)
{
    return surveyor->entry && naming_stands_for(name, surveyor->entry);
}

static bool is_accepted(const Surveyor *surveyor, const char *name)
{
    if (!surveyor->problem)
        return true;
    g_autofree char *extension = naming_extension(name);
    const char *language = survey_language_of(name, surveyor->extensions);
    g_autofree char *objection = problem_objection(surveyor->problem, language, extension, 0);
    return !objection;
}

static bool is_main(const Surveyor *surveyor, const char *name)
{
    const Exercise *exercise = surveyor->problem ? surveyor->problem->exercise : NULL;
    return exercise && exercise->main && naming_stands_for(name, exercise->main);
}

static bool is_no_test(const Surveyor *surveyor, const char *name)
{
    return !naming_is_test(name);
}

/* Javadoc, Doxygen and coverage reports are web pages with scripts. */
static bool is_no_page_script(const Surveyor *surveyor, const char *name)
{
    if (!has_extension(name, "js"))
        return true;
    g_autofree char *folder = g_strdup(name);
    for (char *slash; (slash = strrchr(folder, '/'));) {
        *slash = '\0';
        if (g_hash_table_contains(surveyor->page_folders, folder))
            return false;
    }
    return true;
}

static bool is_no_accessory(const Surveyor *surveyor, const char *name)
{
    return !naming_is_accessory(name);
}

static bool is_c(const Surveyor *surveyor, const char *name)
{
    return naming_is_c_source(name);
}

/* Keeps the families that have a source which passes the test, if any has. */
static void narrow(const Surveyor *surveyor, GPtrArray *sources, bool (*passes)(const Surveyor *, const char *))
{
    g_autoptr(GHashTable) families = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < sources->len; i++)
        if (passes(surveyor, sources->pdata[i]))
            g_hash_table_add(families, (char *)family_of(surveyor, sources->pdata[i]));
    if (g_hash_table_size(families) == 0)
        return;
    for (guint i = sources->len; i-- > 0;)
        if (!g_hash_table_contains(families, family_of(surveyor, sources->pdata[i])))
            g_ptr_array_remove_index(sources, i);
}

static GPtrArray *first_of_each_family(const Surveyor *surveyor, const GPtrArray *sources)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *firsts = g_ptr_array_new();
    for (guint i = 0; i < sources->len; i++)
        if (g_hash_table_add(seen, (char *)family_of(surveyor, sources->pdata[i])))
            g_ptr_array_add(firsts, sources->pdata[i]);
    return firsts;
}

/* Of one family's sources. Any C++ among them makes the whole C++, unless it is only a test. */
static const char *language_of_family(const Surveyor *surveyor, const GPtrArray *sources)
{
    const char *chosen = sources->pdata[0];
    for (guint i = 0; i < sources->len; i++) {
        const char *name = sources->pdata[i];
        if (has_extension(name, "c") && naming_is_test(chosen))
            chosen = name;
        if (has_extension(chosen, "c") && !naming_is_test(name) && is_accepted(surveyor, name))
            chosen = name;
    }
    return survey_language_of(chosen, surveyor->extensions);
}

/* A set with no source may be outputs, or headers for an exercise's own program. */
static Survey survey_sourceless(const Surveyor *surveyor)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    bool is_exercise = surveyor->problem && surveyor->problem->exercise;
    for (size_t i = 0; i < fileset_count(surveyor->files); i++) {
        char *name = fileset_at(surveyor->files, i)->name;
        if (has_extension(name, "out"))
            return (Survey){.language = g_strdup("cat")};
        if (is_exercise && naming_is_c_header(name)) {
            const char *like = has_extension(name, "h") && is_accepted(surveyor, "a.c") ? "a.c" : "a.cpp";
            return (Survey){.language = g_strdup(survey_language_of(like, surveyor->extensions))};
        }
        g_ptr_array_add(names, name);
    }
    g_autofree char *list = naming_list(names, names->len);
    return (Survey){.fault = PROGRAM_FAULT_NO_PROGRAM,
                    .message = g_strdup_printf("There is no program, only %s. Hand in the source files, with their "
                                               "usual extensions, such as .py or .c.",
                                               list)};
}

bool survey_problem_runs_make(const Problem *problem)
{
    const Exercise *exercise = problem->exercise;
    return exercise && exercise->build && g_regex_match_simple("\\bmake\\b", exercise->build, 0, 0);
}

static bool needs_make(const Surveyor *surveyor, const char *source)
{
    const Exercise *exercise = surveyor->problem ? surveyor->problem->exercise : NULL;
    if (exercise && exercise->build)
        return survey_problem_runs_make(surveyor->problem);
    return naming_is_c_source(source) && survey_makefile(surveyor->files);
}

Survey survey_files(const FileSet *files, GHashTable *extensions, const Problem *problem, const char *entry)
{
    for (size_t i = 0; problem && problem_takes_only_outputs(problem) && i < fileset_count(files); i++)
        if (naming_is_answer(fileset_at(files, i)->name))
            return (Survey){.language = g_strdup("cat")};
    g_autoptr(GHashTable) page_folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Surveyor surveyor = {files, extensions, problem, entry, page_folders};
    g_autoptr(GPtrArray) sources = g_ptr_array_new();
    for (size_t i = 0; i < fileset_count(files); i++) {
        char *name = fileset_at(files, i)->name;
        if (survey_language_of(name, extensions))
            g_ptr_array_add(sources, name);
        else if (has_extension(name, "html"))
            g_hash_table_add(page_folders, g_path_get_dirname(name));
    }
    if (sources->len == 0)
        return survey_sourceless(&surveyor);

    narrow(&surveyor, sources, is_entry);
    narrow(&surveyor, sources, is_accepted);
    narrow(&surveyor, sources, is_main);
    narrow(&surveyor, sources, is_no_accessory);
    narrow(&surveyor, sources, is_no_page_script);
    narrow(&surveyor, sources, is_no_test);
    if (survey_makefile(files))
        narrow(&surveyor, sources, is_c);

    g_autoptr(GPtrArray) firsts = first_of_each_family(&surveyor, sources);
    if (firsts->len > 1) {
        g_autofree char *list = naming_list(firsts, firsts->len);
        return (Survey){.fault = PROGRAM_FAULT_TWO_PROGRAMS,
                        .message = g_strdup_printf(
                            "There are programs in more than one language: %s. Hand in only one of them.", list)};
    }
    return (Survey){.language = g_strdup(language_of_family(&surveyor, sources)),
                    .needs_make = needs_make(&surveyor, sources->pdata[0])};
}
