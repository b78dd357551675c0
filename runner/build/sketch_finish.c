/* The last step: what each language's tools need to take several files, and what the program finds beside it. */
#include "runner/build/command.h"
#include "runner/build/sketch.h"

#define INCLUDED_NAME "^[ \\t]*+#[ \\t]*+include[ \\t]*+\"(?:[^\"\\n]*/)?([^\"/\\n]++)\""
#define JAVA_TEST "^\\s*+import\\s++(static\\s++)?(org\\.junit|junit\\.|org\\.testng)"

/* What Python calls a project's top folder, if its entry point has relative imports. */
#define TOP_PACKAGE "project"

/* Adds a file under a second name, where that takes nothing's place. */
static void put_alias(FileSet *set, const char *name, GBytes *content)
{
    if (!fileset_check_name(name, NULL) || fileset_has_folder(set, name))
        return;
    g_autofree char *path = g_strdup(name);
    while (!fileset_find(set, path)) {
        char *slash = strrchr(path, '/');
        if (!slash) {
            fileset_put(set, name, content);
            return;
        }
        *slash = '\0';
    }
}

/* A name that begins with - or @ would be taken for an option. */
static void add_source(GStrvBuilder *words, const SketchFile *file)
{
    g_autofree char *word = g_strconcat(strchr("-@", *file->name) ? "./" : "", file->name, NULL);
    g_strv_builder_add(words, word);
}

static void set_variable(Project *project, const char *name, const char *value)
{
    project->environment = g_environ_setenv(project->environment, name, value, TRUE);
}

static char *entry_folder(const Sketch *sketch)
{
    return g_path_get_dirname(sketch->entry ? sketch->entry->name : "");
}

/* What the first group of `pattern` holds anywhere in the project, as a set. */
static GHashTable *find_all(const Sketch *sketch, const char *pattern)
{
    GHashTable *found = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < sketch->files->len; i++) {
        const SketchFile *file = sketch->files->pdata[i];
        g_auto(GStrv) captures = sketch_captures(pattern, file->code ?: "");
        for (GStrv capture = captures; *capture; capture++)
            g_hash_table_add(found, g_strdup(*capture));
    }
    return found;
}

static bool any_code_has(const Sketch *sketch, const char *text)
{
    for (guint i = 0; i < sketch->files->len; i++) {
        const SketchFile *file = sketch->files->pdata[i];
        if (file->code && strstr(file->code, text))
            return true;
    }
    return false;
}

/* On Windows and macOS, "List.h" finds list.h. Each name that is asked for, with `suffix`, gets such a file too. */
static void add_other_cases(Sketch *sketch, const char *pattern, const char *suffix)
{
    g_autoptr(GHashTable) asked = find_all(sketch, pattern);
    g_autoptr(GHashTable) by_base = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < sketch->files->len; i++) {
        SketchFile *file = sketch->files->pdata[i];
        g_autofree char *base = g_path_get_basename(file->name);
        if (file->code && file != sketch->entry)
            g_hash_table_insert(by_base, g_ascii_strdown(base, -1), file);
    }
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, asked);
    for (void *name; g_hash_table_iter_next(&iter, &name, NULL);) {
        g_autofree char *base = g_strconcat(name, suffix, NULL);
        g_autofree char *lower = g_ascii_strdown(base, -1);
        const SketchFile *file = g_hash_table_lookup(by_base, lower);
        /* Random.py that imports random means the library's. */
        if (!file || (sketch->dialect->is_script && g_ptr_array_find(file->uses, file, NULL)))
            continue;
        int folder = (int)(strlen(file->name) - strlen(base));
        g_autofree char *alias = g_strdup_printf("%.*s%s", folder, file->name, base);
        if (g_str_equal(alias, file->name))
            continue;
        /* Two copies of a header would both get past "#pragma once". */
        g_autofree char *line = g_strdup_printf("#include \"%s\"\n", file->name + folder);
        g_autoptr(GBytes) forward = g_bytes_new(line, strlen(line));
        put_alias(sketch->project->files, alias, sketch->dialect->is_script ? file->content : forward);
    }
}

/* Gives the student's main another name of the same length, so that a driver's is the only one. */
static void disarm_main(Sketch *sketch, const SketchFile *file, guint number)
{
    g_autoptr(GRegex) regex = g_regex_new(sketch->dialect->program, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    char *text = bytes_text(file->content);
    g_autofree char *name = g_strdup_printf("m_%02x", number % 256);
    for (g_regex_match(regex, file->bare, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        int start = 0;
        g_match_info_fetch_pos(match, 0, &start, NULL);
        for (size_t i = 0; name[i]; i++)
            text[start + i] = name[i];
    }
    g_autoptr(GBytes) content = g_bytes_new_take(text, g_bytes_get_size(file->content));
    fileset_put(sketch->project->files, file->name, content);
}

/* A header is found by its bare name, and by its path from any folder above it. The system's own come first for <>. */
static void add_include_paths(const Sketch *sketch, GStrvBuilder *words)
{
    /* Without these words, a lone source can use a precompiled header. */
    if (sketch->files->len == 1)
        return;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < sketch->files->len; i++) {
        const SketchFile *file = sketch->files->pdata[i];
        g_autofree char *folder = g_strconcat("./", file->name, NULL);
        for (char *slash; file->code && (slash = strrchr(folder, '/'));) {
            *slash = '\0';
            if (g_hash_table_add(seen, g_strdup(folder)))
                g_strv_builder_add_many(words, "-iquote", folder, "-idirafter", folder, NULL);
        }
    }
}

static void finish_c(Sketch *sketch, GStrvBuilder *words)
{
    const SketchFile *entry = sketch->entry;
    add_other_cases(sketch, INCLUDED_NAME, "");
    if (!entry || (sketch->request->is_library && !entry->is_program))
        return;
    sketch->project->has_void_main = sketch_matches("\\bvoid\\s++main\\s*+\\(", entry->bare);

    g_autoptr(GHashTable) included = find_all(sketch, INCLUDED_NAME);
    g_autoptr(GHashTable) reached = sketch_reach(entry);
    /* Without `extern "C"`, the author has given the .c files to the C++ compiler too. */
    bool keeps_c_apart = g_str_equal(sketch->dialect->suffix, "cpp") && any_code_has(sketch, "extern \"C\"");
    add_include_paths(sketch, words);
    for (guint i = 0; i < sketch->files->len; i++) {
        const SketchFile *file = sketch->files->pdata[i];
        if (file->is_provided && g_str_has_suffix(file->name, ".o"))
            add_source(words, file);
        if (!file->is_source)
            continue;
        bool is_rival = file != entry && file->is_program;
        bool is_driven = is_rival && entry->is_provided && !file->is_provided && !sketch->request->build;
        if (is_driven)
            disarm_main(sketch, file, i);
        g_autofree char *base = g_path_get_basename(file->name);
        bool is_unused_test = file->is_test && !g_hash_table_contains(reached, file);
        if (file != entry && ((is_rival && !is_driven) || is_unused_test || g_hash_table_contains(included, base)))
            continue;
        bool is_apart = keeps_c_apart && g_str_has_suffix(file->name, ".c");
        if (is_apart)
            g_strv_builder_add_many(words, "-x", "c", NULL);
        add_source(words, file);
        if (is_apart)
            g_strv_builder_add_many(words, "-x", "none", NULL);
    }
}

static void finish_java(Sketch *sketch, GStrvBuilder *words)
{
    static const char *const RESOURCE_FOLDERS[] = {"src/main/resources/", "main/resources/", "resources/", "src/"};
    g_autoptr(GHashTable) reached = sketch->entry ? sketch_reach(sketch->entry) : g_hash_table_new(NULL, NULL);
    bool takes_all = sketch->request->is_library || !sketch->entry;
    for (guint i = 0; i < sketch->files->len; i++) {
        const SketchFile *file = sketch->files->pdata[i];
        for (size_t j = 0; !file->is_source && j < G_N_ELEMENTS(RESOURCE_FOLDERS); j++)
            if (g_str_has_prefix(file->name, RESOURCE_FOLDERS[j]))
                put_alias(sketch->project->files, file->name + strlen(RESOURCE_FOLDERS[j]), file->content);
        /* The program is run from the class path, where a module's description has no use. */
        if (!file->is_source || g_str_has_suffix(file->name, "module-info.java"))
            continue;
        bool is_apart = sketch_matches(JAVA_TEST, file->code) || (!takes_all && (file->is_test || file->is_program));
        if (!is_apart || g_hash_table_contains(reached, file))
            add_source(words, file);
    }
}

/* The names under which the sources import their own top folder, which gathering has taken off. */
static char *top_package_names(const Sketch *sketch)
{
    g_autoptr(GHashTable) pairs = find_all(sketch, "^[ \\t]*+(?:from|import) ++(\\w++(?:\\.| ++import ++)\\w++)");
    GString *names = g_string_new(sketch->project->module ? TOP_PACKAGE : "");
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, pairs);
    for (void *pair; g_hash_table_iter_next(&iter, &pair, NULL);) {
        g_auto(GStrv) words = g_strsplit_set(pair, ". ", -1);
        const char *member = words[g_strv_length(words) - 1];
        g_autofree char *module = g_strconcat(member, ".py", NULL);
        if (sketch_find(sketch, module) || fileset_has_folder(sketch->project->files, member))
            g_string_append_printf(names, " %s", words[0]);
    }
    return g_string_free(names, FALSE);
}

/* support/project_imports.py reads these variables. */
static void finish_python(Sketch *sketch, GStrvBuilder *words)
{
    Project *project = sketch->project;
    /* Unit tests import what they need, so a broken script beside it does no harm. */
    if (sketch->entry && (!sketch->request->is_library || sketch->files->len == 1))
        add_source(words, sketch->entry);
    if (sketch->files->len == 1)
        return;
    add_other_cases(sketch, "^[ \\t]*+(?:from|import)[ \\t]++(\\w++)", ".py");
    if (sketch->entry && sketch_matches("^[ \\t]*+from[ \\t]++\\.", sketch->entry->bare)) {
        const char *name = sketch->entry->name;
        g_autofree char *path = g_strndup(name, strrchr(name, '.') - name);
        project->module = g_strconcat(strchr(name, '/') ? "" : TOP_PACKAGE ".", g_strdelimit(path, "/", '.'), NULL);
    }
    g_autofree char *folder = entry_folder(sketch);
    g_autofree char *names = top_package_names(sketch);
    set_variable(project, "PROJECT_FOLDER", folder);
    set_variable(project, "PROJECT_NAMES", names);
}

static void finish_go(Sketch *sketch, GStrvBuilder *words)
{
    if (!sketch->entry)
        return;
    if (sketch_find(sketch, "go.mod"))
        set_variable(sketch->project, "GO111MODULE", "on");
    g_autofree char *package = entry_folder(sketch);
    for (guint i = 0; i < sketch->files->len; i++) {
        const SketchFile *file = sketch->files->pdata[i];
        g_autofree char *folder = g_path_get_dirname(file->name);
        bool is_part = file->is_source && !file->is_program && !g_str_has_suffix(file->name, "_test.go");
        if (file == sketch->entry || (is_part && g_str_equal(folder, package)))
            add_source(words, file);
    }
}

/* The tool finds the other sources by itself, or takes them all. */
static void finish_other(Sketch *sketch, GStrvBuilder *words)
{
    if (!sketch->entry)
        return;
    add_source(words, sketch->entry);
    for (guint i = 0; i < sketch->files->len; i++) {
        const SketchFile *file = sketch->files->pdata[i];
        if (file->is_source && !file->is_test && file != sketch->entry)
            add_source(words, file);
    }
}

/* Data is found by its path from the top, from the entry point's folder, and from above a src/ that was taken off. */
static void collect_data(Sketch *sketch, bool with_sources)
{
    FileSet *data = sketch->project->data;
    g_autofree char *folder = entry_folder(sketch);
    g_autofree char *prefix = g_strconcat(folder, "/", NULL);
    bool has_lost_src = !fileset_has_folder(sketch->project->files, "src") && any_code_has(sketch, "src/");
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    for (guint i = 0; i < sketch->files->len; i++) {
        SketchFile *file = sketch->files->pdata[i];
        if (file->code && (!with_sources || file == sketch->entry))
            continue;
        fileset_put(data, file->name, file->content);
        g_ptr_array_add(files, file);
    }
    for (guint i = 0; i < files->len; i++) {
        const SketchFile *file = files->pdata[i];
        g_autofree char *in_src = g_strconcat("src/", file->name, NULL);
        put_alias(data, file->own_name, file->content);
        if (g_str_has_prefix(file->name, prefix))
            put_alias(data, file->name + strlen(prefix), file->content);
        if (has_lost_src)
            put_alias(data, in_src, file->content);
    }
}

typedef struct {
    const char *suffix;
    void (*finish)(Sketch *sketch, GStrvBuilder *sources);
    bool loads_from_working_folder;
} Finisher;

static const Finisher FINISHERS[] = {
    {"c", finish_c},   {"cpp", finish_c},          {"java", finish_java},       {"py", finish_python},
    {"go", finish_go}, {"rb", finish_other, true}, {"lua", finish_other, true}, {NULL, finish_other},
};

void sketch_finish(Sketch *sketch)
{
    Project *project = sketch->project;
    for (guint i = 0; i < sketch->files->len; i++) {
        const SketchFile *file = sketch->files->pdata[i];
        fileset_put(project->files, file->name, file->content);
    }
    if (sketch->entry) {
        project->main = g_strdup(sketch->entry->name);
        project->main_class = g_strdup(sketch->entry->main_class);
    }
    const Finisher *finisher = FINISHERS;
    while (finisher->suffix && !g_str_equal(finisher->suffix, sketch->dialect->suffix))
        finisher++;
    g_autoptr(GStrvBuilder) sources = g_strv_builder_new();
    finisher->finish(sketch, sources);
    project->sources = g_strv_builder_end(sources);
    collect_data(sketch, finisher->loads_from_working_folder);
}
