/* The built-in languages, the configuration's changes to them, and finding their toolchains. */
#include "runner/build/language.h"

#include <glob.h>
#include <stdlib.h>

#include "grader/base/error.h"
#include "grader/base/units.h"

#define SECTION "language "
#define ID_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789+-_"

struct Languages {
    GPtrArray *all;
    GHashTable *by_id, *by_extension; /* to a Language in `all` */
};

typedef enum {
    NAME,
    EXTENSIONS,
    SUFFIX,
    COMPILE,
    RUN,
    ENVIRONMENT,
    ALLOWANCE,
    HEADROOM,
    OUT_OF_MEMORY,
    PROBES_NETWORK,
    KEY_COUNT,
} Key;

static const char *const KEYS[KEY_COUNT + 1] = {"name",          "extensions",    "suffix",    "compile",
                                                "run",           "environment",   "allowance", "headroom",
                                                "out_of_memory", "probes_network"};

static const char *const PLACEHOLDERS[] = {"{sources}", "{main}", "{class}", "{memory}", "{header}", "{static}", NULL};

/* A built-in language, in the words of a [language ID] section. */
typedef struct {
    const char *id;
    const char *values[KEY_COUNT];
    const char *package; /* Debian's */
    bool ignore_exit_status;
} Row;

#define NATIVE(suffix, compile) suffix, (compile " {static} -o program {sources} -lm"), "./program"
#define C(compiler) NATIVE("c", compiler)
#define GXX(standard) NATIVE("cpp", "g++ -std=c++" standard " -O2 {header}"), [OUT_OF_MEMORY] = "std::bad_alloc"
#define CLANGXX(standard) NATIVE("cpp", "clang++ -std=c++" standard " -O2"), [OUT_OF_MEMORY] = "std::bad_alloc"
#define PYTHON "py", "python3 -I -S -m py_compile {main}", "python3 -B {main}", [OUT_OF_MEMORY] = "MemoryError"

static const Row ROWS[] = {
    {"c11-gcc", {"C11 (GCC)", "c", C("gcc -std=c11 -O2")}, "gcc"},
    {"c11-clang", {"C11 (Clang)", "", C("clang -std=c11 -O3")}, "clang"},
    {"cpp11-gcc", {"C++11 (GCC)", "", GXX("11")}, "g++"},
    {"cpp17-gcc", {"C++17 (GCC)", "", GXX("17")}, "g++"},
    {"cpp20-gcc", {"C++20 (GCC)", "cpp, cc, cxx, c++", GXX("20")}, "g++"},
    {"cpp11-clang", {"C++11 (Clang)", "", CLANGXX("11")}, "clang"},
    {"cpp17-clang", {"C++17 (Clang)", "", CLANGXX("17")}, "clang"},
    {"cpp20-clang", {"C++20 (Clang)", "", CLANGXX("20")}, "clang"},
    {"py3", {"Python 3", "py", PYTHON}, "python3"},
    {"java",
     {"Java", "", "java",
      ("javac -J-XX:+UseSerialGC -J-XX:TieredStopAtLevel=1 -J-XX:-UsePerfData -J-Xmx1g -encoding UTF-8 -proc:none -d . "
       "{sources}"),
      ("java -XX:+UseSerialGC -XX:NewRatio=7 -XX:-UsePerfData -Xmx{memory}m -Xss64m -Dfile.encoding=UTF-8 -cp ./ "
       "{class}"),
      "MALLOC_ARENA_MAX=1", "47MiB", "1TiB", "java.lang.OutOfMemoryError", "yes"},
     "default-jdk-headless"},
    {"js",
     {"JavaScript (Node.js)", "", "js", "node --check {main}",
      "node --max-old-space-size={memory} --stack-size=30000 {main}", "MALLOC_ARENA_MAX=1", "31MiB", "1TiB",
      "heap out of memory"},
     "nodejs"},
    {"rs",
     {"Rust", "", "rs", "rustc -O --edition=2021 -C strip=debuginfo -o program {main}",
      "./program", [OUT_OF_MEMORY] = "memory allocation of"},
     "rustc"},
    {"go",
     {"Go", "", "go", "go build -o program {sources}", "./program",
      "GOCACHE=/tmp/go GO111MODULE=off CGO_ENABLED=0 GOMAXPROCS=2", [HEADROOM] = "1TiB", "out of memory"},
     "golang-go"},
    {"pas",
     {"Pascal (Free Pascal)", "", "pas", "fpc -O2 -Mobjfpc -Sc -Sh -l- -v0 -oprogram {main}", "./program"},
     "fp-compiler"},
    {"rb",
     {"Ruby", "", "rb", "ruby --disable-gems -c {main}", "ruby {main}", "", "12MiB", "1GiB", "NoMemoryError"},
     "ruby"},
    {"lua", {"Lua", "", "lua", "luac -p {main}", "lua {main}", [OUT_OF_MEMORY] = "not enough memory"}, "lua5.4"},
    {LANGUAGE_OUTPUT_ONLY, {"Output only"}},

    /* omegaUp's old ids, which its validators and old submissions use. */
    {"c", {"C11 (GCC), any exit status", "", C("gcc -std=c11 -O2")}, "gcc", .ignore_exit_status = true},
    {"cpp", {"C++11 (GCC)", "", GXX("11")}, "g++"},
    {"cpp11", {"C++11 (GCC)", "", GXX("11")}, "g++"},
    {"py", {"Python 3", "", PYTHON}, "python3"},

    /* Only omegaUp's runners grade these, unless the configuration says how. */
    {"cs", {"C#"}},
    {"hs", {"Haskell"}},
    {"kj", {"Karel (Java)"}},
    {"kp", {"Karel (Pascal)"}},
    {"kt", {"Kotlin"}},
    {"py2", {"Python 2", "", "py"}},
};

static void language_free(void *data)
{
    Language *language = data;
    g_free(language->id);
    g_free(language->name);
    g_strfreev(language->extensions);
    g_free(language->suffix);
    g_strfreev(language->compile);
    g_strfreev(language->run);
    g_strfreev(language->environment);
    g_free(language->out_of_memory);
    g_free(language->lack);
    g_free(language);
}

static Language *add_language(Languages *languages, const char *id)
{
    Language *language = g_new(Language, 1);
    *language = (Language){.id = g_strdup(id),
                           .name = g_strdup(id),
                           .extensions = g_new0(char *, 1),
                           .suffix = g_strdup(id),
                           .compile = g_new0(char *, 1),
                           .run = g_new0(char *, 1),
                           .environment = g_new0(char *, 1),
                           .headroom = GIB};
    g_ptr_array_add(languages->all, language);
    g_hash_table_insert(languages->by_id, language->id, language);
    return language;
}

/* Lower-case words, each with or without its dot. */
static GStrv split_extensions(const char *value)
{
    g_autofree char *lower = g_ascii_strdown(value, -1);
    g_auto(GStrv) words = g_strsplit_set(lower, ",;. \t", -1);
    g_autoptr(GStrvBuilder) list = g_strv_builder_new();
    for (char **word = words; *word; word++)
        if (**word)
            g_strv_builder_add(list, *word);
    return g_strv_builder_end(list);
}

static bool check_placeholders(const char *value, GError **error)
{
    for (const char *at = value; (at = strchr(at, '{')); at++) {
        size_t length = strspn(at + 1, G_CSET_a_2_z G_CSET_A_2_Z);
        g_autofree char *word = g_strndup(at, length + 2);
        if (length > 0 && word[length + 1] == '}' && !g_strv_contains(PLACEHOLDERS, word)) {
            g_autofree char *known = g_strjoinv(", ", (char **)PLACEHOLDERS);
            return fail(error, ERROR_INVALID, "There is no placeholder %s. Use one of %s.", word, known);
        }
    }
    return true;
}

static bool set_words(GStrv *field, Key key, const char *value, GError **error)
{
    g_auto(GStrv) words = NULL;
    if (!*value)
        words = g_new0(char *, 1);
    else if (!g_shell_parse_argv(value, NULL, &words, NULL))
        return fail(error, ERROR_INVALID, "%s is not a list of words: %s. Check its quotes.", KEYS[key], value);
    if (key != ENVIRONMENT && *words && **words != '/' && strchr(*words, ' '))
        return fail(error, ERROR_INVALID, "%s is all one word: %s. Remove the quotes around it.", KEYS[key], value);
    for (char **word = words; key == ENVIRONMENT && *word; word++)
        if (!strchr(*word, '=') || **word == '=')
            return fail(error, ERROR_INVALID, "environment has \"%s\", but takes NAME=VALUE words.", *word);
    g_strfreev(*field);
    *field = g_steal_pointer(&words);
    return check_placeholders(value, error);
}

static bool set_text(char **field, const char *value)
{
    g_free(*field);
    *field = g_strdup(value);
    return true;
}

static bool set_key(Language *language, Key key, const char *value, GError **error)
{
    switch (key) {
    case NAME:
        return set_text(&language->name, value);
    case OUT_OF_MEMORY:
        return set_text(&language->out_of_memory, *value ? value : NULL);
    case SUFFIX:
        if (!*value || strchr(value, '/'))
            return fail(error, ERROR_INVALID, "suffix is \"%s\", but must be an extension such as cpp.", value);
        return set_text(&language->suffix, value + (*value == '.'));
    case PROBES_NETWORK:
        language->probes_network = g_ascii_strcasecmp(value, "yes") == 0;
        return language->probes_network || g_ascii_strcasecmp(value, "no") == 0 ||
               fail(error, ERROR_INVALID, "probes_network is \"%s\", but must be yes or no.", value);
    case EXTENSIONS:
        g_strfreev(language->extensions);
        language->extensions = split_extensions(value);
        return true;
    case COMPILE:
        return set_words(&language->compile, key, value, error);
    case RUN:
        return set_words(&language->run, key, value, error);
    case ENVIRONMENT:
        return set_words(&language->environment, key, value, error);
    default:
        return size_parse(value, key == ALLOWANCE ? &language->allowance : &language->headroom) ||
               fail(error, ERROR_INVALID, "%s is \"%s\", but must be a size such as 64MiB.", KEYS[key], value);
    }
}

static bool set_named_key(Language *language, const char *name, const char *value, GError **error)
{
    g_autofree char *plain = g_strdelimit(g_ascii_strdown(name, -1), "-", '_');
    for (Key key = 0; key < KEY_COUNT; key++)
        if (g_str_equal(KEYS[key], plain))
            return set_key(language, key, value, error);
    g_autofree char *known = g_strjoinv(", ", (char **)KEYS);
    return fail(error, ERROR_INVALID, "There is no key \"%s\". The keys are %s.", name, known);
}

/* An id is an extension unless another language lists it. Among lists, the last wins: the configuration's. */
static void claim_extensions(Languages *languages, Language *language)
{
    if (!g_hash_table_contains(languages->by_extension, language->id))
        g_hash_table_insert(languages->by_extension, g_strdup(language->id), language);
    for (char **extension = language->extensions; *extension; extension++)
        g_hash_table_insert(languages->by_extension, g_strdup(*extension), language);
}

static bool apply_section(Languages *languages, GKeyFile *file, const char *section, GError **error)
{
    g_autofree char *id = g_strstrip(g_strdup(section + strlen(SECTION)));
    if (!*id || id[strspn(id, ID_CHARACTERS)])
        return fail(error, ERROR_INVALID, "An id is made of letters, digits, +, - and _.");
    if (g_str_equal(id, LANGUAGE_OUTPUT_ONLY))
        return fail(error, ERROR_INVALID, "It runs no program, and so has no keys. Remove the section.");
    Language *language = g_hash_table_lookup(languages->by_id, id);
    bool is_new = !language;
    if (is_new)
        language = add_language(languages, id);
    g_auto(GStrv) keys = g_key_file_get_keys(file, section, NULL, NULL);
    for (char **key = keys; *key; key++) {
        g_autofree char *value = g_key_file_get_value(file, section, *key, NULL);
        if (!set_named_key(language, *key, value, error))
            return false;
    }
    if (is_new && !*language->run)
        return fail(error, ERROR_INVALID, "A new language needs a command. Add a line such as: run = ./program");
    claim_extensions(languages, language);
    return true;
}

/* The sandbox shows only /usr and the links into it, so a version manager's shim in a home folder does not count. */
static bool is_system_tool(const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    return real && (g_str_has_prefix(path, "/usr/") || g_str_has_prefix(path, "/bin/")) &&
           (g_str_has_prefix(real, "/usr/") || g_str_has_prefix(real, "/bin/")) &&
           g_file_test(real, G_FILE_TEST_IS_EXECUTABLE);
}

static char *find_tool(const char *name)
{
    if (g_path_is_absolute(name))
        return is_system_tool(name) ? g_strdup(name) : NULL;
    static const char *const FOLDERS[] = {"/usr/bin", "/usr/local/bin", "/usr/local/go/bin"};
    for (size_t i = 0; i < G_N_ELEMENTS(FOLDERS); i++) {
        g_autofree char *path = g_build_filename(FOLDERS[i], name, NULL);
        if (is_system_tool(path))
            return g_steal_pointer(&path);
    }
    return NULL;
}

/* Gives a command's first word its full path, or notes that the tool is missing. */
static void locate(Language *language, GStrv command, const char *package)
{
    if (language->lack || !*command || g_str_has_prefix(*command, "./"))
        return;
    g_autofree char *path = find_tool(*command);
    g_autofree char *hint = package ? g_strdup_printf(" (on Debian: apt install %s)", package) : g_strdup("");
    if (path)
        set_text(command, path);
    else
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

/* What {static} stands for. A static program starts sooner, and gold links one in half the time. */
static const char *const *static_flags(void)
{
    static const char *const FLAGS[] = {"-fuse-ld=gold", "-static", NULL};
    bool has_libraries = has_file("/usr/{lib,lib64,lib/*-linux-gnu*}/libc.a") &&
                         (!is_system_tool("/usr/bin/g++") || has_file("/usr/{lib,lib/gcc/*/*}/libstdc++.a"));
    return FLAGS + (!has_libraries ? 2 : is_system_tool("/usr/bin/ld.gold") ? 0 : 1);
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

static void find_toolchains(Languages *languages)
{
    const char *const *flags = static_flags();
    for (guint i = 0; i < languages->all->len; i++) {
        Language *language = languages->all->pdata[i];
        const char *package = i < G_N_ELEMENTS(ROWS) ? ROWS[i].package : NULL;
        if (!*language->run && !g_str_equal(language->id, LANGUAGE_OUTPUT_ONLY))
            language->lack = g_strdup_printf("%s has no command to run it. Give it one in a [language %s] section.",
                                             language->name, language->id);
        locate(language, language->compile, package);
        locate(language, language->run, package);
        expand_static(&language->compile, flags);
    }
}

Languages *languages_load(const Settings *settings, GError **error)
{
    g_autoptr(Languages) languages = g_new(Languages, 1);
    languages->all = g_ptr_array_new_with_free_func(language_free);
    languages->by_id = g_hash_table_new(g_str_hash, g_str_equal);
    languages->by_extension = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const Row *row = ROWS; row < ROWS + G_N_ELEMENTS(ROWS); row++) {
        Language *language = add_language(languages, row->id);
        language->ignore_exit_status = row->ignore_exit_status;
        for (Key key = 0; key < KEY_COUNT; key++)
            if (row->values[key] && !set_key(language, key, row->values[key], error))
                return NULL;
        claim_extensions(languages, language);
    }
    g_auto(GStrv) sections = g_key_file_get_groups(settings->file, NULL);
    for (char **section = sections; *section; section++) {
        if (g_str_has_prefix(*section, SECTION) && !apply_section(languages, settings->file, *section, error)) {
            g_prefix_error(error, "[%s] in the configuration: ", *section);
            return NULL;
        }
    }
    find_toolchains(languages);
    return g_steal_pointer(&languages);
}

void languages_free(Languages *languages)
{
    g_hash_table_unref(languages->by_extension);
    g_hash_table_unref(languages->by_id);
    g_ptr_array_unref(languages->all);
    g_free(languages);
}

GHashTable *languages_by_extension(const Languages *languages)
{
    GHashTable *table = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, languages->by_extension);
    for (void *extension, *language; g_hash_table_iter_next(&iter, &extension, &language);)
        g_hash_table_insert(table, g_strdup(extension), g_strdup(((Language *)language)->id));
    return table;
}

GStrv languages_available(const Languages *languages)
{
    g_autoptr(GStrvBuilder) ids = g_strv_builder_new();
    for (guint i = 0; i < languages->all->len; i++) {
        const Language *language = languages->all->pdata[i];
        if (!language->lack)
            g_strv_builder_add(ids, language->id);
    }
    return g_strv_builder_end(ids);
}

const GPtrArray *languages_all(const Languages *languages)
{
    return languages->all;
}

static const Language *if_usable(const Language *language, GError **error)
{
    if (!language->lack)
        return language;
    fail(error, ERROR_NOT_FOUND, "%s", language->lack);
    return NULL;
}

const Language *languages_find(const Languages *languages, const char *id, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(id, -1);
    const Language *language = g_hash_table_lookup(languages->by_id, lower);
    if (language)
        return if_usable(language, error);
    g_auto(GStrv) ids = languages_available(languages);
    g_autofree char *known = g_strjoinv(", ", ids);
    fail(error, ERROR_INVALID, "There is no language \"%s\". This machine has %s.", id, known);
    return NULL;
}

const Language *languages_for_file(const Languages *languages, const char *path, GError **error)
{
    const char *dot = strrchr(path, '.');
    g_autofree char *extension = dot && !strchr(dot, '/') ? g_ascii_strdown(dot + 1, -1) : g_strdup("");
    const Language *language = g_hash_table_lookup(languages->by_extension, extension);
    if (language)
        return if_usable(language, error);
    if (*extension)
        fail(error, ERROR_INVALID, "No language has the extension .%s. `gradefs doctor` lists them.", extension);
    else
        fail(error, ERROR_INVALID, "It has no extension to tell its language. Add one, such as .cpp or .py.");
    return NULL;
}
