/* The host paths that every box shows, and the check of a caller's binds against them. */
#include "runner/sandbox/layout.h"

#include <glob.h>

#include "grader/base/error.h"
#include "runner/sandbox/protocol.h"

/* Debian's toolchains keep their configuration in /etc. Nothing else of it is shown. */
static const char SYSTEM_PATHS[] = "{/usr,/bin,/sbin,/lib,/lib32,/lib64,/libx32,"
                                   "/etc/{alternatives,ld.so.cache,java*,fpc*.cfg},"
                                   "/etc/{mono/config,R/Renviron,R/ldpaths},"
                                   "/dev/{null,zero,full,random,urandom}}";

static const struct {
    const char *path, *target;
} LINKS[] = {
    {"/dev/fd", "/proc/self/fd"},
    {"/dev/stdin", "/proc/self/fd/0"},
    {"/dev/stdout", "/proc/self/fd/1"},
    {"/dev/stderr", "/proc/self/fd/2"},
    {"/dev/shm", SANDBOX_SCRATCH},
    {"/autograder", SANDBOX_SCRATCH "/autograder"}, /* a Gradescope autograder writes below this path */
};

static const char *const RESERVED[] = {SANDBOX_SCRATCH, "/proc", "/dev"};

typedef struct {
    GStrvBuilder *arguments;
    GPtrArray *mirrored; /* paths that are the same in the box as on the host */
    GPtrArray *taken;    /* all other paths */
} Layout;

static gboolean holds(const void *folder, const void *path)
{
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && strchr("/", ((const char *)path)[length]);
}

static bool within_any(GPtrArray *folders, const char *path)
{
    return g_ptr_array_find_with_equal_func(folders, path, holds, NULL);
}

static void add_system(Layout *layout)
{
    glob_t found = {0};
    if (glob(SYSTEM_PATHS, GLOB_BRACE, NULL, &found) == 0) {
        for (char **path = found.gl_pathv; *path; path++) {
            g_autofree char *target = g_file_read_link(*path, NULL);
            g_strv_builder_add_many(layout->arguments, target ? ENTRY_LINK : ENTRY_BIND, *path, target ? target : *path,
                                    NULL);
            g_ptr_array_add(layout->mirrored, g_strdup(*path));
        }
    }
    globfree(&found);
    for (size_t i = 0; i < G_N_ELEMENTS(LINKS); i++)
        g_strv_builder_add_many(layout->arguments, ENTRY_LINK, LINKS[i].path, LINKS[i].target, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(RESERVED); i++)
        g_ptr_array_add(layout->taken, g_strdup(RESERVED[i]));
}

static void add_text(Layout *layout, const char *path, const char *text)
{
    g_strv_builder_add_many(layout->arguments, ENTRY_TEXT, path, text, NULL);
    g_ptr_array_add(layout->taken, g_strdup(path));
}

/* Libraries ask for the name of the user and the address of the host. These answers tell nothing of the machine. */
static void add_names(Layout *layout, uid_t uid)
{
    g_autofree char *user = g_strdup_printf(SANDBOX_USER ":x:%u:%u::" SANDBOX_SCRATCH ":/bin/sh\n", uid, uid);
    g_autofree char *group = g_strdup_printf(SANDBOX_USER ":x:%u:\n", uid);
    add_text(layout, "/etc/passwd", user);
    add_text(layout, "/etc/group", group);
    add_text(layout, "/etc/hosts", "127.0.0.1 localhost " BOX_HOST_NAME "\n");
    add_text(layout, "/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files\n");
}

static bool add_bind(Layout *layout, const SandboxBind *bind, GError **error)
{
    if (bind->text) {
        add_text(layout, bind->path, bind->text);
        return true;
    }
    g_autofree char *host = g_canonicalize_filename(bind->host, NULL);
    g_autofree char *path = g_canonicalize_filename(bind->path ? bind->path : host, "/");
    bool mirrors = strcmp(host, path) == 0, shown = within_any(layout->mirrored, path);
    if (mirrors && shown)
        return true;
    if (shown || within_any(layout->taken, path) || strcmp(path, "/") == 0)
        return fail(error, ERROR_FAILED,
                    "The sandbox cannot show %s at %s, which it uses for something else. Choose another folder.", host,
                    path);
    g_strv_builder_add_many(layout->arguments, ENTRY_BIND, path, host, NULL);
    g_ptr_array_add(mirrors ? layout->mirrored : layout->taken, g_steal_pointer(&path));
    return true;
}

GStrv layout_arguments(const SandboxBind *binds, size_t count, uid_t uid, GError **error)
{
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    g_autoptr(GPtrArray) mirrored = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) taken = g_ptr_array_new_with_free_func(g_free);
    Layout layout = {arguments, mirrored, taken};
    g_strv_builder_add(arguments, "gradefs-box");
    add_system(&layout);
    add_names(&layout, uid);
    for (size_t i = 0; i < count; i++)
        if (!add_bind(&layout, &binds[i], error))
            return NULL;
    return g_strv_builder_end(arguments);
}
