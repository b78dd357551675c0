/* Reading a C++ source's first includes, and keeping count of what they have cost. */
#include "runner/build/includes.h"

#include "runner/build/command.h"

/* With what each adds to <iostream>, in tens of kilobytes of GCC 12's preprocessed text. The commonest come first. */
static const struct {
    const char *name;
    int weight;
} HEADERS[] = {
    {"bits/stdc++.h", 395}, {"iostream", 89},      {"vector", 11},        {"algorithm", 32},
    {"cmath", 30},          {"map", 16},           {"set", 10},           {"queue", 20},
    {"iomanip", 15},        {"unordered_map", 23}, {"unordered_set", 23}, {"functional", 53},
    {"random", 64},         {"regex", 87},         {"memory", 34},        {"chrono", 18},
    {"stack", 10},          {"deque", 10},         {"numeric", 8},        {"fstream", 6},
};
#define EVERY_HEADER ((IncludeSet)1)

enum {
    MOST_IN_A_SET = 8,
    LEAST_WEIGHT = 40,
    BUILD_COST = 2, /* as a multiple of what the set saves each time */
    USES_REMEMBERED = 64,
};

/* A header of C++, or one of C's that C++ has too. Any other, such as <curses.h>, may change those that follow it. */
#define STANDARD_HEADER "[a-z_]++|(?:assert|ctype|float|limits|math|stdbool|stdint|stdio|stdlib|string|time)\\.h"
#define SPACE "(?:\\s++|//[^\\r\\n]*+|/\\*.*?\\*/)*+"
#define NEXT_INCLUDE "\\G" SPACE "#[ \\t]*include[ \\t]*(?|[<\"](bits/stdc\\+\\+\\.h)[>\"]|<(" STANDARD_HEADER ")>)"

/* A line that is joined to the next can lengthen or end a comment. */
#define JOINED_LINE "(?:\\\\|\\?\\?/)[ \\t]*[\\r\\n]"

static IncludeSet set_of(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(HEADERS); i++)
        if (g_str_equal(name, HEADERS[i].name))
            return 1U << i;
    return 0;
}

static void cut_at_joined_line(char *text)
{
    g_autoptr(GRegex) joined = g_regex_new(JOINED_LINE, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int start = 0;
    if (g_regex_match(joined, text, 0, &match) && g_match_info_fetch_pos(match, 0, &start, NULL))
        text[start] = '\0';
}

IncludeSet includes_at_start(GBytes *source)
{
    g_autofree char *text = bytes_text(source);
    cut_at_joined_line(text);
    g_autoptr(GRegex) next = g_regex_new(NEXT_INCLUDE, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    IncludeSet set = 0;
    for (g_regex_match(next, text, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        set |= set_of(name);
    }
    if (set & EVERY_HEADER)
        return EVERY_HEADER;
    while (__builtin_popcount(set) > MOST_IN_A_SET)
        set &= ~(1U << g_bit_nth_msf(set, -1));
    return set;
}

char *includes_text(IncludeSet set)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(HEADERS); i++)
        if (set & (1U << i))
            g_string_append_printf(text, "#include <%s>\n", HEADERS[i].name);
    return g_string_free(text, FALSE);
}

static int weight_of(IncludeSet set)
{
    int weight = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(HEADERS); i++)
        if (set & (1U << i))
            weight += HEADERS[i].weight;
    return weight;
}

static int by_falling_weight(const void *a, const void *b)
{
    return weight_of(*(const IncludeSet *)b) - weight_of(*(const IncludeSet *)a);
}

GArray *includes_choices(IncludeSet set)
{
    GArray *choices = g_array_new(FALSE, FALSE, sizeof(IncludeSet));
    for (IncludeSet subset = set; subset; subset = (subset - 1) & set)
        if (weight_of(subset) >= LEAST_WEIGHT)
            g_array_append_val(choices, subset);
    g_array_sort(choices, by_falling_weight);
    return choices;
}

typedef struct {
    const char *compiler; /* interned */
    IncludeSet wanted;
    int served; /* a weight */
} IncludeUse;

static GMutex lock;
static IncludeUse uses[USES_REMEMBERED];
static size_t use_count;

/* What the set would have saved that source. */
static int saving(const IncludeUse *use, const char *compiler, IncludeSet set)
{
    if (g_strcmp0(use->compiler, compiler) != 0 || (use->wanted & set) != set)
        return 0;
    return MAX(weight_of(set) - use->served, 0);
}

IncludeSet includes_note_use(const char *compiler, IncludeSet wanted, IncludeSet served, bool in_bulk)
{
    if (wanted == served)
        return 0;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    uses[use_count++ % USES_REMEMBERED] = (IncludeUse){g_intern_string(compiler), wanted, weight_of(served)};
    g_autoptr(GArray) choices = includes_choices(wanted);
    IncludeSet best = 0;
    int best_profit = 0;
    for (guint i = 0; i < choices->len; i++) {
        IncludeSet set = g_array_index(choices, IncludeSet, i);
        int saved = 0;
        for (const IncludeUse *use = uses; use < uses + USES_REMEMBERED; use++)
            saved += saving(use, compiler, set);
        int profit = saved * (in_bulk ? 2 : 1) - BUILD_COST * weight_of(set);
        /* Of two that are as good, the one with the commoner headers will serve more sources. */
        bool is_better = profit > best_profit || (profit == best_profit && (!best || set < best));
        if (is_better && weight_of(set) > weight_of(served)) {
            best = set;
            best_profit = profit;
        }
    }
    return best;
}

void includes_note_build(const char *compiler, IncludeSet built)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    for (IncludeUse *use = uses; use < uses + USES_REMEMBERED; use++)
        use->served += saving(use, compiler, built);
}
