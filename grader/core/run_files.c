/* Reading a run's files: small ones at once, large ones on another thread and only once for all their readers. */
#include "grader/core/run_files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "grader/base/file.h"
#include "grader/base/gzip.h"
#include "grader/base/share.h"
#include "grader/base/text.h"
#include "grader/base/units.h"
#include "grader/core/in_force.h"
#include "grader/core/lookup.h"
#include "grader/core/loop.h"
#include "grader/files/fileset.h"
#include "grader/score/result.h"
#include "grader/store/blobs.h"

/* Each is a mapping, and a process that runs out of those cannot allocate memory either. */
#define MAX_SHARED 16384

/* While the disk is full, a file of up to this size is copied to memory instead. */
#define MAX_WITHOUT_DISK (16 * MIB)

struct RunFiles {
    Core *core;
    GHashTable *copying; /* of RunFile, by its key */

    /* The project that was read last, since whoever reads one of its files mostly reads the others next. */
    FileSet *project;
    gint64 project_run_id;
};

typedef struct {
    RunFileDone done;
    void *data;
} RunFileReader;

/* One file that was asked for. */
typedef struct {
    RunFileKind kind;
    Sight sight;
    gint64 run_id, serial;
    gint64 stored_size; /* -1 if it is not stored */
    gint64 stored_at;   /* microseconds since 1970 */
    char *rulings;      /* to lay over the details, or NULL; owned only while it is copied */

    /* Only while a large one is copied */
    RunFiles *files;
    char *key;
    GArray *readers; /* of RunFileReader; for the core's thread */
    GBytes *stored;  /* of an ephemeral run, which no other thread can read from its store */
    GBytes *content;
    GError *error;
} RunFile;

static json_t *visible_result(GBytes *stored, Sight sight, GError **error)
{
    g_autoptr(json_t) result = json_parse_bytes(stored, "The stored result", error);
    return result ? sight_result(sight, result) : NULL;
}

static GBytes *make_details(GBytes *stored, Sight sight, GError **error)
{
    if (sight == SIGHT_ALL)
        return g_bytes_ref(stored);
    g_autoptr(json_t) result = visible_result(stored, sight, error);
    return result ? json_line(result) : NULL;
}

static GBytes *make_report(GBytes *stored, Sight sight, GError **error)
{
    g_autoptr(json_t) result = visible_result(stored, sight, error);
    if (!result)
        return NULL;
    g_autofree char *text = result_report(result);
    return text_bytes("%s", text);
}

static GBytes *make_gzip(GBytes *stored, Sight sight, GError **error)
{
    return gzip_bytes(stored, error);
}

static const struct {
    Sight needs;
    const char *artifact;                                         /* NULL for the source or the result itself */
    GBytes *(*make)(GBytes *stored, Sight sight, GError **error); /* NULL if it is just what is stored */
} KINDS[] = {
    [RUN_FILE_SOURCE] = {SIGHT_NONE},
    [RUN_FILE_DETAILS] = {SIGHT_PASS_FAIL, .make = make_details},
    [RUN_FILE_REPORT] = {SIGHT_PASS_FAIL, .make = make_report},
    [RUN_FILE_LOGS] = {SIGHT_ALL, "logs.txt"},
    [RUN_FILE_LOGS_GZIP] = {SIGHT_ALL, "logs.txt", make_gzip},
    [RUN_FILE_OUTPUTS] = {SIGHT_ALL, "files.zip"},
};

static GBytes *make(const RunFile *file, GBytes *stored, GError **error)
{
    if (!KINDS[file->kind].make)
        return g_bytes_ref(stored);
    g_autoptr(GBytes) in_force = file->rulings ? details_in_force(stored, file->rulings, error) : g_bytes_ref(stored);
    return in_force ? KINDS[file->kind].make(in_force, file->sight, error) : NULL;
}

/* On another thread */

static bool write_bytes(int fd, GBytes *bytes, GError **error)
{
    if (!fd_write_all(fd, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)))
        return fail_errno(error, "Cannot make a temporary copy of a stored file");
    return true;
}

static bool copy_stored(const RunFile *file, Db *db, int fd, GError **error)
{
    if (file->stored)
        return write_bytes(fd, file->stored, error);
    if (file->kind == RUN_FILE_SOURCE)
        return store_copy_source(db, file->run_id, fd, error);
    if (KINDS[file->kind].artifact)
        return store_copy_artifact(db, file->run_id, file->serial, KINDS[file->kind].artifact, fd, error);
    return store_copy_details(db, file->run_id, file->serial, fd, error);
}

static GBytes *map(int fd, GError **error)
{
    g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(fd, FALSE, error);
    return mapped ? g_mapped_file_get_bytes(mapped) : NULL;
}

/* Leaves the content in the empty file `fd`, and maps it. */
static GBytes *copy_to(const RunFile *file, Db *db, int fd, GError **error)
{
    if (fd < 0) {
        fail_errno(error, "Cannot make a temporary copy of a stored file");
        return NULL;
    }
    if (!copy_stored(file, db, fd, error))
        return NULL;
    g_autoptr(GBytes) stored = map(fd, error);
    if (!stored)
        return NULL;
    g_autoptr(GBytes) made = make(file, stored, error);
    if (!made || made == stored)
        return g_steal_pointer(&made);

    /* What was made takes the place of what it was made from. */
    g_clear_pointer(&stored, g_bytes_unref);
    if (ftruncate(fd, 0) != 0 || lseek(fd, 0, SEEK_SET) != 0) {
        fail_errno(error, "Cannot make a temporary copy of a stored file");
        return NULL;
    }
    return write_bytes(fd, made, error) ? map(fd, error) : NULL;
}

static int open_unnamed(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, ".copy-XXXXXX", NULL);
    g_auto(Fd) fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (fd < 0 || unlink(path) != 0)
        return -1;
    return g_steal_fd(&fd);
}

static void copy(Db *db, void *data)
{
    RunFile *file = data;
    Core *core = file->files->core;
    Fd fd = open_unnamed(core_tmp_folder(core));
    file->content = copy_to(file, db, fd, &file->error);
    fd_clear(&fd);
    if (!file->content && error_code(file->error) == ERROR_NO_SPACE && file->stored_size <= MAX_WITHOUT_DISK) {
        g_clear_error(&file->error);
        fd = memfd_create("gradefs-copy", MFD_CLOEXEC);
        file->content = copy_to(file, db, fd, &file->error);
        fd_clear(&fd);
    }
    g_clear_pointer(&file->stored, g_bytes_unref);
}

/* On the core's thread */

static void copied(const GError *unreadable, void *data)
{
    g_autofree RunFile *file = data;
    const GError *error = file->error ? file->error : unreadable;
    g_hash_table_remove(file->files->copying, file->key);
    g_autoptr(GBytes) shared = error ? NULL : share_add(file->key, file->content);
    g_clear_pointer(&file->content, g_bytes_unref);
    for (guint i = 0; i < file->readers->len; i++) {
        const RunFileReader *reader = &g_array_index(file->readers, RunFileReader, i);
        reader->done(shared, error, reader->data);
    }
    g_array_unref(file->readers);
    g_clear_error(&file->error);
    g_free(file->key);
    g_free(file->rulings);
}

static void fail_missing(Core *core, GError **error)
{
    if (core_check(core, error))
        fail(error, ERROR_NOT_FOUND, "The run has no such file, or not any more.");
}

static GBytes *read_stored(Core *core, const RunFile *file, GError **error)
{
    Result result = {.run_id = file->run_id, .serial = file->serial};
    GBytes *stored = NULL;
    if (file->kind == RUN_FILE_SOURCE)
        stored = core_source(core, file->run_id);
    else if (KINDS[file->kind].artifact)
        stored = core_artifact(core, &result, KINDS[file->kind].artifact);
    else
        stored = core_details(core, &result);
    if (!stored)
        fail_missing(core, error);
    return stored;
}

static RunFile *begin_copy(RunFiles *files, const RunFile *asked, const char *key, GError **error)
{
    if (share_count() + g_hash_table_size(files->copying) >= MAX_SHARED) {
        fail(error, ERROR_BUSY, "Too many large files are being read. Try again later.");
        return NULL;
    }
    GBytes *stored = NULL;
    if (asked->run_id < 0) {
        stored = read_stored(files->core, asked, error);
        if (!stored)
            return NULL;
    }
    RunFile *file = g_memdup2(asked, sizeof(RunFile));
    file->files = files;
    file->key = g_strdup(key);
    file->rulings = g_strdup(asked->rulings);
    file->readers = g_array_new(FALSE, FALSE, sizeof(RunFileReader));
    file->stored = stored;
    g_hash_table_insert(files->copying, file->key, file);
    core_read(files->core, copy, copied, file);
    return file;
}

static void read_large(RunFiles *files, const RunFile *asked, RunFileReader reader)
{
    g_autofree char *key = g_strdup_printf(
        "run %" G_GINT64_FORMAT " %" G_GINT64_FORMAT " %" G_GINT64_FORMAT " %d %d %s", asked->run_id, asked->serial,
        asked->stored_at, asked->kind, asked->sight, asked->rulings ? asked->rulings : "");
    g_autoptr(GBytes) shared = share_find(key);
    if (shared) {
        reader.done(shared, NULL, reader.data);
        return;
    }
    g_autoptr(GError) error = NULL;
    RunFile *file = g_hash_table_lookup(files->copying, key);
    if (!file)
        file = begin_copy(files, asked, key, &error);
    if (file)
        g_array_append_val(file->readers, reader);
    else
        reader.done(NULL, error, reader.data);
}

static void read_file(RunFiles *files, const RunFile *asked, RunFileReader reader)
{
    g_autoptr(GError) error = NULL;
    if (asked->stored_size < 0 || asked->sight < KINDS[asked->kind].needs) {
        fail_missing(files->core, &error);
        reader.done(NULL, error, reader.data);
    } else if (asked->stored_size > SHARE_ABOVE) {
        read_large(files, asked, reader);
    } else {
        g_autoptr(GBytes) stored = read_stored(files->core, asked, &error);
        g_autoptr(GBytes) content = stored ? make(asked, stored, &error) : NULL;
        reader.done(content, error, reader.data);
    }
}

void run_files_read_source(RunFiles *files, gint64 run_id, RunFileDone done, void *data)
{
    g_autoptr(Run) run = core_run(files->core, run_id);
    RunFile asked = {RUN_FILE_SOURCE, .run_id = run_id, .stored_size = -1};
    if (run) {
        asked.stored_size = run->source_size;
        asked.stored_at = run->submitted_at;
    }
    read_file(files, &asked, (RunFileReader){done, data});
}

void run_files_read(RunFiles *files, const Result *result, RunFileKind kind, Sight sight, RunFileDone done, void *data)
{
    RunFile asked = {kind, sight, result->run_id, result->serial, result->details_size, result->finished_at};
    if (KINDS[kind].artifact)
        asked.stored_size = core_artifact_size(files->core, result, KINDS[kind].artifact);
    else
        asked.rulings = result->rulings;
    read_file(files, &asked, (RunFileReader){done, data});
}

/* A project's files */

typedef struct {
    RunFiles *files;
    gint64 run_id;
    char *name;
    RunFileReader reader;
    GBytes *zip;
    FileSet *project;
    GError *error;
} Unpacking;

static void give_submitted(const FileSet *project, const char *name, RunFileReader reader)
{
    g_autoptr(GError) error = NULL;
    GBytes *content = fileset_find(project, name);
    if (!content)
        fail(&error, ERROR_FAILED, "The run's source lacks a file that is listed for it. Run gradefs fsck.");
    reader.done(content, error, reader.data);
}

/* Any thread. */
static void unpack(void *data)
{
    Unpacking *unpacking = data;
    unpacking->project = fileset_decode(unpacking->zip, &unpacking->error);
}

static void unpacked(void *data)
{
    g_autofree Unpacking *unpacking = data;
    RunFiles *files = unpacking->files;
    if (unpacking->project) {
        g_clear_pointer(&files->project, fileset_unref);
        files->project = unpacking->project;
        files->project_run_id = unpacking->run_id;
        give_submitted(files->project, unpacking->name, unpacking->reader);
    } else {
        unpacking->reader.done(NULL, unpacking->error, unpacking->reader.data);
    }
    g_clear_pointer(&unpacking->zip, g_bytes_unref);
    g_clear_error(&unpacking->error);
    g_free(unpacking->name);
}

static void zip_is_read(GBytes *zip, const GError *error, void *data)
{
    Unpacking *unpacking = data;
    if (error) {
        unpacking->error = g_error_copy(error);
        unpacked(unpacking);
        return;
    }
    unpacking->zip = g_bytes_ref(zip);
    core_offload(unpacking->files->core, unpack, unpacked, unpacking);
}

void run_files_read_submitted(RunFiles *files, const Run *run, const char *name, RunFileDone done, void *data)
{
    RunFileReader reader = {done, data};
    if (files->project_run_id == run->id) {
        give_submitted(files->project, name, reader);
    } else {
        Unpacking *unpacking = g_new(Unpacking, 1);
        *unpacking = (Unpacking){files, run->id, g_strdup(name), reader};
        run_files_read_source(files, run->id, zip_is_read, unpacking);
    }
}

RunFiles *run_files_new(Core *core)
{
    RunFiles *files = g_new(RunFiles, 1);
    *files = (RunFiles){core, g_hash_table_new(g_str_hash, g_str_equal)};
    return files;
}

void run_files_free(RunFiles *files)
{
    g_hash_table_unref(files->copying);
    g_clear_pointer(&files->project, fileset_unref);
    g_free(files);
}
