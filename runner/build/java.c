/* Just enough of a Java scanner to find the package, the public class and the main method. */
#include "runner/build/java.h"

#define MAX_NAME 200

typedef struct {
    const char *at, *end;
    GString *word; /* the current token: a name, or one other character */
} Scanner;

/* A named type whose body is open. */
typedef struct {
    size_t outer_length; /* of the binary name without it */
    int depth;           /* of braces, inside it */
} Scope;

typedef struct {
    GString *package, *type; /* `type` is a binary name, such as Outer$Inner */
    GArray *scopes;
    int depth;
    bool is_public, is_static; /* modifiers since the last declaration ended */
    char *public_type, *main_type;
    int main_rank; /* of main_type; 0 for none */
} Outline;

static bool take(Scanner *scanner, const char *text)
{
    size_t length = strlen(text);
    bool found = (size_t)(scanner->end - scanner->at) >= length && memcmp(scanner->at, text, length) == 0;
    if (found)
        scanner->at += length;
    return found;
}

static bool skip_comment_or_literal(Scanner *scanner)
{
    static const struct {
        const char *open, *close;
        bool escapes;
    } SPANS[] = {{"//", "\n"}, {"/*", "*/"}, {"\"\"\"", "\"\"\"", true}, {"\"", "\"", true}, {"'", "'", true}};
    for (size_t i = 0; i < G_N_ELEMENTS(SPANS); i++) {
        if (!take(scanner, SPANS[i].open))
            continue;
        while (scanner->at < scanner->end && !take(scanner, SPANS[i].close)) {
            if (SPANS[i].escapes && *scanner->at == '\\' && scanner->at + 1 < scanner->end)
                scanner->at++;
            scanner->at++;
        }
        return true;
    }
    return false;
}

static bool is_name_byte(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '$' || (guchar)c >= 0x80;
}

static bool next_word(Scanner *scanner)
{
    while (scanner->at < scanner->end) {
        if (g_ascii_isspace(*scanner->at))
            scanner->at++;
        else if (!skip_comment_or_literal(scanner))
            break;
    }
    const char *start = scanner->at;
    if (start < scanner->end && is_name_byte(*scanner->at++))
        while (scanner->at < scanner->end && is_name_byte(*scanner->at))
            scanner->at++;
    g_string_append_len(g_string_truncate(scanner->word, 0), start, scanner->at - start);
    return scanner->at > start;
}

static bool is(const Scanner *scanner, const char *word)
{
    return g_str_equal(scanner->word->str, word);
}

/* Moves on only if the next token is `word`, or any name for NULL. */
static bool accept(Scanner *scanner, const char *word)
{
    const char *before = scanner->at;
    if (next_word(scanner) && (word ? is(scanner, word) : is_name_byte(*scanner->word->str)))
        return true;
    scanner->at = before;
    return false;
}

static void open_type(Outline *outline, const char *name)
{
    Scope scope = {outline->type->len, outline->depth + 1};
    if (outline->depth == 0 && outline->is_public && !outline->public_type && strlen(name) <= MAX_NAME)
        outline->public_type = g_strdup(name);
    g_array_append_val(outline->scopes, scope);
    g_string_append_printf(outline->type, "%s%s", scope.outer_length ? "$" : "", name);
}

static void close_brace(Outline *outline)
{
    const Scope *scope = outline->scopes->len ? &g_array_index(outline->scopes, Scope, outline->scopes->len - 1) : NULL;
    if (scope && scope->depth == outline->depth) {
        g_string_truncate(outline->type, scope->outer_length);
        g_array_set_size(outline->scopes, outline->scopes->len - 1);
    }
    outline->depth--;
}

/* Of several main methods, a public one wins. Among those, the public class's, then Main's, then the first. */
static int main_rank(const Outline *outline)
{
    const char *type = outline->type->str;
    int rank = 1;
    if (g_strcmp0(type, outline->public_type) == 0)
        rank = 3;
    else if (g_str_equal(type, "Main"))
        rank = 2;
    return outline->is_public ? rank + 3 : rank;
}

static void found_main(Outline *outline)
{
    int rank = main_rank(outline);
    if (rank <= outline->main_rank || outline->type->len > MAX_NAME)
        return;
    g_free(outline->main_type);
    outline->main_type = g_strdup(outline->type->str);
    outline->main_rank = rank;
}

/* An annotation's arguments may hold braces that open no body. */
static void skip_arguments(Scanner *scanner)
{
    for (int open = 1; open > 0 && next_word(scanner);)
        open += is(scanner, "(") - is(scanner, ")");
}

/* Reads the parameters, after their "(". They must be one array of strings, however that is spelled. */
static bool takes_strings(Scanner *scanner)
{
    int dimensions = 0, dots = 0;
    bool has_string = false, has_others = false;
    while (next_word(scanner) && !is(scanner, ")")) {
        if (is(scanner, "("))
            skip_arguments(scanner);
        has_string |= is(scanner, "String");
        has_others |= is(scanner, ",") || is(scanner, "<");
        dots = is(scanner, ".") ? dots + 1 : 0;
        if (is(scanner, "[") || dots == (int)strlen("..."))
            dimensions++;
    }
    return has_string && !has_others && dimensions == 1;
}

/* After the word `void`. */
static void read_method(Scanner *scanner, Outline *outline)
{
    bool is_member = outline->depth == (int)outline->scopes->len;
    if (!is_member || !outline->is_static || !accept(scanner, "main") || !accept(scanner, "("))
        return;
    if (takes_strings(scanner))
        found_main(outline);
}

static void read_word(Scanner *scanner, Outline *outline)
{
    static const char *const TYPE_WORDS[] = {"class", "interface", "enum", "record", NULL};
    if (is(scanner, "public")) {
        outline->is_public = true;
    } else if (is(scanner, "static")) {
        outline->is_static = true;
    } else if (is(scanner, "package") && outline->depth == 0) {
        do
            if (accept(scanner, NULL) && outline->package->len <= MAX_NAME)
                g_string_append_printf(outline->package, "%s.", scanner->word->str);
        while (accept(scanner, "."));
    } else if (g_strv_contains(TYPE_WORDS, scanner->word->str)) {
        /* Only a member of the innermost type counts: `record` is a fine name for a local variable. */
        if (outline->depth == (int)outline->scopes->len && accept(scanner, NULL))
            open_type(outline, scanner->word->str);
    } else if (is(scanner, "void")) {
        read_method(scanner, outline);
    } else if (is(scanner, "(")) {
        skip_arguments(scanner);
    } else if (is(scanner, "{") || is(scanner, "}") || is(scanner, ";")) {
        outline->is_public = outline->is_static = false;
        outline->depth += is(scanner, "{");
        if (is(scanner, "}"))
            close_brace(outline);
    }
}

JavaNames java_names(GBytes *source)
{
    g_autoptr(GString) word = g_string_new(NULL);
    g_autoptr(GString) package = g_string_new(NULL);
    g_autoptr(GString) type = g_string_new(NULL);
    g_autoptr(GArray) scopes = g_array_new(FALSE, FALSE, sizeof(Scope));
    size_t size = 0;
    const char *text = g_bytes_get_data(source, &size);
    Outline outline = {.package = package, .type = type, .scopes = scopes};
    for (Scanner scanner = {text, text + size, word}; size > 0 && next_word(&scanner);)
        read_word(&scanner, &outline);
    g_autofree char *public_type = outline.public_type;
    g_autofree char *main_type = outline.main_type;
    return (JavaNames){.file = g_strconcat(public_type ? public_type : "Main", ".java", NULL),
                       .main_class = main_type ? g_strconcat(package->str, main_type, NULL) : NULL,
                       .has_public_type = public_type != NULL};
}

void java_names_clear(JavaNames *names)
{
    g_free(names->file);
    g_free(names->main_class);
}
