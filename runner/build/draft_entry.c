/* The second step: which source starts the program. Where the files leave a doubt, none is chosen. */
#include "grader/files/naming.h"
#include "runner/build/draft.h"

#define SEPARATORS " \t\r,./\\()"
#define CHECKS "(?i)assert|unittest|pytest|junit|gtest|catch2|doctest|criterion"

/* Among more programs than this, nobody looks for one that uses all the others. */
#define MAX_RIVALS 64

/* Beginners call a real program test.py. Unless it checks something, it is one more program and takes none with it. */
static bool is_merely_named_test(const DraftFile *file)
{
    g_autofree char *stem = naming_plain_stem(file->name);
    return draft_matches("(?i)^test\\d*$", stem) && !draft_matches(CHECKS, file->code);
}

/* From a stem, in lower case for a script, to the sources that have it. */
static GHashTable *sources_by_stem(const Draft *draft)
{
    GHashTable *table = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < draft->files->len; i++) {
        DraftFile *file = draft->files->pdata[i];
        if (!file->is_source)
            continue;
        g_autofree char *stem = naming_stem(file->name);
        g_autofree char *key = draft->dialect->is_script ? g_ascii_strdown(stem, -1) : g_strdup(stem);
        if (!g_hash_table_contains(table, key))
            g_hash_table_insert(table, g_strdup(key), g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(table, key), file);
    }
    return table;
}

static void find_uses(const Draft *draft, DraftFile *file, GHashTable *by_stem)
{
    bool names_are_strings = !g_str_equal(draft->dialect->suffix, "java") && !g_str_equal(draft->dialect->suffix, "py");
    g_auto(GStrv) imports = draft_captures(draft->dialect->imports, names_are_strings ? file->code : file->bare);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (GStrv import = imports; *import; import++) {
        g_auto(GStrv) words = g_strsplit_set(*import, SEPARATORS, -1);
        bool has_module = false;
        for (GStrv word = words; *word; word++) {
            /* In "from game import main", main is a function. */
            if (has_module && g_str_equal(*word, "import"))
                break;
            g_autofree char *key = draft->dialect->is_script ? g_ascii_strdown(*word, -1) : g_strdup(*word);
            GPtrArray *sources = g_hash_table_lookup(by_stem, key);
            has_module = has_module || sources;
            if (sources && g_hash_table_add(seen, sources))
                g_ptr_array_extend(file->uses, sources, NULL, NULL);
        }
    }
}

static void read_sources(Draft *draft)
{
    g_autoptr(GHashTable) by_stem = sources_by_stem(draft);
    bool is_java = g_str_equal(draft->dialect->suffix, "java");
    for (guint i = 0; i < draft->files->len; i++) {
        DraftFile *file = draft->files->pdata[i];
        if (!file->is_source)
            continue;
        g_autofree char *stem = naming_stem(file->name);
        bool is_packaging = g_str_equal(stem, "__init__") || draft_matches("^(from|import) setuptools", file->code);
        file->is_program = is_java ? file->main_class != NULL : draft_matches(draft->dialect->program, file->bare);
        file->is_program = file->is_program && !is_packaging;
        file->is_test = !file->is_provided && naming_is_test(file->name) && !is_merely_named_test(file);
        if (draft->dialect->imports)
            find_uses(draft, file, by_stem);
    }
}

typedef bool (*FileTest)(const Draft *draft, const DraftFile *file);

static GPtrArray *sources_that(const Draft *draft, FileTest passes)
{
    GPtrArray *sources = g_ptr_array_new();
    for (guint i = 0; i < draft->files->len; i++) {
        DraftFile *file = draft->files->pdata[i];
        if (file->is_source && passes(draft, file))
            g_ptr_array_add(sources, file);
    }
    return sources;
}

/* Keeps those that pass, unless none does. */
static void prefer(const Draft *draft, GPtrArray *files, FileTest passes)
{
    bool any = false;
    for (guint i = 0; i < files->len; i++)
        any = any || passes(draft, files->pdata[i]);
    for (guint i = files->len; any && i-- > 0;)
        if (!passes(draft, files->pdata[i]))
            g_ptr_array_remove_index(files, i);
}

static const char *wanted_name(const Draft *draft)
{
    return draft->request->entry ?: draft->request->main;
}

static bool is_own(const Draft *draft, const DraftFile *file)
{
    return !file->is_provided;
}

static bool is_own_program(const Draft *draft, const DraftFile *file)
{
    return !file->is_provided && file->is_program;
}

static bool is_no_test(const Draft *draft, const DraftFile *file)
{
    return !file->is_test;
}

static bool is_called(const DraftFile *file, const char *name)
{
    if (naming_stands_for(file->own_name, name) || naming_stands_for(file->name, name))
        return true;
    return g_strcmp0(file->main_class, name) == 0;
}

static bool is_wanted(const Draft *draft, const DraftFile *file)
{
    bool can_start = file->is_program || draft->dialect->is_script;
    return !file->is_provided && can_start && is_called(file, wanted_name(draft));
}

static bool is_wanted_exactly(const Draft *draft, const DraftFile *file)
{
    return g_str_equal(file->own_name, wanted_name(draft));
}

static bool is_provided_main(const Draft *draft, const DraftFile *file)
{
    return file->is_provided && draft->request->main && is_called(file, draft->request->main);
}

/* A provided program drives the student's code, unless it is a library with a main of its own to try it out. */
static bool is_driver(const Draft *draft, const DraftFile *file)
{
    if (!file->is_provided)
        return false;
    if (is_provided_main(draft, file))
        return file->is_program || draft->dialect->is_script;
    if (!file->is_program || draft->dialect->has_one_main)
        return file->is_program;
    for (guint i = 0; i < file->uses->len; i++)
        if (is_own(draft, file->uses->pdata[i]))
            return true;
    return false;
}

static bool is_provided_program(const Draft *draft, const DraftFile *file)
{
    return file->is_provided && file->is_program;
}

/* A module may have a main to try it out. It is then a part of the program that uses it. */
static void drop_parts(const Draft *draft, GPtrArray *programs)
{
    if (draft->dialect->has_one_main || programs->len > MAX_RIVALS)
        return;
    g_autoptr(GHashTable) reaches = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
    for (guint i = 0; i < programs->len; i++)
        g_hash_table_insert(reaches, programs->pdata[i], draft_reach(programs->pdata[i]));
    for (guint i = programs->len; i-- > 0;) {
        const DraftFile *part = programs->pdata[i];
        for (guint j = 0; j < programs->len; j++) {
            const DraftFile *whole = programs->pdata[j];
            bool is_used = g_hash_table_contains(g_hash_table_lookup(reaches, whole), part);
            bool is_mutual = g_hash_table_contains(g_hash_table_lookup(reaches, part), whole);
            if (is_used && !is_mutual && !is_merely_named_test(whole)) {
                g_ptr_array_remove_index(programs, i);
                break;
            }
        }
    }
}

/* The first rule that finds any source decides. */
static GPtrArray *find_candidates(Draft *draft)
{
    g_autoptr(GPtrArray) drivers = sources_that(draft, is_driver);
    prefer(draft, drivers, is_provided_main);
    drop_parts(draft, drivers);
    if (drivers->len > 0)
        return g_steal_pointer(&drivers);

    if (wanted_name(draft)) {
        g_autoptr(GPtrArray) wanted = sources_that(draft, is_wanted);
        prefer(draft, wanted, is_wanted_exactly);
        if (wanted->len > 0 || draft->request->entry)
            return g_steal_pointer(&wanted);
    }

    g_autoptr(GPtrArray) programs = sources_that(draft, is_own_program);
    g_autoptr(GPtrArray) own = sources_that(draft, is_own);
    prefer(draft, own, is_no_test);
    prefer(draft, programs, is_no_test);
    /* Beside a lone source, a test is not the program. */
    bool is_only_tests = programs->len > 0 && ((DraftFile *)programs->pdata[0])->is_test;
    if (is_only_tests && own->len == 1 && draft->dialect->is_script)
        return g_steal_pointer(&own);
    drop_parts(draft, programs);
    if (programs->len > 0)
        return g_steal_pointer(&programs);

    /* A provided program may ask for a file that the student has misnamed, and its error then says so. */
    g_autoptr(GPtrArray) provided = sources_that(draft, is_provided_program);
    if (provided->len == 1 && own->len > 0)
        return g_steal_pointer(&provided);
    if (draft->dialect->is_script)
        drop_parts(draft, own);
    return own->len == 1 ? g_steal_pointer(&own) : g_ptr_array_new();
}

static char *list_own_names(const GPtrArray *files)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < files->len; i++)
        g_ptr_array_add(names, (char *)((DraftFile *)files->pdata[i])->own_name);
    return survey_list_names(names);
}

static void refuse_two(const Draft *draft, const GPtrArray *candidates)
{
    g_autofree char *list = list_own_names(candidates);
    const char *main = draft->request->main;
    draft->project->fault = PROGRAM_FAULT_TWO_PROGRAMS;
    draft->project->refusal = g_strdup_printf("There is more than one program: %s. Hand in only one of them%s%s.", list,
                                              main ? ", or name the right one " : "", main ?: "");
}

static void refuse_none(const Draft *draft)
{
    Project *project = draft->project;
    g_autoptr(GPtrArray) own = sources_that(draft, is_own);
    g_autofree char *list = list_own_names(own);
    project->fault = PROGRAM_FAULT_NO_PROGRAM;
    if (draft->request->entry)
        project->refusal = g_strdup_printf("There is no program %s among the files. Name one of them that has a main.",
                                           draft->request->entry);
    else if (own->len == 0)
        project->refusal = g_strdup_printf("There is no program: no file is a source in %s. Hand in your .%s files.",
                                           project->language->name, project->language->suffix);
    else
        project->refusal =
            g_strdup_printf("There is no program: none of %s has a main. Hand in the file that starts it too.", list);
}

void draft_find_entry(Draft *draft)
{
    read_sources(draft);
    g_autoptr(GPtrArray) candidates = find_candidates(draft);
    if (candidates->len > 1) {
        refuse_two(draft, candidates);
    } else if (candidates->len == 0) {
        refuse_none(draft);
    } else {
        draft->entry = candidates->pdata[0];
    }

    /* Unit tests and drivers import the student's file by the name that the exercise gives it. */
    if (!wanted_name(draft))
        return;
    g_autoptr(GPtrArray) wanted = sources_that(draft, is_wanted);
    prefer(draft, wanted, is_wanted_exactly);
    if (wanted->len == 1)
        draft_save_as_main(draft, wanted->pdata[0]);
}
