/* The table of dialects, and blanking comments and strings. */
#include "runner/build/dialect.h"

#include "grader/files/naming.h"

static const TextSpan C_SPANS[] = {{"//", "\n"},       {"/*", "*/"},     {"#if 0", "#e"},
                                   {"\"", "\"", true}, {"'", "'", true}, {NULL}};
static const TextSpan BRACE_SPANS[] = {
    {"//", "\n"},     {"/*", "*/"}, {"\"\"\"", "\"\"\"", true}, {"`", "`", true}, {"\"", "\"", true},
    {"'", "'", true}, {NULL}};
static const TextSpan HASH_SPANS[] = {{"#", "\n"},        {"\"\"\"", "\"\"\"", true}, {"'''", "'''", true},
                                      {"\"", "\"", true}, {"'", "'", true},           {NULL}};
static const TextSpan LUA_SPANS[] = {{"--[[", "]]"}, {"--", "\n"}, {"\"", "\"", true}, {"'", "'", true}, {NULL}};
static const TextSpan PASCAL_SPANS[] = {{"//", "\n"}, {"{", "}"}, {"(*", "*)"}, {"'", "'", true}, {NULL}};
static const TextSpan NO_SPANS[] = {{NULL}};

/* A definition, also with old-style parameters; not a call or a declaration. */
#define C_MAIN "(?<![\\w.:>])main\\s*+\\([^()]{0,200}+\\)\\s*+[{\\w-]"
#define C_IMPORTS "^[ \\t]*+#[ \\t]*+include[ \\t]*+\"(.*)\""

/* A script does something if a line that is not indented branches, loops, makes a call or reads the input. */
#define SETS_UP "(?:require|import|from|def|class|function|module|exports|sys\\.path|if TYPE_CHECKING)\\b"
#define STEERS "(?:if|for|while|try|with|loop|await|puts|print|main)\\b"
#define CALLS "\\(|[\\w.$:]++ ?\\(|\\w++\\.[\\w.]++(?! *+=)"
#define READS "\\w.{0,200}\\b(?:input|stdin|gets|readFileSync|io\\.read)\\b"
#define ACTION "^(?!" SETS_UP ")(?:" STEERS "|" CALLS "|" READS ")"

static const Dialect DIALECTS[] = {
    {"c", C_SPANS, C_MAIN, C_IMPORTS, .has_one_main = true},
    {"cpp", C_SPANS, C_MAIN, C_IMPORTS, .has_one_main = true},
    {"java", BRACE_SPANS, "\\bvoid\\s++main\\s*+\\(", "([\\w$\\x80-\\xff]++)"},
    {"go", BRACE_SPANS, "^func\\s++main\\s*+\\(", .has_one_main = true},
    {"rs", C_SPANS, "^(?:pub )?(?:async )?fn\\s++main\\s*+\\(", "\\bmod\\s++(\\w++)\\s*+;"},
    {"pas", PASCAL_SPANS, "(?i)\\A\\s*+(?!unit\\b|library\\b)\\S", .has_one_main = true},
    {"kt", BRACE_SPANS, "\\bfun\\s++main\\s*+\\("},
    {"scala", BRACE_SPANS, "\\bdef\\s++main\\b|\\bextends\\s++App\\b|@main\\b"},
    {"cs", BRACE_SPANS, "\\b(?:void|int|Task)\\s++Main\\s*+\\("},
    {"d", BRACE_SPANS, "\\b(?:void|int)\\s++main\\s*+\\("},
    {"hs", NO_SPANS, "^main\\b"},
    {"py", HASH_SPANS, ACTION, "^[ \\t]*+(?:from|import)[ \\t](.*)", .is_script = true},
    {"js", BRACE_SPANS, ACTION, "\\b(?:require|from|import)[ (]*+['\"](\\.[^'\"\\n]*+)", .is_script = true},
    {"rb", HASH_SPANS, ACTION, "\\b(?:require|require_relative|load)[ (]*+['\"]([^'\"\\n]*+)", .is_script = true},
    {"lua", LUA_SPANS, ACTION, "\\b(?:require|dofile)[ (]*+['\"]([^'\"\\n]*+)", .is_script = true},
};

const Dialect *dialect_of(const Language *language)
{
    static const Dialect UNKNOWN = {"", NO_SPANS, "\\S", .is_script = true};
    for (size_t i = 0; i < G_N_ELEMENTS(DIALECTS); i++)
        if (g_str_equal(DIALECTS[i].suffix, language->suffix))
            return &DIALECTS[i];
    return &UNKNOWN;
}

bool dialect_is_c(const Dialect *dialect)
{
    return g_str_equal(dialect->suffix, "c") || g_str_equal(dialect->suffix, "cpp");
}

bool dialect_takes(const Language *language, const char *name)
{
    g_autofree char *extension = naming_extension(name);
    if (g_str_equal(language->suffix, "cpp"))
        return naming_is_c_source(name);
    if (g_str_equal(language->suffix, "py") && g_str_equal(extension, "ipynb"))
        return true;
    return g_ascii_strcasecmp(extension, language->suffix) == 0 || g_str_equal(extension, language->id) ||
           g_strv_contains((const char *const *)language->extensions, extension);
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* A string in single or double quotes ends with its line, so that a stray quote does little harm. */
static char *span_end(const TextSpan *span, char *at)
{
    bool ends_with_line = span->is_string && !span->open[1] && *span->open != '`';
    for (at += strlen(span->open); *at; at++) {
        if (starts_with(at, span->close))
            return at + strlen(span->close);
        if (*at == '\n' && ends_with_line)
            break;
        if (*at == '\\' && span->is_string && at[1])
            at++;
    }
    return at;
}

char *dialect_blank(const Dialect *dialect, const char *text, bool strings_too)
{
    char *copy = g_strdup(text);
    for (char *at = copy; *at;) {
        const TextSpan *span = dialect->spans;
        while (span->open && (*at != *span->open || !starts_with(at, span->open)))
            span++;
        if (!span->open) {
            at++;
            continue;
        }
        bool blanks = strings_too || !span->is_string;
        for (char *end = span_end(span, at); at < end; at++)
            if (blanks && *at != '\n')
                *at = ' ';
    }
    return copy;
}
