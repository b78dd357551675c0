/* What every layout's reader needs: listing and reading a package's files, and pairing them into cases. */
#include <fcntl.h>

#include "grader/base/error.h"
#include "grader/base/text.h"
#include "grader/files/gather.h"
#include "grader/files/naming.h"
#include "grader/files/survey.h"
#include "grader/problem/constants.h"
#include "grader/problem/package.h"
#include "grader/problem/unpack.h"

const char *base_name(const char *name)
{
    const char *slash = strrchr(name, '/');
    return slash ? slash + 1 : name;
}

char *package_path(const Package *package, const char *name)
{
    const char *inner = package->inner_name;
    if (inner && g_str_has_prefix(name, inner) && strchr("/", name[strlen(inner)]))
        return g_build_filename(package->inner->path, name + strlen(inner), NULL);
    return g_build_filename(package->root, name, NULL);
}

bool package_is_folder(const Package *package, const char *name)
{
    g_autofree char *path = package_path(package, name);
    return g_file_test(path, G_FILE_TEST_IS_DIR);
}

GBytes *package_read(const Package *package, const char *name, gint64 limit, GError **error)
{
    g_autofree char *path = package_path(package, name);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        fail(error, ERROR_INVALID, "%s is not a file, or is a link to nothing. Replace it with the file.", name);
        return NULL;
    }
    package_use(package, name);
    return file_read(path, limit, error);
}

GBytes *package_read_text(const Package *package, const char *name, gint64 limit, GError **error)
{
    GBytes *raw = package_read(package, name, limit, error);
    return raw ? normalise(raw, NORMALISE_LINE_ENDS) : NULL;
}

GBytes *package_read_program(const Package *package, const char *name, GError **error)
{
    GBytes *raw = package_read(package, name, MAX_PROGRAM_FILE, error);
    if (!raw)
        return NULL;
    return constants_replace(package->constants, raw, name, MAX_PROGRAM_FILE, error);
}

GBytes *package_read_source(const Package *package, const char *name, GError **error)
{
    g_autoptr(GBytes) content = package_read_program(package, name, error);
    if (!content)
        return NULL;
    size_t size = 0;
    const char *text = g_bytes_get_data(content, &size);
    const char *found = size > 0 ? memmem(text, size, "<testlib.h>", strlen("<testlib.h>")) : NULL;
    if (!found)
        return g_steal_pointer(&content);
    char *copy = g_memdup2(text, size);
    copy[found - text] = copy[found - text + strlen("<testlib.h")] = '"';
    return g_bytes_new_take(copy, size);
}

bool package_parse_yaml(const Package *package, const char *name, GBytes *text, YamlFile *file, GError **error)
{
    if (!yaml_file_parse(file, name, text, error))
        return false;
    if (file->ignored)
        package_warn(package, "%s: %s", name, file->ignored);
    return true;
}

bool package_read_yaml(const Package *package, const char *name, YamlFile *file, GError **error)
{
    if (!name) {
        file->root = json_object();
        return true;
    }
    g_autoptr(GBytes) text = package_read(package, name, MAX_YAML_FILE, error);
    if (!text)
        return false;
    return package_parse_yaml(package, name, text, file, error);
}

GStrv package_list(const Package *package, const char *folder, GError **error)
{
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    if (!folder || !package_is_folder(package, folder))
        return g_strv_builder_end(kept);
    g_autofree char *path = package_path(package, folder);
    g_auto(GStrv) entries = file_list(path, error);
    for (GStrv entry = entries; entry && *entry; entry++) {
        g_autofree char *name = g_build_filename(folder, *entry, NULL);
        if (**entry != '.' && !g_str_has_suffix(*entry, "~") && !unpack_is_clutter(*entry))
            g_strv_builder_add(kept, name);
    }
    return entries ? g_strv_builder_end(kept) : NULL;
}

char *package_find(const Package *package, const char *folder, const char *base)
{
    if (!folder)
        return NULL;
    g_autofree char *path = package_path(package, folder);
    g_auto(GStrv) entries = file_list(path, NULL);
    const char *found = NULL;
    for (GStrv entry = entries; entry && *entry; entry++)
        if (g_ascii_strcasecmp(*entry, base) == 0 && (!found || g_str_equal(*entry, base)))
            found = *entry;
    return found ? g_build_filename(folder, found, NULL) : NULL;
}

char *package_wrapped_folder(const Package *package)
{
    static const char *const PARTS[] = {"settings.json", "testplan", "statements", "solutions", NULL};
    g_auto(GStrv) names = package_list(package, "", NULL);
    const char *only = NULL;
    for (GStrv name = names; name && *name; name++) {
        bool is_folder = package_is_folder(package, *name);
        if (g_strv_contains(PARTS, *name) || (is_folder && only))
            return NULL;
        only = is_folder ? *name : only;
    }
    return g_strdup(only);
}

char *package_peek(const Package *package, const char *name)
{
    g_autofree char *path = package_path(package, name);
    g_auto(Fd) fd = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    g_autoptr(GBytes) start = fd >= 0 ? fd_read_range(fd, 0, 200, NULL) : NULL;
    size_t size = start ? g_bytes_get_size(start) : 0;
    return g_strndup(size ? g_bytes_get_data(start, NULL) : "", size);
}

static bool asks_for_python2(const Package *package, const char *name)
{
    g_autofree char *line = package_peek(package, name);
    line[strcspn(line, "\r\n")] = '\0';
    return g_str_has_prefix(line, "#!") && strstr(line, "python2");
}

static const char *language_of_folder(const Package *package, const char *name)
{
    g_autofree char *path = package_path(package, name);
    g_autoptr(FileSet) files = fileset_from_folder(path, package->settings, NULL);
    if (!files)
        return NULL;
    g_auto(Survey) survey = survey_files(files, package->extensions, NULL, NULL);
    return g_intern_string(survey.language);
}

const char *package_solution_language(const Package *package, const char *name)
{
    return package_is_folder(package, name) ? language_of_folder(package, name) : package_language(package, name);
}

const char *package_language(const Package *package, const char *name)
{
    const char *dot = strrchr(base_name(name), '.');
    if (!dot)
        return NULL;
    g_autofree char *extension = g_ascii_strdown(dot + 1, -1);
    if (g_str_equal(extension, "py") && asks_for_python2(package, name))
        return "py2";
    return g_hash_table_lookup(package->extensions, extension);
}

void package_drop_accessories(GPtrArray *names)
{
    guint others = 0;
    for (guint i = 0; i < names->len; i++)
        others += !naming_is_accessory(names->pdata[i]);
    for (guint i = names->len; others > 0 && i-- > 0;)
        if (naming_is_accessory(names->pdata[i]))
            g_ptr_array_remove_index(names, i);
}

void pair_free(void *data)
{
    Pair *pair = data;
    g_free(pair->stem);
    g_free(pair->input);
    g_free(pair->output);
    g_free(pair);
}

static char *stem_if(const char *name, const char *suffix)
{
    const char *base = base_name(name), *dot = strrchr(base, '.');
    return dot && g_ascii_strcasecmp(dot, suffix) == 0 ? g_strndup(base, dot - base) : NULL;
}

static bool refuse_twins(const char *one, const char *other, GError **error)
{
    return fail(error, ERROR_INVALID, "%s and %s are the same case's. Remove or rename one of them.", one, other);
}

/* In ICPC's format a .out is an illustration. */
static bool attach_output(const Package *package, GHashTable *by_stem, const char *name, GError **error)
{
    g_autofree char *stem = stem_if(name, ".ans");
    if (!stem && package->format->reads_out_files)
        stem = stem_if(name, ".out");
    if (!stem)
        return true;
    Pair *pair = g_hash_table_lookup(by_stem, stem);
    if (!pair)
        return fail(error, ERROR_INVALID, "%s has no input. Add %s.in beside it, or remove it.", name, stem);
    if (pair->output)
        return refuse_twins(pair->output, name, error);
    pair->output = g_strdup(name);
    return true;
}

GPtrArray *package_pairs(const Package *package, GStrv names, GError **error)
{
    g_autoptr(GPtrArray) pairs = g_ptr_array_new_with_free_func(pair_free);
    g_autoptr(GHashTable) by_stem = g_hash_table_new(g_str_hash, g_str_equal);
    for (GStrv name = names; *name; name++) {
        Pair found = {.stem = stem_if(*name, ".in")};
        if (!found.stem)
            continue;
        found.input = g_strdup(*name);
        Pair *pair = g_memdup2(&found, sizeof found), *twin = g_hash_table_lookup(by_stem, found.stem);
        g_ptr_array_add(pairs, pair);
        if (twin) {
            refuse_twins(twin->input, *name, error);
            return NULL;
        }
        g_hash_table_insert(by_stem, pair->stem, pair);
    }
    for (GStrv name = names; *name; name++)
        if (!attach_output(package, by_stem, *name, error))
            return NULL;
    return g_steal_pointer(&pairs);
}

Case *package_add_case(Package *package, Group *group, const char *name, const Pair *pair, GError **error)
{
    if (package->manifest->cases->len >= package->settings->max_cases) {
        fail(error, ERROR_TOO_BIG, "there are more than %" G_GINT64_FORMAT " cases. Remove some, or raise max_cases.",
             package->settings->max_cases);
        return NULL;
    }
    if (!manifest_check_name(name, error))
        return NULL;
    Case *item = manifest_add_case(package->manifest, group, name);
    item->input = g_strdup(pair->input);
    item->output = g_strdup(pair->output);
    package_use(package, pair->input);
    package_use(package, pair->output);
    return item;
}

/* Adds the first few names in `folder`, looking `depth` folders further down. */
static void add_samples(const Package *package, const char *folder, int depth, GPtrArray *found)
{
    g_auto(GStrv) names = package_list(package, folder, NULL);
    guint most = *folder ? 3 : 100;
    for (guint i = 0; names && names[i] && i < most; i++) {
        if (!package_is_folder(package, names[i])) {
            g_ptr_array_add(found, g_strdup(names[i]));
            continue;
        }
        guint before = found->len;
        if (depth > 0)
            add_samples(package, names[i], depth - 1, found);
        if (found->len == before)
            g_ptr_array_add(found, g_strconcat(names[i], "/", NULL));
    }
}

bool package_refuse_no_cases(const Package *package, GError **error)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
    add_samples(package, "", 2, found);
    g_autofree char *list = found->len > 0 ? package_name_some(found) : g_strdup("nothing");
    const PackageFormat *format = package->format;
    if (format && format->read)
        return fail(error, ERROR_INVALID, "there are no cases. Found %s. In %s's format a case is %s.", list,
                    format->name, format->cases_are);

    g_autofree char *foreign =
        format
            ? g_strdup_printf(" This looks like a package for %s, a format that gradefs does not read.", format->name)
            : g_strdup("");
    return fail(error, ERROR_INVALID,
                "there are no cases. Found %s.%s A package is one problem, with NAME.in and NAME.out files at its top, "
                "in cases/ or in data/secret/. An exercise has its cases and unit tests in visible/ and hidden/.",
                list, foreign);
}
