/* Reading an exercise's expected outputs together. */
#include "runner/prepare/answers.h"

#include "grader/base/text.h"
#include "grader/base/units.h"
#include "runner/prepare/outputs.h"
#include "runner/prepare/prompts.h"
#include "runner/validate/lead_in.h"
#include "runner/validate/texts.h"

/* All are in memory, and each is tried against every other. So long ones are not read, or not looked for. */
#define MAX_ANSWER (256 * KIB)
#define MAX_SOUGHT (4 * KIB)

/* A word such as "3,5" or "$1,000.", which is no list in brackets. */
#define COMMA_NUMBER "(?<!\\S)[^\\s\\d,(\\[{]{0,20}\\d{1,20},\\d{1,20}[^\\s\\d,)\\]}]{0,20}(?!\\S)"

/* As many decimals as Python or Java prints when it is not told to round. */
#define UNROUNDED "\\d{1,20}\\.\\d{12,18}(?!\\d)"

/* A line that asks for input. */
#define ASKING "(?mi)^(please )?(enter|(type|input) (an?|the|your))\\b[^\\n:?]{1,80}[:?]"

/* In a regular expression: a plain whole number at either end; and a price, where nothing can follow a line's end. */
#define OPEN_NUMBER "\\A\\s*\\d{1,20}|[ =:]-?\\d{1,20}\\s*\\z"
#define BARE_DOLLAR "(?<![\\\\[])\\$\\d"

/* The different expected outputs, as GBytes, in the order of their cases. */
static GPtrArray *read_answers(const Package *package, const Stage *stage, GError **error)
{
    g_autoptr(GPtrArray) answers = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    for (guint i = 0; i < package->manifest->cases->len; i++) {
        g_autoptr(GBytes) answer = prepare_read_output(package, stage, package->manifest->cases->pdata[i], error);
        if (!answer)
            return NULL;
        size_t size = g_bytes_get_size(answer);
        if (size == 0 || size > MAX_ANSWER || g_hash_table_contains(seen, answer))
            continue;
        g_hash_table_add(seen, answer);
        g_ptr_array_add(answers, g_steal_pointer(&answer));
    }
    return g_steal_pointer(&answers);
}

static void note_joints(Exercise *exercise, const GPtrArray *answers)
{
    for (guint i = 0; i < answers->len; i++) {
        if (g_bytes_get_size(answers->pdata[i]) > MAX_SOUGHT)
            continue;
        for (guint other = 0; other < answers->len; other++) {
            size_t at = 0;
            if (!texts_find_ending(answers->pdata[i], answers->pdata[other], &at))
                continue;
            g_autofree char *joint = lead_in_joint(answers->pdata[other], at);
            if (joint)
                json_object_set_new(exercise->joints, joint, json_true());
        }
    }
}

/* The first match in any answer, or NULL. */
static char *search(const GPtrArray *answers, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    for (guint i = 0; i < answers->len; i++) {
        size_t size = 0;
        const char *text = g_bytes_get_data(answers->pdata[i], &size);
        g_autoptr(GMatchInfo) found = NULL;
        if (g_regex_match_full(regex, text, (gssize)size, 0, 0, &found, NULL))
            return g_match_info_fetch(found, 0);
    }
    return NULL;
}

/* Quotes the first match, and goes on with `rest`. */
static void warn_of(const Package *package, const GPtrArray *answers, const char *pattern, const char *rest)
{
    g_autofree char *found = search(answers, pattern);
    if (!found)
        return;
    g_autofree char *shown = text_quote(g_strstrip(found));
    package_warn(package, "an expected output has \"%s\"%s", shown, rest);
}

static bool are_all_alike(const Exercise *exercise, const GPtrArray *answers)
{
    for (guint i = 1; i < answers->len; i++) {
        TextDifference difference = {0};
        if (!texts_compare(exercise, answers->pdata[i], answers->pdata[0], &difference, NULL) || difference.differs)
            return false;
    }
    return answers->len > 1;
}

static void check_numbers(const Package *package, const GPtrArray *answers)
{
    /* "3,5" may be one number or two. Where no answer has a decimal point, the tolerance was likely meant for it. */
    g_autofree char *with_point = search(answers, "\\d\\.\\d");
    if (!with_point)
        warn_of(package, answers, COMMA_NUMBER,
                ", which \"compare: numbers\" reads as two whole numbers, so it allows for no rounding. Ask for a full "
                "stop as the decimal mark, or use \"compare: token\".");
    const Exercise *exercise = package->manifest->exercise;
    if (are_all_alike(exercise, answers))
        package_warn(package,
                     "with a tolerance of %g, one output passes every case. Put a smaller \"tolerance:\" in "
                     "exercise.yaml.",
                     exercise->tolerance);
}

static void check_patterns(const Package *package, const GPtrArray *answers)
{
    warn_of(package, answers, OPEN_NUMBER,
            " at one end, which as a regular expression also matches a part of a longer number. Put ^ before the "
            "pattern and $ after it, or \\b beside the number.");
    warn_of(package, answers, BARE_DOLLAR, ", but in a regular expression $ is the end of a line. Write \\$.");
}

/* What the way to compare makes of these answers may not be what the teacher thinks. */
static void check_answers(const Package *package, const GPtrArray *answers)
{
    const Exercise *exercise = package->manifest->exercise;
    if (exercise->compare == COMPARE_REGEX)
        check_patterns(package, answers);
    else if (exercise->compare == COMPARE_NUMBERS)
        check_numbers(package, answers);
    else if (exercise->compare != COMPARE_EXACT)
        warn_of(package, answers, UNROUNDED,
                ", whose last digits a right program may not share. Use \"compare: numbers\", or ask for fewer. If "
                "every digit counts, use \"compare: exact\".");
    if (!exercise->keeps_prompts)
        warn_of(package, answers, ASKING,
                ", but Python's input() prints no prompt here. If every program must print it, put \"prompts: keep\" "
                "in exercise.yaml. If not, leave it out, and use \"compare: ends-with\".");
}

bool answers_settle(Package *package, const Languages *languages, const Stage *stage, GError **error)
{
    Exercise *exercise = package->manifest->exercise;
    if (exercise->compare == COMPARE_ENDS_WITH && !prompts_remove(package, languages, stage, error))
        return false;
    g_autoptr(GPtrArray) answers = read_answers(package, stage, error);
    if (!answers)
        return false;
    check_answers(package, answers);
    if (exercise->compare != COMPARE_ENDS_WITH)
        return true;
    note_joints(exercise, answers);
    return package_stage_settings(package, stage, error);
}
