/* Where tools are looked for, and how programs are linked here. */
#include "runner/build/toolchain.h"

#include <glob.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "runner/sandbox/folders.h"

#define STATIC_LIBC "/usr/{lib,lib64,lib/*-linux-gnu*}/libc.a"

static bool is_system_path(const char *path)
{
    return g_str_has_prefix(path, "/usr/") || g_str_has_prefix(path, "/bin/");
}

/* The sandbox shows only /usr and the links into it, so a version manager's shim in a home folder does not count. */
static bool is_system_tool(const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    if (!real || !is_system_path(path) || !is_system_path(real))
        return false;
    return g_file_test(real, G_FILE_TEST_IS_EXECUTABLE);
}

static bool is_own_tool(const Settings *settings, const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    if (!real || !box_folders_hold(settings, path))
        return false;
    bool is_shown = is_system_path(real) || box_folders_hold(settings, real);
    return is_shown && g_file_test(real, G_FILE_TEST_IS_EXECUTABLE);
}

/* The bin/ of each of box_folders comes first, so that naming a virtual environment is enough to use it. */
static char *find_tool(const Settings *settings, const char *name)
{
    if (g_path_is_absolute(name))
        return is_system_tool(name) || is_own_tool(settings, name) ? g_strdup(name) : NULL;
    for (GStrv folder = settings->box_folders; *folder; folder++) {
        g_autofree char *path = g_build_filename(*folder, "bin", name, NULL);
        if (is_own_tool(settings, path))
            return g_steal_pointer(&path);
    }
    static const char *const FOLDERS[] = {"/usr/bin", "/usr/local/bin", "/usr/local/go/bin"};
    for (size_t i = 0; i < G_N_ELEMENTS(FOLDERS); i++) {
        g_autofree char *path = g_build_filename(FOLDERS[i], name, NULL);
        if (is_system_tool(path))
            return g_steal_pointer(&path);
    }
    return NULL;
}

/* Gives a command's first word its full path, or notes that the tool is missing. */
static void locate(const Settings *settings, Language *language, GStrv command)
{
    if (language->lack || !*command || g_str_has_prefix(*command, "./"))
        return;
    char *path = find_tool(settings, *command);
    if (path) {
        g_free(*command);
        *command = path;
        return;
    }
    g_autofree char *hint =
        language->package ? g_strdup_printf(" (on Debian: apt install %s)", language->package) : g_strdup("");
    language->lack =
        g_strdup_printf("%s needs %s, which is not under /usr. Install it%s.", language->name, *command, hint);
}

static bool has_file(const char *pattern)
{
    glob_t found;
    bool any = glob(pattern, GLOB_BRACE | GLOB_NOSORT, NULL, &found) == 0;
    globfree(&found);
    return any;
}

static bool has_static_libraries(void)
{
    if (!has_file(STATIC_LIBC))
        return false;
    return !is_system_tool("/usr/bin/g++") || has_file("/usr/{lib,lib/gcc/*/*}/libstdc++.a");
}

/* What {static} stands for. A static program starts sooner, and gold links one in half the time. */
static const char *const *static_flags(void)
{
    /* On arm64 a static link has no index of its frames unless it is asked for, and then every `throw` aborts. */
    static const char *const WITH_GOLD[] = {"-fuse-ld=gold", "-static",
                                            "-Wl,--eh-frame-hdr,--build-id=none,--strip-all", NULL};
    static const char *const WITHOUT_GOLD[] = {"-static", "-Wl,--eh-frame-hdr", NULL};
    static const char *const NONE[] = {NULL};
    if (!has_static_libraries())
        return NONE;
    return is_system_tool("/usr/bin/ld.gold") ? WITH_GOLD : WITHOUT_GOLD;
}

static void expand_static(GStrv *command, const char *const *flags)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (char **word = *command; *word; word++) {
        if (g_str_equal(*word, "{static}"))
            g_strv_builder_addv(words, (const char **)flags);
        else
            g_strv_builder_add(words, *word);
    }
    g_strfreev(*command);
    *command = g_strv_builder_end(words);
}

/* An exercise's own commands must find the same tools. A language's own PATH comes later, and so wins. */
static void extend_path(const Settings *settings, Language *language)
{
    g_autoptr(GString) path = g_string_new("PATH=");
    for (GStrv folder = settings->box_folders; *folder; folder++)
        g_string_append_printf(path, "%s/bin:", *folder);
    g_string_append(path, SYSTEM_PATH);
    g_autoptr(GStrvBuilder) environment = g_strv_builder_new();
    g_strv_builder_add(environment, path->str);
    g_strv_builder_addv(environment, (const char **)language->environment);
    g_strfreev(language->environment);
    language->environment = g_strv_builder_end(environment);
}

bool toolchain_has_make(void)
{
    return is_system_tool("/usr/bin/make") || is_system_tool("/usr/local/bin/make");
}

void toolchain_describe_libc(GString *text)
{
    glob_t found = {0};
    if (glob(STATIC_LIBC, GLOB_BRACE, NULL, &found) == 0) {
        struct stat info;
        for (char **path = found.gl_pathv; *path; path++)
            if (stat(*path, &info) == 0)
                g_string_append_printf(text, " %jd %jd", (intmax_t)info.st_size, (intmax_t)info.st_mtime);
    }
    globfree(&found);
}

void toolchains_find(GPtrArray *languages, const Settings *settings)
{
    const char *const *flags = static_flags();
    for (guint i = 0; i < languages->len; i++) {
        Language *language = languages->pdata[i];
        if (!*language->run && !g_str_equal(language->id, LANGUAGE_OUTPUT_ONLY))
            language->lack = g_strdup_printf("%s has no command to run it. Give it one in a [language %s] section.",
                                             language->name, language->id);
        locate(settings, language, language->compile);
        locate(settings, language, language->fallback);
        locate(settings, language, language->precompile);
        locate(settings, language, language->run);
        if (*settings->box_folders)
            extend_path(settings, language);
        expand_static(&language->compile, flags);
        expand_static(&language->fallback, flags);
    }
}
