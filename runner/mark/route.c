/* Which of a student's files belong to which exercise. */
#include "runner/mark/route.h"

#include <string.h>

#include "grader/files/gather.h"
#include "grader/files/naming.h"
#include "runner/mark/names.h"
#include "runner/mark/versions.h"

#define NOBODY (-1)

typedef struct {
    const NamedFile *file;
    int owner;      /* an exercise's index, or NOBODY */
    bool by_folder; /* it is the owner's because of a folder's name */
    bool is_code, taken;
} SortedFile;

typedef struct {
    const Homework *homework;
    const Bundle *bundle;
    SortedFile *files;
    size_t count;
} Routing;

void route_free(RoutedWork *works, guint count)
{
    for (guint i = 0; i < count; i++) {
        g_clear_pointer(&works[i].files, fileset_unref);
        g_free(works[i].main);
        g_free(works[i].obstacle);
        g_free(works[i].unused);
        g_free(works[i].versions);
    }
    g_free(works);
}

static const char *find_path(const FileSet *files, const char *wanted)
{
    g_autofree char *ending = g_strconcat("/", wanted, NULL);
    const char *found = NULL;
    guint count = 0;
    for (size_t i = 0; i < fileset_count(files); i++) {
        const char *name = fileset_at(files, i)->name;
        if (g_str_equal(name, wanted))
            return name;
        g_autofree char *path = g_strconcat("/", name, NULL);
        if (strlen(path) >= strlen(ending) && g_ascii_strcasecmp(path + strlen(path) - strlen(ending), ending) == 0) {
            found = name;
            count++;
        }
    }
    return count == 1 ? found : NULL;
}

const char *route_find_file(const FileSet *files, const char *wanted)
{
    g_autofree char *plain = name_without_copy_mark(wanted, true);
    return find_path(files, wanted) ?: find_path(files, plain);
}

/* The one exercise of which `name` is a name; or, unless `exact`, has one among its words. Else NOBODY. */
static int exercise_named(const Homework *homework, const char *name, bool exact)
{
    g_autofree char *folded = name_fold(name);
    int found = NOBODY;
    guint count = 0;
    for (guint i = 0; i < homework->count; i++) {
        bool named = false;
        for (GStrv wanted = homework->exercises[i].names; *wanted && !named; wanted++)
            named = exact ? g_str_equal(folded, *wanted) : name_has_words(name, *wanted);
        found = named ? (int)i : found;
        count += named;
    }
    return count == 1 ? found : NOBODY;
}

static int exercise_in(const Homework *homework, const char *name)
{
    int exact = exercise_named(homework, name, true);
    return exact != NOBODY ? exact : exercise_named(homework, name, false);
}

/* The innermost folder that tells. */
static int owner_by_folder(const Homework *homework, const char *path)
{
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    int owner = NOBODY;
    for (int i = (int)g_strv_length(parts) - 2; i >= 0 && owner == NOBODY; i--)
        owner = exercise_in(homework, parts[i]);
    return owner;
}

static bool has_own_folder(const Routing *routing, int exercise)
{
    for (size_t i = 0; i < routing->count; i++)
        if (routing->files[i].owner == exercise && routing->files[i].by_folder && routing->files[i].is_code)
            return true;
    return false;
}

static void find_owners(Routing *routing, const char *const *mains)
{
    const Homework *homework = routing->homework;
    for (size_t i = 0; i < routing->count; i++) {
        SortedFile *sorted = &routing->files[i];
        sorted->file = fileset_at(routing->bundle->files, i);
        sorted->is_code = bundle_is_code(homework, sorted->file->name);
        sorted->owner = owner_by_folder(homework, sorted->file->name);
        sorted->by_folder = sorted->owner != NOBODY;
    }
    for (size_t i = 0; i < routing->count; i++) {
        SortedFile *sorted = &routing->files[i];
        g_autofree char *stem = name_stem(sorted->file->name);
        if (!sorted->by_folder && !naming_is_test(sorted->file->name))
            sorted->owner = exercise_in(homework, stem);
        /* As when both sum.py and mean.py were packed into sum.zip. */
        int named = sorted->by_folder && sorted->is_code ? exercise_in(homework, stem) : NOBODY;
        if (named != NOBODY && !has_own_folder(routing, named))
            *sorted = (SortedFile){.file = sorted->file, .owner = named, .is_code = true};
    }
    for (guint exercise = 0; exercise < homework->count; exercise++) {
        const char *main = mains[exercise] ? route_find_file(routing->bundle->files, mains[exercise]) : NULL;
        for (size_t i = 0; main && i < routing->count; i++)
            if (routing->files[i].file->name == main && routing->files[i].owner != (int)exercise)
                routing->files[i] =
                    (SortedFile){.file = routing->files[i].file, .owner = (int)exercise, .is_code = true};
    }
}

/* The words by which a source may bring in other files. Java needs no line for a class of its own package. */
static void add_mentions(GHashTable *mentions, const NamedFile *file)
{
    static GRegex *importing, *word;
    if (!importing) {
        importing = g_regex_new("^.*\\b(import|include|require(_relative)?|mod|uses?|dofile)\\b.*$",
                                G_REGEX_MULTILINE | G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
        word = g_regex_new("[\\w\\x80-\\xff-]+", G_REGEX_RAW, 0, NULL);
    }
    size_t size;
    const char *text = g_bytes_get_data(file->content, &size);
    g_autoptr(GString) lines = g_string_new(NULL);
    g_autoptr(GMatchInfo) line = NULL;
    g_regex_match_full(importing, text ?: "", (gssize)size, 0, 0, &line, NULL);
    for (int start, end; g_match_info_matches(line); g_match_info_next(line, NULL))
        if (g_match_info_fetch_pos(line, 0, &start, &end))
            g_string_append_c(g_string_append_len(lines, text + start, end - start), '\n');
    if (g_str_has_suffix(file->name, ".java"))
        g_string_append_len(lines, text ?: "", (gssize)size);

    g_autoptr(GMatchInfo) found = NULL;
    g_regex_match_full(word, lines->str, (gssize)lines->len, 0, 0, &found, NULL);
    for (; g_match_info_matches(found); g_match_info_next(found, NULL))
        g_hash_table_add(mentions, g_match_info_fetch(found, 0));
}

static bool is_mentioned(GHashTable *mentions, const char *path)
{
    g_autofree char *stem = name_stem(path);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *package = g_path_get_basename(folder);
    return g_hash_table_contains(mentions, g_str_equal(stem, "__init__") ? package : stem);
}

/* Adds the code that the files import, and what that imports. Another exercise's folder is never drawn on. */
static void add_imports(Routing *routing, FileSet *files)
{
    if (fileset_count(files) == routing->count)
        return;
    g_autoptr(GHashTable) mentions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < fileset_count(files); i++)
        if (bundle_is_code(routing->homework, fileset_at(files, i)->name))
            add_mentions(mentions, fileset_at(files, i));
    for (bool grew = true; grew;) {
        grew = false;
        for (size_t i = 0; i < routing->count; i++) {
            SortedFile *sorted = &routing->files[i];
            const NamedFile *file = sorted->file;
            if (!sorted->is_code || sorted->by_folder || fileset_find(files, file->name))
                continue;
            if (!is_mentioned(mentions, file->name))
                continue;
            fileset_put(files, file->name, file->content);
            add_mentions(mentions, file);
            sorted->taken = grew = true;
        }
    }
}

/* An exercise's own files. If they have no folder to themselves, any loose file that is not code may be their data. */
static void collect(Routing *routing, int exercise, RoutedWork *work)
{
    g_autoptr(FileSet) files = fileset_new();
    const char *source = NULL;
    guint sources = 0;
    for (size_t i = 0; i < routing->count; i++) {
        SortedFile *sorted = &routing->files[i];
        if (sorted->owner != exercise)
            continue;
        fileset_put(files, sorted->file->name, sorted->file->content);
        sorted->taken = true;
        if (bundle_is_source(routing->homework, sorted->file->name)) {
            source = sorted->file->name;
            sources++;
        }
    }
    if (fileset_count(files) == 0)
        return;
    size_t own = fileset_count(files);
    add_imports(routing, files);
    if (sources == 1 && fileset_count(files) > own)
        work->main = g_strdup(source);
    for (size_t i = 0; sources > 0 && !has_own_folder(routing, exercise) && i < routing->count; i++)
        if (!routing->files[i].is_code && !routing->files[i].by_folder)
            fileset_put(files, routing->files[i].file->name, routing->files[i].file->content);
    work->files = g_steal_pointer(&files);
}

/* What any repository has, and what the teacher handed out. */
static bool is_furniture(const Homework *homework, const char *path)
{
    static const char *const USUAL[] = {"readme", "license", "licence", "makefile", "requirements", "init", NULL};
    g_autofree char *stem = name_stem(path);
    g_autofree char *folded = name_fold(stem);
    g_autofree char *base = g_path_get_basename(path);
    for (guint i = 0; i < homework->count; i++)
        if (g_hash_table_contains(homework->exercises[i].given, base))
            return !bundle_is_source(homework, path);
    return g_strv_contains(USUAL, folded) || naming_is_test(path);
}

/* What no exercise took: only the sources, or all with the documents. NULL if there is nothing. */
static char *list_unused(const Routing *routing, bool only_sources)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < routing->count; i++) {
        char *name = routing->files[i].file->name;
        if (routing->files[i].taken || is_furniture(routing->homework, name))
            continue;
        if (!only_sources || bundle_is_source(routing->homework, name))
            g_ptr_array_add(names, name);
    }
    if (!only_sources)
        g_ptr_array_extend(names, routing->bundle->documents, NULL, NULL);
    return names->len > 0 ? naming_list(names, names->len) : NULL;
}

static bool is_named_exactly(const Routing *routing, int exercise)
{
    for (size_t i = 0; i < routing->count; i++) {
        g_auto(GStrv) parts = g_strsplit(routing->files[i].file->name, "/", -1);
        for (GStrv part = parts; *part && routing->files[i].owner == exercise; part++) {
            g_autofree char *stem = name_stem(*part);
            if (exercise_named(routing->homework, stem, true) == exercise)
                return true;
        }
    }
    return false;
}

static void divide(const Homework *homework, const Bundle *bundle, const char *const *mains, RoutedWork *works)
{
    size_t count = fileset_count(bundle->files);
    g_autofree SortedFile *files = g_new0(SortedFile, count + 1);
    Routing routing = {homework, bundle, files, count};
    find_owners(&routing, mains);
    for (guint i = 0; i < homework->count; i++)
        collect(&routing, (int)i, &works[i]);

    g_autofree char *sources = list_unused(&routing, true), *anything = list_unused(&routing, false);
    bool any_missing = false;
    for (guint i = 0; i < homework->count; i++) {
        any_missing |= !works[i].files;
        if (works[i].files)
            works[i].unused = g_strdup(sources);
        else if (anything)
            works[i].obstacle = g_strdup_printf("No file is named for it, but it may be in %s.", anything);
    }
    for (guint i = 0; any_missing && i < homework->count; i++)
        works[i].may_be_misplaced = works[i].files && !mains[i] && !is_named_exactly(&routing, (int)i);
}

static char *explain_no_program(const Bundle *bundle, const FileSet *files)
{
    if (bundle->fault)
        return g_strdup(bundle->fault);
    g_autoptr(GPtrArray) names = g_ptr_array_copy(bundle->documents, NULL, NULL);
    g_ptr_array_set_free_func(names, NULL);
    for (size_t i = 0; i < fileset_count(files); i++)
        g_ptr_array_add(names, fileset_at(files, i)->name);
    if (names->len == 0)
        return g_strdup("There is no program: no file, or only compiled ones.");
    g_autofree char *list = naming_list(names, names->len);
    return g_strdup_printf("There is no program, only %s.", list);
}

static bool is_needed(const Homework *homework, const FileSet *files, const char *name)
{
    g_autofree char *base = g_path_get_basename(name);
    return bundle_is_code(homework, name) || naming_is_makefile(name) || bundle_mentions(files, base);
}

/* A README beside the archive that holds the project must not make that project a subfolder. */
static void keep_to_archive(const Homework *homework, const char *folder, RoutedWork *work)
{
    g_autoptr(FileSet) inside = fileset_new();
    for (size_t i = 0; i < fileset_count(work->files); i++)
        if (g_str_has_prefix(fileset_at(work->files, i)->name, folder))
            fileset_put(inside, fileset_at(work->files, i)->name, fileset_at(work->files, i)->content);
    if (fileset_count(inside) == 0)
        return;
    for (size_t i = 0; i < fileset_count(work->files); i++) {
        const char *name = fileset_at(work->files, i)->name;
        if (!fileset_find(inside, name) && is_needed(homework, inside, name))
            return;
    }
    fileset_unref(work->files);
    work->files = g_steal_pointer(&inside);
}

/* Takes off the folders that now only wrap the rest, as for any project. */
static void unwrap(const Homework *homework, const Bundle *bundle, RoutedWork *work)
{
    for (guint i = 0; i < bundle->unpacked->len; i++)
        keep_to_archive(homework, bundle->unpacked->pdata[i], work);
    g_autoptr(Gatherer) gatherer = gatherer_new(homework->settings, NULL);
    g_autoptr(GError) cause = NULL;
    for (size_t i = 0; i < fileset_count(work->files) && !cause; i++)
        gather_file(gatherer, fileset_at(work->files, i)->name, fileset_at(work->files, i)->content, &cause);
    FileSet *files = cause ? NULL : gather_finish(gatherer, &cause);
    if (!files) {
        work->obstacle = g_strdup(cause->message);
        return;
    }
    size_t wrapping = strlen(fileset_at(work->files, 0)->name) - strlen(fileset_at(files, 0)->name);
    if (work->main && wrapping < strlen(work->main))
        memmove(work->main, work->main + wrapping, strlen(work->main + wrapping) + 1);
    fileset_unref(work->files);
    work->files = files;
}

static void settle(const Homework *homework, const HomeworkExercise *exercise, const Bundle *bundle, const char *named,
                   RoutedWork *work)
{
    if (!work->files) {
        if (bundle->fault && !work->obstacle)
            work->obstacle = g_strdup(bundle->fault);
        return;
    }
    if (named) {
        g_free(work->main);
        work->main = g_strdup(route_find_file(work->files, named));
        g_clear_pointer(&work->unused, g_free);
    }
    if (named && !work->main) {
        work->obstacle = g_strdup_printf("There is no file %s.", named);
        return;
    }
    if (!bundle_has_code(homework, work->files)) {
        work->obstacle = explain_no_program(bundle, work->files);
        return;
    }
    if (named) {
        g_autoptr(FileSet) all = work->files;
        work->files = versions_keep(homework, exercise, all, work->main);
    }
    unwrap(homework, bundle, work);
    work->versions = named ? NULL : versions_find(homework, exercise, work->files);
}

RoutedWork *route_bundle(const Homework *homework, const Bundle *bundle, const char *const *mains)
{
    RoutedWork *works = g_new0(RoutedWork, homework->count);
    if (!bundle_has_code(homework, bundle->files)) {
        for (guint i = 0; i < homework->count; i++)
            works[i].obstacle = explain_no_program(bundle, bundle->files);
        return works;
    }
    if (homework->count == 1)
        works[0].files = fileset_ref(bundle->files);
    else
        divide(homework, bundle, mains, works);
    for (guint i = 0; i < homework->count; i++)
        settle(homework, &homework->exercises[i], bundle, mains[i], &works[i]);
    return works;
}
