/* The input/output cases of an exercise: NAME.in, .out, .args, .files/ and .expect/. */
#include "grader/base/error.h"
#include "grader/problem/formats/exercise.h"

#define MAX_ARGUMENTS_FILE (32 * KIB)
#define MAX_PATTERN_FILE (32 * KIB)

typedef enum {
    PIECE_INPUT,
    PIECE_OUTPUT,
    PIECE_ARGUMENTS,
    PIECE_FILES,
    PIECE_EXPECT,
    PIECE_KINDS,
} PieceKind;

static const struct {
    const char *suffix;
    PieceKind kind;
} SUFFIXES[] = {
    {".in", PIECE_INPUT},       {".out", PIECE_OUTPUT},  {".ans", PIECE_OUTPUT},
    {".args", PIECE_ARGUMENTS}, {".files", PIECE_FILES}, {".expect", PIECE_EXPECT},
};

/* The files and folders of one NAME, as names in the package. They are borrowed, and any may be NULL. */
typedef struct {
    const char *of[PIECE_KINDS];
} CasePieces;

bool exercise_is_case_piece(const char *name)
{
    const char *dot = strrchr(base_name(name), '.');
    for (size_t i = 0; dot && i < G_N_ELEMENTS(SUFFIXES); i++)
        if (g_ascii_strcasecmp(dot, SUFFIXES[i].suffix) == 0)
            return true;
    return false;
}

static bool add_piece(GTree *cases, const char *name, GError **error)
{
    const char *base = base_name(name);
    const char *dot = strrchr(base, '.');
    for (size_t i = 0; dot && i < G_N_ELEMENTS(SUFFIXES); i++) {
        if (g_ascii_strcasecmp(dot, SUFFIXES[i].suffix) != 0)
            continue;
        g_autofree char *stem = g_strndup(base, dot - base);
        CasePieces *pieces = g_tree_lookup(cases, stem);
        if (!pieces) {
            pieces = g_new0(CasePieces, 1);
            g_tree_insert(cases, g_steal_pointer(&stem), pieces);
        }
        const char **piece = &pieces->of[SUFFIXES[i].kind];
        if (*piece)
            return fail(error, ERROR_INVALID, "%s and %s are the same case's. Remove or rename one of them.", *piece,
                        name);
        *piece = name;
    }
    return true;
}

/* NULL if the file is not text. */
static char *read_text(const Package *package, const char *name, gint64 limit, GError **error)
{
    g_autoptr(GBytes) bytes = package_read_text(package, name, limit, error);
    if (!bytes)
        return NULL;
    size_t size = g_bytes_get_size(bytes);
    const char *text = size ? g_bytes_get_data(bytes, NULL) : "";
    if (g_utf8_validate_len(text, size, NULL))
        return g_strndup(text, size);
    fail(error, ERROR_INVALID, "%s is not UTF-8 text. Save it as that.", name);
    return NULL;
}

static void warn_of_redirection(const Package *package, const char *name, const char *text)
{
    const char *sign = strpbrk(text, "<>|'\"\\");
    if (sign && strchr("<>|", *sign))
        package_warn(package,
                     "%s has %c, which redirects nothing here: the program gets it as an argument. Put input in a .in "
                     "file, or put the sign in quotes.",
                     name, *sign);
}

static bool read_arguments(const Package *package, const char *name, CaseSetup *setup, GError **error)
{
    g_autofree char *text = read_text(package, name, MAX_ARGUMENTS_FILE, error);
    if (!text)
        return false;
    g_autoptr(GError) cause = NULL;
    if (g_shell_parse_argv(text, NULL, &setup->arguments, &cause)) {
        warn_of_redirection(package, name, text);
        return true;
    }
    if (g_error_matches(cause, G_SHELL_ERROR, G_SHELL_ERROR_EMPTY_STRING))
        return true;
    return fail(error, ERROR_INVALID,
                "%s cannot be split into arguments, as a quote is not closed or a backslash ends it. Write them as "
                "you would in a shell.",
                name);
}

static bool check_pattern(const Package *package, const char *name, GError **error)
{
    g_autofree char *text = read_text(package, name, MAX_PATTERN_FILE, error);
    if (!text)
        return false;
    g_autoptr(GError) cause = NULL;
    g_autoptr(GRegex) regex = g_regex_new(g_strstrip(text), 0, 0, &cause);
    if (!regex)
        return fail(error, ERROR_INVALID, "%s must be a regular expression, as compare is regex. %s.", name,
                    cause->message);
    return true;
}

static bool check_patterns(const Package *package, const CasePieces *pieces, GStrv expect, GError **error)
{
    if (pieces->of[PIECE_OUTPUT] && !check_pattern(package, pieces->of[PIECE_OUTPUT], error))
        return false;
    for (; expect && *expect; expect++) {
        g_autofree char *name = g_build_filename(pieces->of[PIECE_EXPECT], *expect, NULL);
        if (!check_pattern(package, name, error))
            return false;
    }
    return true;
}

static bool take_case_folder(Package *package, const Case *item, const char *folder, const char *suffix, GStrv *names,
                             GError **error)
{
    if (!folder)
        return true;
    g_autofree char *to = g_strconcat("cases/", item->name, suffix, NULL);
    *names = exercise_take_folder(package, folder, to, error);
    return *names != NULL;
}

static bool check_expect(const char *folder, GStrv names, GError **error)
{
    if (names && !*names)
        return fail(error, ERROR_INVALID, "%s is empty. Put in it the files that the program must write, or remove it.",
                    folder);
    for (; names && *names; names++)
        if (g_str_has_suffix(*names, "/"))
            return fail(error, ERROR_INVALID, "%s/%s is an empty folder, and only files are compared. Remove it.",
                        folder, *names);
    return true;
}

static const char *first_piece(const CasePieces *pieces)
{
    PieceKind kind = 0;
    while (!pieces->of[kind])
        kind++;
    return pieces->of[kind];
}

/* With no NAME.out, a case that expects files is judged by those. Any other gets its output from the solution. */
static bool settle_output(const Package *package, Case *item, const char *stem, const CasePieces *pieces,
                          GError **error)
{
    bool is_regex = package->manifest->exercise->compare == COMPARE_REGEX;
    if (is_regex && !check_patterns(package, pieces, item->setup.expect, error))
        return false;
    if (item->output)
        return true;
    bool can_generate = package->reference && !is_regex;
    if (can_generate)
        return true;
    item->setup.ignores_output = item->setup.expect != NULL;
    if (item->setup.ignores_output)
        return true;
    return fail(error, ERROR_INVALID, "%s has no expected output. Add %s.out beside it%s.", first_piece(pieces), stem,
                is_regex ? "" : ", or a solutions/solution.py (in any language) to make it");
}

/* A student gets each piece of a visible case under the name that the teacher gave it. */
static bool hand_out(Package *package, const CasePieces *pieces, GError **error)
{
    for (PieceKind kind = 0; kind < PIECE_KINDS; kind++) {
        const char *name = pieces->of[kind];
        if (!name)
            continue;
        g_autofree char *to = g_build_filename(EXERCISE_HANDOUT, "visible", base_name(name), NULL);
        if (kind != PIECE_FILES && kind != PIECE_EXPECT) {
            manifest_add_file(package->manifest, to, name);
            continue;
        }
        g_auto(GStrv) names = exercise_take_folder(package, name, to, error);
        if (!names)
            return false;
    }
    return true;
}

Case *exercise_add_case(Package *package, const char *visibility, const char *name, GError **error)
{
    g_autofree char *whole = g_strconcat(visibility, ".", name, NULL);
    /* The manifest has just two groups: see exercise_read_settings. */
    Group *group = package->manifest->groups->pdata[g_str_equal(visibility, "visible") ? 0 : 1];
    return package_add_case(package, group, whole, &(Pair){0}, error);
}

static bool add_case(Package *package, const char *visibility, const char *stem, const CasePieces *pieces,
                     GError **error)
{
    Case *item = exercise_add_case(package, visibility, stem, error);
    if (!item)
        return false;
    item->input = g_strdup(pieces->of[PIECE_INPUT]);
    item->output = g_strdup(pieces->of[PIECE_OUTPUT]);
    CaseSetup *setup = &item->setup;
    if (pieces->of[PIECE_ARGUMENTS] && !read_arguments(package, pieces->of[PIECE_ARGUMENTS], setup, error))
        return false;
    if (!take_case_folder(package, item, pieces->of[PIECE_FILES], ".files", &setup->files, error))
        return false;
    if (!take_case_folder(package, item, pieces->of[PIECE_EXPECT], ".expect", &setup->expect, error))
        return false;
    if (!check_expect(pieces->of[PIECE_EXPECT], setup->expect, error))
        return false;
    if (!settle_output(package, item, stem, pieces, error))
        return false;
    return exercise_visibility(item->name) == VISIBILITY_HIDDEN || hand_out(package, pieces, error);
}

/* So that 2 comes before 10. */
static int compare_stems(const void *a, const void *b, void *unused)
{
    return strverscmp(a, b);
}

/* What a compiler leaves when it is given no name. */
static bool is_compiled_program(const Package *package, const char *name)
{
    if (!g_str_equal(base_name(name), "a.out"))
        return false;
    g_autofree char *start = package_peek(package, name);
    return g_str_has_prefix(start, "\177ELF") || g_str_has_prefix(start, "\xcf\xfa\xed\xfe");
}

bool exercise_read_cases(Package *package, const char *folder, const char *visibility, GError **error)
{
    g_auto(GStrv) names = package_list(package, folder, error);
    if (!names)
        return false;
    g_autoptr(GTree) cases = g_tree_new_full(compare_stems, NULL, g_free, g_free);
    for (GStrv name = names; *name; name++)
        if (!is_compiled_program(package, *name) && !add_piece(cases, *name, error))
            return false;
    for (GTreeNode *node = g_tree_node_first(cases); node; node = g_tree_node_next(node))
        if (!add_case(package, visibility, g_tree_node_key(node), g_tree_node_value(node), error))
            return false;
    return true;
}
