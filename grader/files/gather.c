/* Collecting a hand-in's files from archives and folders, within the limits. tidy.c does the last steps. */
#include "grader/files/gather.h"

#include <sys/stat.h>

#include "grader/base/archive.h"
#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/base/text.h"
#include "grader/base/units.h"
#include "grader/files/litter.h"
#include "grader/files/tidy.h"

/* Litter counts against these two, since passing over it takes time as well. */
#define MAX_MEMBERS 200000
#define MAX_EXPANSION 16 /* times max_archive, unpacked */

#define MAX_ARCHIVE_DEPTH 3

struct Gatherer {
    const Settings *settings;
    const char *code_page;
    HandIn handin;
    gint64 kept_size;          /* bytes in handin.files */
    gint64 members, seen_size; /* of all that was met, litter too */
    int depth;                 /* archives that were only wrapping this one */
};

Gatherer *gatherer_new(const Settings *settings, const char *code_page)
{
    Gatherer *gatherer = g_new(Gatherer, 1);
    *gatherer = (Gatherer){.settings = settings, .code_page = code_page, .handin = handin_new()};
    return gatherer;
}

void gatherer_free(Gatherer *gatherer)
{
    handin_clear(&gatherer->handin);
    g_free(gatherer);
}

bool gather_is_archive(const char *name, size_t *stem)
{
    static const char *const ENDINGS[] = {".zip", ".tar.gz", ".tgz"};
    for (size_t i = 0; i < G_N_ELEMENTS(ENDINGS); i++) {
        gssize start = (gssize)strlen(name) - (gssize)strlen(ENDINGS[i]);
        if (start <= 0 || g_ascii_strcasecmp(name + start, ENDINGS[i]) != 0)
            continue;
        if (stem)
            *stem = start;
        return true;
    }
    return false;
}

/* "./src//main.c" is src/main.c. macOS spells accents apart from their letters, and others do not. */
static char *plain_name(const char *typed)
{
    g_auto(GStrv) parts = g_strsplit_set(typed, "/\\", -1);
    g_autoptr(GString) name = g_string_new(*typed == '/' || *typed == '\\' ? "/" : "");
    for (GStrv part = parts; *part; part++) {
        if (!**part || g_str_equal(*part, "."))
            continue;
        if (name->len > 0 && !g_str_equal(name->str, "/"))
            g_string_append_c(name, '/');
        g_string_append(name, *part);
    }
    if (!g_utf8_validate(name->str, -1, NULL))
        return g_strdup(name->str);
    return g_utf8_normalize(name->str, -1, G_NORMALIZE_NFC);
}

static char *name_below(const char *folder, const char *name)
{
    g_autofree char *joined = *folder ? g_strconcat(folder, "/", name, NULL) : g_strdup(name);
    return plain_name(joined);
}

/* A name that leaves the project is refused even where it looks like litter. */
static bool is_left_out(const char *name)
{
    g_autofree char *padded = g_strconcat("/", name, "/", NULL);
    if (*name == '/' || strstr(padded, "/../"))
        return false;
    return litter_is_file(name);
}

static bool fail_too_big(const Gatherer *gatherer, const char *name, GError **error)
{
    g_autofree char *shown = text_visible(name, -1), *most = size_text(gatherer->settings->max_project);
    return fail(error, ERROR_TOO_BIG,
                "With \"%s\" the files are larger than the limit of %s (max_project). Leave out large files that the "
                "program does not need.",
                shown, most);
}

/* Counts a member, kept or not. */
static bool count_member(Gatherer *gatherer, gint64 size, GError **error)
{
    gint64 most = gatherer->settings->max_archive * MAX_EXPANSION;
    if (++gatherer->members > MAX_MEMBERS)
        return fail(error, ERROR_TOO_BIG, "It has more than %d files and folders. Hand in only your own.", MAX_MEMBERS);
    if (size > most - gatherer->seen_size) {
        g_autofree char *limit = size_text(most);
        return fail(error, ERROR_TOO_BIG, "It unpacks to more than %s. Hand in only your own files.", limit);
    }
    gatherer->seen_size += MAX(size, 0);
    return true;
}

/* Checks a name that is about to be kept. */
static bool admit(const Gatherer *gatherer, const char *name, GError **error)
{
    if (!fileset_check_name(name, error))
        return false;
    if ((gint64)handin_count(&gatherer->handin) < gatherer->settings->max_project_files)
        return true;
    g_autofree char *shown = text_visible(name, -1);
    return fail(error, ERROR_TOO_BIG,
                "With \"%s\" there are more than %" G_GINT64_FORMAT " files (max_project_files). Leave out those that "
                "the program does not need.",
                shown, gatherer->settings->max_project_files);
}

/* How large the next file may be. An archive may turn out to be only a wrapping, so it may be as large as one. */
static gint64 room_for(const Gatherer *gatherer, const char *name)
{
    const Settings *settings = gatherer->settings;
    gint64 most =
        gather_is_archive(name, NULL) ? MAX(settings->max_archive, settings->max_project) : settings->max_project;
    return MAX(most - gatherer->kept_size, 0);
}

static bool keep_file(Gatherer *gatherer, const char *name, GBytes *content, GError **error)
{
    if (litter_is_program(content))
        return true;
    if ((gint64)g_bytes_get_size(content) > room_for(gatherer, name))
        return fail_too_big(gatherer, name, error);
    gatherer->kept_size += (gint64)g_bytes_get_size(content);
    return handin_add_file(&gatherer->handin, name, content, error);
}

/* Keeps what a read gave, or explains why it gave nothing. Takes `cause`. */
static bool keep_read(Gatherer *gatherer, const char *name, GBytes *content, GError *cause, GError **error)
{
    if (content)
        return keep_file(gatherer, name, content, error);
    if (error_code(cause) == ERROR_TOO_BIG) {
        g_error_free(cause);
        return fail_too_big(gatherer, name, error);
    }
    g_autofree char *shown = text_visible(name, -1);
    g_propagate_prefixed_error(error, cause, "At the file \"%s\": ", shown);
    return false;
}

/* A compiled program is known only by its content, so a file is read even if it would not fit. */
static gint64 read_limit(const Gatherer *gatherer, const char *name)
{
    return MAX(room_for(gatherer, name), gatherer->settings->max_project);
}

bool gather_file(Gatherer *gatherer, const char *name, GBytes *content, GError **error)
{
    g_autofree char *plain = plain_name(name);
    if (is_left_out(plain))
        return true;
    if (!admit(gatherer, plain, error))
        return false;
    return keep_file(gatherer, plain, content, error);
}

bool gather_link(Gatherer *gatherer, const char *name, const char *target, GError **error)
{
    g_autofree char *plain = plain_name(name);
    if (is_left_out(plain) || litter_is_folder(plain))
        return true;
    if (!admit(gatherer, plain, error))
        return false;
    g_autofree char *parent = g_path_get_dirname(plain);
    g_autofree char *path = name_below(*target == '/' ? "" : parent, target);
    handin_add_link(&gatherer->handin, plain, path);
    return true;
}

static bool fail_file(const char *name, const char *fault, GError **error)
{
    g_autofree char *shown = text_visible(name, -1);
    return fail(error, ERROR_INVALID, "The file \"%s\" %s", shown, fault);
}

static bool gather_member(Gatherer *gatherer, const char *folder, ArchiveReader *reader, const ArchiveMember *member,
                          GError **error)
{
    if (!count_member(gatherer, member->size, error))
        return false;
    if (!member->name)
        return fail(error, ERROR_INVALID, "A file in the archive has a damaged name. Pack it again.");
    if (member->kind == MEMBER_FOLDER || g_str_has_suffix(member->name, "/"))
        return true;
    /* An absolute name stays so, to be refused. */
    g_autofree char *name = name_below(*member->name == '/' ? "" : folder, member->name);
    if (member->kind == MEMBER_SYMLINK)
        return gather_link(gatherer, name, member->target ?: "", error);
    if (is_left_out(name))
        return true;
    if (!admit(gatherer, name, error))
        return false;
    if (member->encrypted)
        return fail_file(name, "is encrypted. Pack it again without a password.", error);
    if (member->kind == MEMBER_HARD_LINK) {
        g_autofree char *original = name_below(folder, member->target);
        handin_add_link(&gatherer->handin, name, original);
        return true;
    }
    if (member->kind != MEMBER_FILE)
        return fail_file(name, "is not a file, a folder or a link. Remove it.", error);
    GError *cause = NULL;
    g_autoptr(GBytes) content = archive_reader_read(reader, read_limit(gatherer, name), &cause);
    return keep_read(gatherer, name, content, cause, error);
}

bool gather_archive(Gatherer *gatherer, const char *name, GBytes *archive, GError **error)
{
    if ((gint64)g_bytes_get_size(archive) > gatherer->settings->max_archive) {
        g_autofree char *most = size_text(gatherer->settings->max_archive);
        return fail(error, ERROR_TOO_BIG, "It is larger than the limit of %s (max_archive). Pack only your own files.",
                    most);
    }
    ArchiveOptions options = {.code_page = gatherer->code_page};
    g_autoptr(ArchiveReader) reader = archive_reader_open_bytes(archive, &options, error);
    if (!reader)
        return false;
    GError *cause = NULL;
    for (const ArchiveMember *member; (member = archive_reader_next(reader, &cause));)
        if (!gather_member(gatherer, name, reader, member, error))
            return false;
    if (cause)
        g_propagate_error(error, cause);
    return !cause;
}

/* No link is followed: one in a student's folder could point to any file of the teacher's. */
static bool gather_path(Gatherer *gatherer, const char *name, const char *path, GError **error)
{
    struct stat info;
    if (!count_member(gatherer, 0, error))
        return false;
    if (lstat(path, &info) != 0)
        return fail_errno(error, "Cannot read %s", path);
    if (S_ISLNK(info.st_mode)) {
        g_autofree char *target = g_file_read_link(path, error);
        return target && gather_link(gatherer, name, target, error);
    }
    if (S_ISDIR(info.st_mode) ? litter_is_folder(name) : is_left_out(name))
        return true;
    if (!admit(gatherer, name, error))
        return false;
    if (S_ISDIR(info.st_mode))
        return gather_folder(gatherer, name, path, error);
    if (!S_ISREG(info.st_mode))
        return fail_file(name, "is not a file, a folder or a link. Remove it.", error);
    GError *cause = NULL;
    g_autoptr(GBytes) content = file_read(path, read_limit(gatherer, name), &cause);
    return keep_read(gatherer, name, content, cause, error);
}

bool gather_folder(Gatherer *gatherer, const char *name, const char *folder, GError **error)
{
    g_auto(GStrv) entries = file_list(folder, error);
    if (!entries)
        return false;
    for (GStrv entry = entries; *entry; entry++) {
        g_autofree char *child = name_below(name, *entry);
        g_autofree char *path = g_build_filename(folder, *entry, NULL);
        if (!gather_path(gatherer, child, path, error))
            return false;
    }
    return true;
}

/* The files of an archive that was all there was in the hand-in. */
static FileSet *unpack_again(const Gatherer *outer, const NamedFile *archive, GError **error)
{
    if (outer->depth + 1 >= MAX_ARCHIVE_DEPTH) {
        fail_file(archive->name, "is nested too deep in other archives. Pack the project's folder once.", error);
        return NULL;
    }
    g_autoptr(Gatherer) inner = gatherer_new(outer->settings, outer->code_page);
    inner->depth = outer->depth + 1;
    FileSet *files = gather_archive(inner, "", archive->content, error) ? gather_finish(inner, error) : NULL;
    if (!files) {
        g_autofree char *shown = text_visible(archive->name, -1);
        g_prefix_error(error, "In %s: ", shown);
    }
    return files;
}

static const NamedFile *largest_file(const FileSet *files)
{
    const NamedFile *largest = fileset_at(files, 0);
    for (size_t i = 1; i < fileset_count(files); i++)
        if (g_bytes_get_size(fileset_at(files, i)->content) > g_bytes_get_size(largest->content))
            largest = fileset_at(files, i);
    return largest;
}

FileSet *gather_finish(Gatherer *gatherer, GError **error)
{
    g_autoptr(FileSet) files = handin_tidy(&gatherer->handin, true, error);
    if (!files)
        return NULL;
    if (fileset_count(files) == 0) {
        fail(error, ERROR_INVALID,
             "It has no file, apart from any compiled files and editors' own. Hand in the program's source.");
        return NULL;
    }
    if (fileset_count(files) == 1 && gather_is_archive(fileset_at(files, 0)->name, NULL))
        return unpack_again(gatherer, fileset_at(files, 0), error);
    /* Links have become copies, and archives have stayed as they are. */
    if (fileset_size(files) > gatherer->settings->max_project) {
        fail_too_big(gatherer, largest_file(files)->name, error);
        return NULL;
    }
    return g_steal_pointer(&files);
}

FileSet *gather_finish_as_packed(Gatherer *gatherer, GError **error)
{
    return handin_tidy(&gatherer->handin, false, error);
}

FileSet *fileset_from_archive(GBytes *archive, const Settings *settings, GError **error)
{
    g_autoptr(Gatherer) gatherer = gatherer_new(settings, NULL);
    return gather_archive(gatherer, "", archive, error) ? gather_finish(gatherer, error) : NULL;
}

FileSet *fileset_from_folder(const char *folder, const Settings *settings, GError **error)
{
    g_autoptr(Gatherer) gatherer = gatherer_new(settings, NULL);
    return gather_folder(gatherer, "", folder, error) ? gather_finish(gatherer, error) : NULL;
}
