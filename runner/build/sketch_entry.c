/* The second step: which source starts the program. Where the files leave a doubt, none is chosen. */
#include "grader/files/naming.h"
#include "runner/build/sketch.h"

#define SEPARATORS " \t\r,./\\()"
#define CHECKS "(?i)assert|unittest|pytest|junit|gtest|catch2|doctest|criterion"

/* Among more programs than this, nobody looks for one that uses all the others. */
#define MAX_RIVALS 64

/* Beginners call a real program test.py. Unless it checks something, it is one more program and takes none with it. */
static bool is_merely_named_test(const SketchFile *file)
{
    g_autofree char *stem = naming_plain_stem(file->name);
    return sketch_matches("(?i)^test\\d*$", stem) && !sketch_matches(CHECKS, file->code);
}

/* From a stem, in lower case for a script, to the sources that have it. */
static GHashTable *sources_by_stem(const Sketch *sketch)
{
    GHashTable *table = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < sketch->files->len; i++) {
        SketchFile *file = sketch->files->pdata[i];
        if (!file->is_source)
            continue;
        g_autofree char *stem = naming_stem(file->name);
        g_autofree char *key = sketch->dialect->is_script ? g_ascii_strdown(stem, -1) : g_strdup(stem);
        if (!g_hash_table_contains(table, key))
            g_hash_table_insert(table, g_strdup(key), g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(table, key), file);
    }
    return table;
}

static void find_uses(const Sketch *sketch, SketchFile *file, GHashTable *by_stem)
{
    bool names_are_strings =
        !g_str_equal(sketch->dialect->suffix, "java") && !g_str_equal(sketch->dialect->suffix, "py");
    g_auto(GStrv) imports = sketch_captures(sketch->dialect->imports, names_are_strings ? file->code : file->bare);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (GStrv import = imports; *import; import++) {
        g_auto(GStrv) words = g_strsplit_set(*import, SEPARATORS, -1);
        bool has_module = false;
        for (GStrv word = words; *word; word++) {
            /* In "from game import main", main is a function. */
            if (has_module && g_str_equal(*word, "import"))
                break;
            g_autofree char *key = sketch->dialect->is_script ? g_ascii_strdown(*word, -1) : g_strdup(*word);
            GPtrArray *sources = g_hash_table_lookup(by_stem, key);
            has_module = has_module || sources;
            if (sources && g_hash_table_add(seen, sources))
                g_ptr_array_extend(file->uses, sources, NULL, NULL);
        }
    }
}

static void read_sources(Sketch *sketch)
{
    g_autoptr(GHashTable) by_stem = sources_by_stem(sketch);
    bool is_java = g_str_equal(sketch->dialect->suffix, "java");
    for (guint i = 0; i < sketch->files->len; i++) {
        SketchFile *file = sketch->files->pdata[i];
        if (!file->is_source)
            continue;
        g_autofree char *stem = naming_stem(file->name);
        bool is_packaging = g_str_equal(stem, "__init__") || sketch_matches("^(from|import) setuptools", file->code);
        file->is_program = is_java ? file->main_class != NULL : sketch_matches(sketch->dialect->program, file->bare);
        file->is_program = file->is_program && !is_packaging;
        file->is_test = !file->is_provided && naming_is_test(file->name) && !is_merely_named_test(file);
        if (sketch->dialect->imports)
            find_uses(sketch, file, by_stem);
    }
}

typedef bool (*FileTest)(const Sketch *sketch, const SketchFile *file);

static GPtrArray *sources_that(const Sketch *sketch, FileTest passes)
{
    GPtrArray *sources = g_ptr_array_new();
    for (guint i = 0; i < sketch->files->len; i++) {
        SketchFile *file = sketch->files->pdata[i];
        if (file->is_source && passes(sketch, file))
            g_ptr_array_add(sources, file);
    }
    return sources;
}

/* Keeps those that pass, unless none does. */
static void prefer(const Sketch *sketch, GPtrArray *files, FileTest passes)
{
    bool any = false;
    for (guint i = 0; i < files->len; i++)
        any = any || passes(sketch, files->pdata[i]);
    for (guint i = files->len; any && i-- > 0;)
        if (!passes(sketch, files->pdata[i]))
            g_ptr_array_remove_index(files, i);
}

static const char *wanted_name(const Sketch *sketch)
{
    return sketch->request->entry ?: sketch->request->main;
}

static bool is_own(const Sketch *sketch, const SketchFile *file)
{
    return !file->is_provided;
}

static bool is_own_program(const Sketch *sketch, const SketchFile *file)
{
    return !file->is_provided && file->is_program;
}

static bool is_no_test(const Sketch *sketch, const SketchFile *file)
{
    return !file->is_test;
}

static bool is_called(const SketchFile *file, const char *name)
{
    if (naming_stands_for(file->own_name, name) || naming_stands_for(file->name, name))
        return true;
    return g_strcmp0(file->main_class, name) == 0;
}

static bool is_wanted(const Sketch *sketch, const SketchFile *file)
{
    bool can_start = file->is_program || sketch->dialect->is_script;
    return !file->is_provided && can_start && is_called(file, wanted_name(sketch));
}

static bool is_wanted_exactly(const Sketch *sketch, const SketchFile *file)
{
    return g_str_equal(file->own_name, wanted_name(sketch));
}

static bool is_provided_main(const Sketch *sketch, const SketchFile *file)
{
    return file->is_provided && sketch->request->main && is_called(file, sketch->request->main);
}

/* A provided program drives the student's code, unless it is a library with a main of its own to try it out. */
static bool is_driver(const Sketch *sketch, const SketchFile *file)
{
    if (!file->is_provided)
        return false;
    if (is_provided_main(sketch, file))
        return file->is_program || sketch->dialect->is_script;
    if (!file->is_program || sketch->dialect->has_one_main)
        return file->is_program;
    for (guint i = 0; i < file->uses->len; i++)
        if (is_own(sketch, file->uses->pdata[i]))
            return true;
    return false;
}

static bool is_provided_program(const Sketch *sketch, const SketchFile *file)
{
    return file->is_provided && file->is_program;
}

/* A module may have a main to try it out. It is then a part of the program that uses it. */
static void drop_parts(const Sketch *sketch, GPtrArray *programs)
{
    if (sketch->dialect->has_one_main || programs->len > MAX_RIVALS)
        return;
    g_autoptr(GHashTable) reaches = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
    for (guint i = 0; i < programs->len; i++)
        g_hash_table_insert(reaches, programs->pdata[i], sketch_reach(programs->pdata[i]));
    for (guint i = programs->len; i-- > 0;) {
        const SketchFile *part = programs->pdata[i];
        for (guint j = 0; j < programs->len; j++) {
            const SketchFile *whole = programs->pdata[j];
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
static GPtrArray *find_candidates(Sketch *sketch)
{
    g_autoptr(GPtrArray) drivers = sources_that(sketch, is_driver);
    prefer(sketch, drivers, is_provided_main);
    drop_parts(sketch, drivers);
    if (drivers->len > 0)
        return g_steal_pointer(&drivers);

    if (wanted_name(sketch)) {
        g_autoptr(GPtrArray) wanted = sources_that(sketch, is_wanted);
        prefer(sketch, wanted, is_wanted_exactly);
        if (wanted->len > 0 || sketch->request->entry)
            return g_steal_pointer(&wanted);
    }

    g_autoptr(GPtrArray) programs = sources_that(sketch, is_own_program);
    g_autoptr(GPtrArray) own = sources_that(sketch, is_own);
    prefer(sketch, own, is_no_test);
    prefer(sketch, programs, is_no_test);
    /* Beside a lone source, a test is not the program. */
    bool is_only_tests = programs->len > 0 && ((SketchFile *)programs->pdata[0])->is_test;
    if (is_only_tests && own->len == 1 && sketch->dialect->is_script)
        return g_steal_pointer(&own);
    drop_parts(sketch, programs);
    if (programs->len > 0)
        return g_steal_pointer(&programs);

    /* A provided program may ask for a file that the student has misnamed, and its error then says so. */
    g_autoptr(GPtrArray) provided = sources_that(sketch, is_provided_program);
    if (provided->len == 1 && own->len > 0)
        return g_steal_pointer(&provided);
    if (sketch->dialect->is_script)
        drop_parts(sketch, own);
    return own->len == 1 ? g_steal_pointer(&own) : g_ptr_array_new();
}

static char *list_own_names(const GPtrArray *files)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < files->len; i++)
        g_ptr_array_add(names, (char *)((SketchFile *)files->pdata[i])->own_name);
    return naming_list(names, names->len);
}

static void refuse_two(const Sketch *sketch, const GPtrArray *candidates)
{
    g_autofree char *list = list_own_names(candidates);
    const char *main = sketch->request->main;
    sketch->project->fault = PROGRAM_FAULT_TWO_PROGRAMS;
    sketch->project->refusal = g_strdup_printf("There is more than one program: %s. Hand in only one of them%s%s.",
                                               list, main ? ", or name the right one " : "", main ?: "");
}

static void refuse_none(const Sketch *sketch)
{
    Project *project = sketch->project;
    g_autoptr(GPtrArray) own = sources_that(sketch, is_own);
    g_autofree char *list = list_own_names(own);
    project->fault = PROGRAM_FAULT_NO_PROGRAM;
    if (sketch->request->entry)
        project->refusal = g_strdup_printf("There is no program %s among the files. Name one of them that has a main.",
                                           sketch->request->entry);
    else if (own->len == 0)
        project->refusal = g_strdup_printf("There is no program: no file is a source in %s. Hand in your .%s files.",
                                           project->language->name, project->language->suffix);
    else
        project->refusal =
            g_strdup_printf("There is no program: none of %s has a main. Hand in the file that starts it too.", list);
}

static void refuse_damaged(const Sketch *sketch)
{
    sketch->project->fault = PROGRAM_FAULT_NO_PROGRAM;
    sketch->project->refusal = g_strdup_printf(
        "%s is damaged, or is not a notebook. Download it again as .ipynb, and hand that in.", sketch->damaged);
}

/* The file that a person chose for the unit tests wins over one that already has the name that they import. */
static void set_main_aside(Sketch *sketch, const SketchFile *chosen)
{
    for (guint i = 0; sketch->request->main && i < sketch->files->len; i++) {
        SketchFile *file = sketch->files->pdata[i];
        if (file == chosen || file->is_provided || !file->is_source || !is_called(file, sketch->request->main))
            continue;
        g_autofree char *base = g_path_get_basename(file->name);
        g_autofree char *aside = g_strconcat("unused_", base, NULL);
        sketch_rename(sketch, file, aside);
    }
}

void sketch_find_entry(Sketch *sketch)
{
    read_sources(sketch);
    g_autoptr(GPtrArray) candidates = find_candidates(sketch);
    bool is_chosen = candidates->len == 1 && wanted_name(sketch) && is_wanted(sketch, candidates->pdata[0]);
    if (sketch->damaged && (!is_chosen || ((SketchFile *)candidates->pdata[0])->own_name == sketch->damaged)) {
        refuse_damaged(sketch);
    } else if (candidates->len > 1) {
        refuse_two(sketch, candidates);
    } else if (candidates->len == 0) {
        refuse_none(sketch);
    } else {
        sketch->entry = candidates->pdata[0];
    }

    /* Unit tests and drivers import the student's file by the name that the exercise gives it. */
    if (!wanted_name(sketch))
        return;
    g_autoptr(GPtrArray) wanted = sources_that(sketch, is_wanted);
    prefer(sketch, wanted, is_wanted_exactly);
    if (wanted->len != 1)
        return;
    if (sketch->request->entry && sketch->request->is_library)
        set_main_aside(sketch, wanted->pdata[0]);
    sketch_save_as_main(sketch, wanted->pdata[0]);
}
