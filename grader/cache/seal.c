/* Hashing folders, and remembering which were sound. */
#include "grader/cache/seal.h"

#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/base/hasher.h"
#include "grader/base/text.h"
#include "grader/base/units.h"
#include "grader/cache/folder.h"

#define TRUST_PER_HASHING_TIME 100
#define MAX_REMEMBERED 4096

/* Files' times move in steps: the kernel's ticks, or on some file systems whole seconds. */
#define FINE_STEP (20 * G_TIME_SPAN_MILLISECOND)
#define COARSE_STEP (2 * G_TIME_SPAN_SECOND)

typedef struct {
    Digest stamp;
    gint64 expires_at; /* monotonic, in microseconds */
} SoundFolder;

static GMutex sound_lock;
static GHashTable *sound_folders; /* SoundFolder by path */

static bool is_known_sound(const char *folder, const Digest *stamp)
{
    g_mutex_lock(&sound_lock);
    const SoundFolder *known = sound_folders ? g_hash_table_lookup(sound_folders, folder) : NULL;
    bool sound = known && g_str_equal(known->stamp.hex, stamp->hex) && g_get_monotonic_time() < known->expires_at;
    g_mutex_unlock(&sound_lock);
    return sound;
}

static void remember_sound(const char *folder, const SoundFolder *sound)
{
    g_mutex_lock(&sound_lock);
    if (!sound_folders)
        sound_folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    if (g_hash_table_size(sound_folders) >= MAX_REMEMBERED)
        g_hash_table_remove_all(sound_folders);
    g_hash_table_insert(sound_folders, g_strdup(folder), g_memdup2(sound, sizeof *sound));
    g_mutex_unlock(&sound_lock);
}

static gint64 microseconds(struct timespec time)
{
    return time.tv_sec * G_USEC_PER_SEC + time.tv_nsec / 1000;
}

static Digest stamp_of(const GArray *files)
{
    g_autoptr(GString) facts = g_string_new(NULL);
    for (guint i = 0; i < files->len; i++) {
        const FolderFile *file = &g_array_index(files, FolderFile, i);
        const struct stat *info = &file->info;
        gint64 numbers[] = {info->st_size, (gint64)info->st_ino, microseconds(info->st_mtim),
                            microseconds(info->st_ctim)};
        g_string_append_len(facts, file->name, (gssize)strlen(file->name) + 1);
        g_string_append_len(facts, (const char *)numbers, sizeof numbers);
    }
    return digest_sha256(facts->str, facts->len);
}

/* Whether a file is so new that another write might leave its times, and so the stamp, as they are. */
static bool was_just_written(const GArray *files)
{
    gint64 now = g_get_real_time();
    for (guint i = 0; i < files->len; i++) {
        struct timespec changed = g_array_index(files, FolderFile, i).info.st_ctim;
        gint64 step = changed.tv_nsec ? FINE_STEP : COARSE_STEP;
        if (ABS(now - microseconds(changed)) <= step)
            return true;
    }
    return false;
}

static char *hash_files(const char *folder, const GArray *files, GError **error)
{
    g_autoptr(Hasher) hasher = hasher_new();
    for (guint i = 0; i < files->len; i++) {
        const char *name = g_array_index(files, FolderFile, i).name;
        if (g_str_equal(name, SEAL_FILE))
            continue;
        g_autofree char *path = g_build_filename(folder, name, NULL);
        hasher_add_text(hasher, name);
        if (!hasher_add_file(hasher, path, error))
            return NULL;
    }
    return hasher_finish(hasher);
}

char *seal_hash(const char *folder, GError **error)
{
    g_autoptr(GArray) files = folder_files(folder, error);
    if (!files)
        return NULL;
    return hash_files(folder, files, error);
}

/* What SEAL_FILE holds: the hash, and then perhaps a digest of the files' modes. */
static GBytes *seal_text(const char *hash, const GArray *files, SealScope scope)
{
    if (scope == SEAL_CONTENT)
        return text_bytes("%s\n", hash);
    g_autoptr(GString) modes = g_string_new(NULL);
    for (guint i = 0; i < files->len; i++) {
        const FolderFile *file = &g_array_index(files, FolderFile, i);
        if (!g_str_equal(file->name, SEAL_FILE))
            g_string_append_printf(modes, "%o ", file->info.st_mode);
    }
    return text_bytes("%s %s\n", hash, digest_sha256(modes->str, modes->len).hex);
}

static bool write_seal_file(const char *folder, const char *name, SealScope scope, GError **error)
{
    g_autofree char *path = g_build_filename(folder, SEAL_FILE, NULL);
    if (!file_remove_tree(path, error))
        return false;
    g_autoptr(GArray) files = folder_files(folder, error);
    if (!files)
        return false;
    g_autofree char *hash = hash_files(folder, files, error);
    if (!hash)
        return false;
    if (g_str_equal(hash, name))
        return true;
    g_autoptr(GBytes) text = seal_text(hash, files, scope);
    return g_file_set_contents_full(path, g_bytes_get_data(text, NULL), (gssize)g_bytes_get_size(text),
                                    G_FILE_SET_CONTENTS_NONE, 0644, error);
}

bool seal_write(const char *folder, const char *name, SealScope scope, Digest *stamp, GError **error)
{
    if (!write_seal_file(folder, name, scope, error))
        return false;
    if (!stamp)
        return true;
    g_autoptr(GArray) files = folder_files(folder, error);
    if (!files)
        return false;
    *stamp = stamp_of(files);
    return true;
}

bool seal_is_written(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, SEAL_FILE, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static bool is_sealed_as(const char *folder, const char *name, const char *hash, const GArray *files)
{
    if (g_str_equal(hash, name))
        return true;
    g_autofree char *path = g_build_filename(folder, SEAL_FILE, NULL);
    g_autoptr(GBytes) written = file_read(path, KIB, NULL);
    if (!written)
        return false;
    g_autoptr(GBytes) content = seal_text(hash, files, SEAL_CONTENT);
    g_autoptr(GBytes) with_modes = seal_text(hash, files, SEAL_CONTENT_AND_MODES);
    return g_bytes_equal(written, content) || g_bytes_equal(written, with_modes);
}

static bool check_content(const char *folder, const char *name, const GArray *files, const Digest *stamp,
                          GError **error)
{
    bool stamp_is_reliable = !was_just_written(files);
    gint64 began = g_get_monotonic_time();
    g_autofree char *hash = hash_files(folder, files, error);
    if (!hash)
        return false;
    if (!is_sealed_as(folder, name, hash, files))
        return fail(error, ERROR_DAMAGED, "its files do not match their hash");
    gint64 now = g_get_monotonic_time();
    if (stamp_is_reliable)
        remember_sound(folder, &(SoundFolder){*stamp, now + (now - began) * TRUST_PER_HASHING_TIME});
    return true;
}

static bool check(const char *folder, const char *name, Digest *earlier, GError **error)
{
    g_autoptr(GArray) files = folder_files(folder, error);
    if (!files)
        return false;
    Digest stamp = stamp_of(files);
    if (!is_known_sound(folder, &stamp) && !check_content(folder, name, files, &stamp, error))
        return false;
    if (*earlier->hex && !g_str_equal(earlier->hex, stamp.hex))
        return fail(error, ERROR_DAMAGED, "its files changed while they were in use");
    *earlier = stamp;
    return true;
}

bool seal_check(const char *folder, const char *name, Digest *stamp, GError **error)
{
    Digest unwanted = {{0}};
    g_autoptr(GError) cause = NULL;
    if (check(folder, name, stamp ? stamp : &unwanted, &cause))
        return true;
    return fail(error, ERROR_DAMAGED, "%s is damaged (%s).", folder, cause->message);
}
