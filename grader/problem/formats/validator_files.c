/* Which of a package's files are its validator's. */
#include "grader/problem/formats/validator_files.h"

#include <sys/stat.h>

#include "grader/base/error.h"
#include "grader/files/naming.h"

#define MAX_ENTRIES 1000
#define MAX_DEPTH 8

/* The files found so far, as names in the package. */
typedef struct {
    Package *package;
    GPtrArray *names;
    int entries;          /* files and folders */
    gint64 size;          /* bytes */
    bool keeps_makefiles; /* for a build script */
} Gathering;

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static bool is_header(const char *name)
{
    return matches("\\.(h|hh|hpp|hxx|inc)$", name);
}

/* Notes for people, and what a compiler left behind. */
static bool is_leftover(const Package *package, const char *name)
{
    if (matches("^(readme|licen[cs]e|copying|makefile|__pycache__)(\\.md|\\.txt)?$|\\.(o|gch|pyc|class|exe|dSYM)$",
                base_name(name)))
        return true;
    g_autofree char *start = package_peek(package, name);
    return g_str_has_prefix(start, "\177ELF");
}

/* Adds a file, or all the files below a folder. */
static bool gather(Gathering *gathering, const char *name, int depth, GError **error)
{
    const Package *package = gathering->package;
    if (++gathering->entries > MAX_ENTRIES || depth > MAX_DEPTH)
        return fail(error, ERROR_TOO_BIG,
                    "%s: a validator has at most %d files and folders, %d deep. Remove some, or a link in a loop.",
                    name, MAX_ENTRIES, MAX_DEPTH);
    if (!g_utf8_validate(name, -1, NULL))
        return fail(error, ERROR_INVALID, "%s has a name that is not UTF-8. Rename it.", name);
    if (package_is_folder(package, name)) {
        g_auto(GStrv) entries = package_list(package, name, error);
        if (!entries)
            return false;
        for (GStrv entry = entries; *entry; entry++) {
            if (is_leftover(package, *entry) && !(gathering->keeps_makefiles && naming_is_makefile(*entry)))
                package_use(package, *entry);
            else if (!gather(gathering, *entry, depth + 1, error))
                return false;
        }
        return true;
    }

    /* A link to nothing is refused later, with the package's other files. */
    g_autofree char *path = package_path(package, name);
    struct stat info;
    if (stat(path, &info) == 0)
        gathering->size += info.st_size;
    if (gathering->size > MAX_PROGRAM_FILE)
        return fail(error, ERROR_TOO_BIG, "%s takes the validator's files past %d MiB. Remove some.", name,
                    (int)(MAX_PROGRAM_FILE / MIB));
    g_ptr_array_add(gathering->names, g_strdup(name));
    return true;
}

/* An empty list is NULL, so that settings.json leaves it out. */
static GStrv end_list(GStrvBuilder *builder)
{
    g_auto(GStrv) list = g_strv_builder_end(builder);
    return *list ? g_steal_pointer(&list) : NULL;
}

/* Of several sources, the one that is called main, or else validate or validator, or else the first. A script
 * beside another language's source is taken for one that builds or tests it. */
static int main_rank(const char *name)
{
    if (naming_is_accessory(name) || matches("\\.(pl|php|r)$", name))
        return matches("^(main\\.|validat)", base_name(name)) ? -1 : -2;
    if (matches("^(__)?main(__)?\\.", base_name(name)))
        return 2;
    return matches("^validat", base_name(name));
}

static char *find_main(const Package *package, const char *folder, GError **error)
{
    g_auto(GStrv) names = package_list(package, folder, error);
    if (!names)
        return NULL;
    const char *best = NULL;
    for (GStrv name = names; *name; name++) {
        if (package_is_folder(package, *name))
            continue;
        if (package_language(package, *name) && (!best || main_rank(*name) > main_rank(best)))
            best = *name;
    }
    if (!best)
        fail(error, ERROR_INVALID, "%s has no source in a known language. Add one, such as validate.cpp.", folder);
    return g_strdup(best);
}

/* The script `build`, or else `run`; or NULL. A compiled `run` is only what an earlier build left. */
static char *find_script(const Package *package, const char *folder)
{
    static const char *const SCRIPTS[] = {"build", "run"};
    for (size_t i = 0; i < G_N_ELEMENTS(SCRIPTS); i++) {
        g_autofree char *name = g_build_filename(folder, SCRIPTS[i], NULL);
        g_autofree char *path = package_path(package, name);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && !is_leftover(package, name))
            return g_steal_pointer(&name);
    }
    return NULL;
}

/* A runner must have the language of the sources, though the scripts choose the commands. */
static const char *language_behind_scripts(const Package *package, const char *folder)
{
    g_autofree char *main = find_main(package, folder, NULL);
    return main ? package_language(package, main) : "sh";
}

/* Adds the file `name`, which is below `folder`, to the manifest and to one of the program's two lists. */
static bool add_from_folder(Package *package, const char *folder, const char *target, const char *name,
                            GStrvBuilder *list, GError **error)
{
    if (!target) {
        g_strv_builder_add(list, name);
        return true;
    }
    g_autofree char *staged = g_build_filename(target, name + strlen(folder), NULL);
    g_strv_builder_add(list, staged);
    VersionFile *file = manifest_add_file(package->manifest, staged, name);
    if (!package->constants)
        return true;
    file->content = package_read_program(package, name, error);
    return file->content != NULL;
}

bool program_take_folder(Package *package, const char *folder, const char *target, ProgramFiles *program,
                         GError **error)
{
    g_autofree char *script = find_script(package, folder);
    g_autofree char *main = script ? g_strdup(script) : find_main(package, folder, error);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    if (!main || !gather(&(Gathering){package, names, .keeps_makefiles = script != NULL}, folder, 0, error))
        return false;
    program->language = g_strdup(script ? language_behind_scripts(package, folder) : package_language(package, main));

    g_autoptr(GStrvBuilder) sources = g_strv_builder_new();
    g_autoptr(GStrvBuilder) data = g_strv_builder_new();
    if (!add_from_folder(package, folder, target, main, sources, error))
        return false;
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        if (g_str_equal(name, main))
            continue;
        bool is_source =
            script || is_header(name) || g_strcmp0(package_language(package, name), program->language) == 0;
        if (!add_from_folder(package, folder, target, name, is_source ? sources : data, error))
            return false;
    }
    program->files = end_list(sources);
    program->data = end_list(data);
    return true;
}

bool validator_take_folder(Package *package, const char *folder, GError **error)
{
    ProgramFiles program = {0};
    bool taken = program_take_folder(package, folder, "validator", &program, error);
    package->manifest->language = program.language;
    package->manifest->files = program.files;
    package->manifest->data = program.data;
    return taken;
}

/* Whether an entry at the top of an omegaUp package has a meaning of its own, or a name that a run's files have. */
static bool has_other_use(const char *name)
{
    return matches("^(cases|statements|solutions|tests|examples|settings\\.json|testplan(\\.txt)?)$"
                   "|\\.(in|out|ans)$",
                   name);
}

/* Whether a program's text refers to the entry: a file by its name, a folder as part of a path, a module by import. */
static bool mentions(const Package *package, const char *text, const char *entry)
{
    const char *name = base_name(entry);
    bool is_folder = package_is_folder(package, entry);
    g_autofree char *whole = g_regex_escape_string(name, -1);
    g_autofree char *by_name = g_strdup_printf(is_folder ? "[\"'</]%s[\"'/]" : "(?<![\\w.-])%s(?![\\w.-])", whole);
    if (g_regex_match_simple(by_name, text, G_REGEX_RAW, 0))
        return true;
    if (!is_folder && !package_language(package, entry))
        return false;

    g_autofree char *stem = g_regex_escape_string(name, (int)strcspn(name, "."));
    const char *importing = "^\\W*(import|from|mod|uses|.*\\brequire(_relative)?)\\b[^#\\n]*";
    if (g_str_has_suffix(name, ".java"))
        importing = ""; /* a class in the same folder needs no import */
    g_autofree char *by_import = g_strdup_printf("%s\\b%s\\b", importing, stem);
    return g_regex_match_simple(by_import, text, G_REGEX_RAW | G_REGEX_MULTILINE, 0);
}

/* Moves the `candidates` that the file `source` mentions into the gathering. */
static bool gather_mentioned(Gathering *gathering, const char *source, GPtrArray *candidates, GError **error)
{
    g_autoptr(GBytes) content = package_read_text(gathering->package, source, MAX_PROGRAM_FILE, error);
    if (!content)
        return false;
    size_t size = g_bytes_get_size(content);
    g_autofree char *text = g_strndup(size ? g_bytes_get_data(content, NULL) : "", size);
    for (guint i = 0; i < candidates->len;) {
        if (!mentions(gathering->package, text, candidates->pdata[i]))
            i++;
        else if (!gather(gathering, g_ptr_array_steal_index(candidates, i), 0, error))
            return false;
    }
    return true;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* The files beside a source that it mentions, sorted. */
static GPtrArray *find_mentioned(Package *package, const char *source, GError **error)
{
    g_autofree char *folder = g_strndup(source, base_name(source) - source);
    g_auto(GStrv) entries = package_list(package, folder, error);
    if (!entries)
        return NULL;
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    for (GStrv entry = entries; *entry; entry++)
        if (!g_str_equal(*entry, source) && !has_other_use(*entry) && !is_leftover(package, *entry))
            g_ptr_array_add(candidates, *entry);

    /* A header or module that is kept may mention further files. */
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    Gathering gathering = {package, names};
    if (!gather_mentioned(&gathering, source, candidates, error))
        return NULL;
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        bool is_code = is_header(name) || package_language(package, name);
        if (is_code && !gather_mentioned(&gathering, name, candidates, error))
            return NULL;
    }

    g_ptr_array_sort(names, compare_names);
    return g_steal_pointer(&names);
}

bool program_find_files(Package *package, const char *source, ProgramFiles *program, GError **error)
{
    g_autoptr(GPtrArray) names = find_mentioned(package, source, error);
    if (!names)
        return false;
    g_autoptr(GStrvBuilder) files = g_strv_builder_new();
    g_autoptr(GStrvBuilder) data = g_strv_builder_new();
    g_strv_builder_add(files, source);
    for (guint i = 0; i < names->len; i++) {
        g_strv_builder_add(is_header(names->pdata[i]) ? files : data, names->pdata[i]);
        package_use(package, names->pdata[i]);
    }
    program->files = end_list(files);
    program->data = end_list(data);
    return true;
}

bool validator_take_lone(Package *package, const char *source, GError **error)
{
    Manifest *manifest = package->manifest;
    if (!manifest->language)
        manifest->language = g_strdup(package_language(package, source));
    g_autofree char *staged = g_strconcat("validator.", manifest->language, NULL);
    manifest_add_file(manifest, staged, source);

    g_autoptr(GPtrArray) names = find_mentioned(package, source, error);
    if (!names)
        return false;
    g_autoptr(GStrvBuilder) data = g_strv_builder_new();
    for (guint i = 0; i < names->len; i++) {
        manifest_add_file(manifest, names->pdata[i], names->pdata[i]);
        g_strv_builder_add(data, names->pdata[i]);
    }
    g_strfreev(manifest->data);
    manifest->data = end_list(data);
    return true;
}

static bool add_listed(Package *package, const char *key, GStrv names, const char *folder, GError **error)
{
    for (; names && *names; names++) {
        if (!g_str_has_prefix(*names, folder))
            return fail(error, ERROR_INVALID, "settings.json: \"%s\" has %s. Move it into %s.", key, *names, folder);
        manifest_add_file(package->manifest, *names, *names);
    }
    return true;
}

bool validator_take_listed(Package *package, GError **error)
{
    const Manifest *manifest = package->manifest;
    if (!add_listed(package, "Files", manifest->files, "validator/", error))
        return false;
    if (!add_listed(package, "Data", manifest->data, "validator/", error))
        return false;
    if (!add_listed(package, "Files", manifest->grader.files, "grader/", error))
        return false;
    if (!add_listed(package, "Data", manifest->grader.data, "grader/", error))
        return false;
    if (!add_listed(package, "Files", manifest->checker.files, "checker/", error))
        return false;
    return add_listed(package, "Data", manifest->checker.data, "checker/", error);
}
