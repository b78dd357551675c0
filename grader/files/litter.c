/* The tables of litter. Every name that begins with a dot is litter too: .git, .idea, .vscode, .DS_Store. */
#include "grader/files/litter.h"

#include <fnmatch.h>
#include <string.h>

/* Patterns for the end of a name, in any letter case. Each list ends with NULL. */
static const char *const FOLDERS[] = {
    "__MACOSX",       "__pycache__",  "venv",           "site-packages",  "*.egg-info",
    "node_modules",   "nbproject",    "CMakeFiles",     "cmake-build-*",  "*.xcodeproj",
    "*.dSYM",         "target/debug", "target/release", "target/classes", "target/test-classes",
    "out/production", "x64/Debug",    "x64/Release",    "gradle/wrapper", NULL,
};

static const char *const FILES[] = {
    "Thumbs.db", "desktop.ini", "*~",    "#*#",   "*.iml", "*.o",   "*.a",   "*.so",    "*.dll", "*.dylib",
    "*.exe",     "*.gch",       "*.pch", "*.pdb", "*.ilk", "*.ppu", "*.pyc", "*.class", "*.jar", NULL,
};

static const char *const FOLDER_MARKS[] = {"pyvenv.cfg", "CACHEDIR.TAG", NULL};

/* ELF, and Mach-O for one or for several processors. */
static const char *const PROGRAM_STARTS[] = {"\177ELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe", NULL};

/* Whether `name`, or what follows one of its slashes, matches a pattern. */
static bool ends_with_one_of(const char *name, const char *const *patterns)
{
    for (const char *const *pattern = patterns; *pattern; pattern++)
        if (fnmatch(*pattern, name, FNM_PATHNAME | FNM_CASEFOLD) == 0)
            return true;
    const char *slash = strchr(name, '/');
    return slash && ends_with_one_of(slash + 1, patterns);
}

static bool is_hidden(const char *name)
{
    return *name == '.' || strstr(name, "/.");
}

bool litter_is_folder(const char *name)
{
    if (is_hidden(name))
        return true;
    g_autofree char *folder = g_strdup(name);
    while (!ends_with_one_of(folder, FOLDERS)) {
        char *slash = strrchr(folder, '/');
        if (!slash)
            return false;
        *slash = '\0';
    }
    return true;
}

bool litter_is_file(const char *name)
{
    if (is_hidden(name) || ends_with_one_of(name, FILES))
        return true;
    g_autofree char *folder = g_path_get_dirname(name);
    return strchr(name, '/') && litter_is_folder(folder);
}

bool litter_is_program(GBytes *content)
{
    size_t size = 0;
    const char *data = g_bytes_get_data(content, &size);
    for (const char *const *start = PROGRAM_STARTS; *start; start++)
        if (size >= strlen(*start) && memcmp(data, *start, strlen(*start)) == 0)
            return true;
    return false;
}

bool litter_marks_its_folder(const char *name)
{
    return ends_with_one_of(name, FOLDER_MARKS);
}
