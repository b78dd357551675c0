/* The cache of problem versions.
 *
 * Beside each folder VERSION is a record, VERSION.seal: empty until the folder is whole, and then its size and hash.
 * The record's time is that of the last use. Two of its bytes are locks, which vanish with their process: users share
 * the first, and whoever checks or fetches the version holds the second. */
#include "runner/worker/inputs.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/problem/snapshot.h"
#include "grader/store/atomic.h"

#define SEAL ".seal"
#define MAX_SEAL 128
#define MAX_CHECKED 256

enum {
    LOCK_USE,
    LOCK_FILL,
};

struct Inputs {
    const Settings *settings;
    char *folder;
    Fd pin;
    GHashTable *checked; /* version to Problem */
};

typedef struct {
    char *version;
    gint64 size, used;
} Stored;

Inputs *inputs_open(const Settings *settings, GError **error)
{
    g_autoptr(Inputs) inputs = g_new(Inputs, 1);
    *inputs = (Inputs){settings, g_build_filename(settings->cache, "inputs", NULL), -1,
                       g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)problem_unref)};
    return atomic_make_folder(inputs->folder, 0700, error) ? g_steal_pointer(&inputs) : NULL;
}

void inputs_free(Inputs *inputs)
{
    fd_clear(&inputs->pin);
    g_hash_table_unref(inputs->checked);
    g_free(inputs->folder);
    g_free(inputs);
}

static char *path_of(const Inputs *inputs, const char *version, const char *suffix)
{
    return g_strconcat(inputs->folder, "/", version, suffix, NULL);
}

static bool lock_byte(int fd, int byte, short type, bool wait)
{
    struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
    return TEMP_FAILURE_RETRY(fcntl(fd, wait ? F_OFD_SETLKW : F_OFD_SETLK, &range)) == 0;
}

/* A record that was evicted between the open and the lock is nobody's any more, so it is made again. */
static bool pin(Inputs *inputs, const char *version, struct stat *info, GError **error)
{
    g_autofree char *path = path_of(inputs, version, SEAL);
    do {
        fd_clear(&inputs->pin);
        inputs->pin = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
        if (inputs->pin < 0 && errno == ENOENT && g_mkdir_with_parents(inputs->folder, 0700) == 0)
            inputs->pin = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
        if (inputs->pin < 0 || !lock_byte(inputs->pin, LOCK_USE, F_RDLCK, true) || futimens(inputs->pin, NULL) != 0 ||
            fstat(inputs->pin, info) != 0)
            return fail_errno(error, "Cannot use the cache's %s", path);
    } while (info->st_nlink == 0);
    return true;
}

/* "SIZE HASH", or "". */
static char *read_seal(int fd)
{
    char text[MAX_SEAL];
    ssize_t size = pread(fd, text, sizeof text, 0);
    return g_strndup(text, MAX(size, 0));
}

static bool write_seal(int fd, const char *folder, GError **error)
{
    g_autofree char *hash = snapshot_hash(folder, error);
    if (!hash)
        return false;
    g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT " %s", file_tree_size(folder), hash);
    return fd_write_all(fd, text, strlen(text)) || fail_errno(error, "Cannot write %s" SEAL, folder);
}

static bool is_intact(int fd, const char *folder)
{
    g_autofree char *seal = read_seal(fd);
    const char *space = strchr(seal, ' ');
    if (!space)
        return false;
    g_autofree char *hash = snapshot_hash(folder, NULL);
    if (g_strcmp0(hash, space + 1) == 0)
        return true;
    g_warning("The cached copy %s is damaged, so it is fetched again.", folder);
    return false;
}

static bool discard(int fd, const char *folder, GError **error)
{
    return (ftruncate(fd, 0) == 0 || fail_errno(error, "Cannot write %s" SEAL, folder)) &&
           file_remove_tree(folder, error);
}

static Problem *fetch_version(Inputs *inputs, const char *version, InputFetch fetch, void *data, GError **error)
{
    g_autofree char *folder = path_of(inputs, version, ""), *archive = path_of(inputs, version, ".tar.gz");
    if (!discard(inputs->pin, folder, error))
        return NULL;
    g_auto(Fd) fd = open(archive, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd < 0) {
        fail_errno(error, "Cannot make %s", archive);
        return NULL;
    }
    g_autoptr(Problem) problem =
        fetch(fd, data, error) ? snapshot_unpack(archive, version, inputs->settings, inputs->folder, error) : NULL;
    if (unlink(archive) != 0)
        g_warning("Cannot remove %s: %s", archive, g_strerror(errno));
    return problem && write_seal(inputs->pin, folder, error) ? g_steal_pointer(&problem) : NULL;
}

static void stored_clear(void *stored)
{
    g_free(((Stored *)stored)->version);
}

static int by_use(const void *one, const void *other)
{
    gint64 first = ((const Stored *)one)->used, second = ((const Stored *)other)->used;
    return (first > second) - (first < second);
}

/* The least recently used first. */
static GArray *list_stored(const Inputs *inputs, gint64 *total)
{
    GArray *list = g_array_new(FALSE, FALSE, sizeof(Stored));
    g_array_set_clear_func(list, stored_clear);
    g_auto(GStrv) names = file_list(inputs->folder, NULL);
    for (char **name = names; name && *name; name++) {
        g_autofree char *path = path_of(inputs, *name, "");
        g_auto(Fd) fd = g_str_has_suffix(*name, SEAL) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
        struct stat info;
        if (fd < 0 || fstat(fd, &info) != 0)
            continue;
        g_autofree char *seal = read_seal(fd);
        Stored stored = {g_strndup(*name, strlen(*name) - strlen(SEAL)), g_ascii_strtoll(seal, NULL, 10),
                         info.st_mtim.tv_sec * G_USEC_PER_SEC + info.st_mtim.tv_nsec / 1000};
        g_array_append_val(list, stored);
        *total += stored.size;
    }
    g_array_sort(list, by_use);
    return list;
}

/* False if it is in use. */
static bool evict(const Inputs *inputs, const char *version)
{
    g_autofree char *folder = path_of(inputs, version, ""), *seal = path_of(inputs, version, SEAL),
                    *archive = path_of(inputs, version, ".tar.gz");
    g_auto(Fd) fd = open(seal, O_RDWR | O_CLOEXEC);
    struct stat info;
    if (fd < 0 || !lock_byte(fd, LOCK_USE, F_WRLCK, false) || fstat(fd, &info) != 0 || info.st_nlink == 0)
        return false;
    g_autoptr(GError) error = NULL;
    if (discard(fd, folder, &error) && file_remove_tree(archive, &error) && file_remove_tree(seal, &error))
        return true;
    g_warning("%s", error->message);
    return false;
}

/* A version without a size is what a failed or killed fetch has left. */
static void trim(const Inputs *inputs)
{
    gint64 total = 0;
    g_autoptr(GArray) list = list_stored(inputs, &total);
    for (guint i = 0; i < list->len; i++) {
        const Stored *stored = &g_array_index(list, Stored, i);
        if ((total > inputs->settings->input_cache || !stored->size) && evict(inputs, stored->version))
            total -= stored->size;
    }
}

static Problem *check_or_fetch(Inputs *inputs, const char *version, InputFetch fetch, void *data, GError **error)
{
    g_autofree char *folder = path_of(inputs, version, "");
    if (!lock_byte(inputs->pin, LOCK_FILL, F_WRLCK, true)) {
        fail_errno(error, "Cannot lock %s" SEAL, folder);
        return NULL;
    }
    Problem *problem = is_intact(inputs->pin, folder) ? problem_open(folder, error)
                                                      : fetch_version(inputs, version, fetch, data, error);
    if (!lock_byte(inputs->pin, LOCK_FILL, F_UNLCK, false) || !problem)
        fd_clear(&inputs->pin);
    trim(inputs);
    return problem;
}

Problem *inputs_get(Inputs *inputs, const char *version, InputFetch fetch, void *data, GError **error)
{
    if (!version || !problem_is_version(version)) {
        fail(error, ERROR_INVALID, "The job's input_hash is not 40 lower-case hex digits.");
        return NULL;
    }
    struct stat seal;
    if (!pin(inputs, version, &seal, error))
        return NULL;
    Problem *problem = g_hash_table_lookup(inputs->checked, version);
    if (problem && seal.st_size > 0)
        return problem_ref(problem);
    if (!(problem = check_or_fetch(inputs, version, fetch, data, error)))
        return NULL;
    if (g_hash_table_size(inputs->checked) >= MAX_CHECKED)
        g_hash_table_remove_all(inputs->checked);
    g_hash_table_replace(inputs->checked, problem->version, problem_ref(problem));
    return problem;
}
