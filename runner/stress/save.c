/* Saving what a stress test found, as a case where that is possible. */
#include <unistd.h>

#include "grader/base/digest.h"
#include "grader/base/error.h"
#include "grader/store/atomic.h"
#include "runner/prepare/prepare.h"
#include "runner/stress/stress.h"

/* It is named by its content, so that it replaces no other. */
static char *stem_in(const Stress *stress, const char *folder)
{
    GBytes *input = stress->smallest.input;
    Digest digest = digest_sha256(g_bytes_get_data(input, NULL), g_bytes_get_size(input));
    return g_strdup_printf("%s/stress-%.8s", folder, digest.hex);
}

static bool write_file(const char *path, GBytes *content, GError **error)
{
    return atomic_write(path, g_bytes_get_data(content, NULL), g_bytes_get_size(content), 0644, error);
}

static bool write_pair(const Stress *stress, const char *input, const char *answer, GError **error)
{
    return write_file(input, stress->smallest.input, error) && write_file(answer, stress->smallest.answer, error);
}

static const char *answer_suffix(const Package *package)
{
    return package->format->read == icpc_read ? ".ans" : ".out";
}

/* Whether the package, as it is now, loads and judges that input. */
static bool is_judged(const Stress *stress, const char *input)
{
    const Package *earlier = stress->package;
    g_autofree char *store = prepare_cache_store(earlier->settings);
    g_autoptr(Package) package = package_open(earlier->origin, earlier->settings, earlier->extensions, store, NULL);
    for (guint i = 0; package && i < package->manifest->cases->len; i++) {
        const Case *item = package->manifest->cases->pdata[i];
        if (item->input && g_str_equal(base_name(item->input), base_name(input)))
            return true;
    }
    return false;
}

static bool remove_file(const char *path, GError **error)
{
    return unlink(path) == 0 || fail_errno(error, "Cannot remove %s", path);
}

/* Sets `saved` only if it has become a case. A package that lists its cases is left as it was. */
static bool try_as_case(const Stress *stress, char **saved, GError **error)
{
    const Package *package = stress->package;
    const char *last = stress->model->input;
    if (package->unpacked || package->inner || !last || !g_str_has_suffix(last, ".in"))
        return true;
    g_autofree char *path = package_path(package, last);
    g_autofree char *folder = g_path_get_dirname(path);
    if (access(folder, W_OK) != 0)
        return true;
    g_autofree char *stem = stem_in(stress, folder);
    g_autofree char *input = g_strconcat(stem, ".in", NULL);
    g_autofree char *answer = g_strconcat(stem, answer_suffix(package), NULL);
    bool is_new = !g_file_test(input, G_FILE_TEST_EXISTS) && !g_file_test(answer, G_FILE_TEST_EXISTS);
    if (is_new && !write_pair(stress, input, answer, error))
        return false;
    if (is_judged(stress, input)) {
        *saved = g_steal_pointer(&input);
        return true;
    }
    return !is_new || (remove_file(input, error) && remove_file(answer, error));
}

char *stress_save(const Stress *stress, const char *folder, bool *is_case, GError **error)
{
    char *saved = NULL;
    if (!folder && !try_as_case(stress, &saved, error))
        return NULL;
    *is_case = saved != NULL;
    if (saved)
        return saved;
    if (folder && !atomic_make_folder(folder, 0755, error))
        return NULL;
    g_autofree char *stem = stem_in(stress, folder ?: ".");
    g_autofree char *input = g_strconcat(stem, ".in", NULL);
    g_autofree char *answer = g_strconcat(stem, answer_suffix(stress->package), NULL);
    return write_pair(stress, input, answer, error) ? g_steal_pointer(&input) : NULL;
}
