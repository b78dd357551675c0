/* Reading an exercise's expected outputs together. */
#include "runner/prepare/answers.h"

#include "grader/base/text.h"
#include "grader/base/units.h"
#include "runner/prepare/outputs.h"
#include "runner/prepare/prompts.h"
#include "runner/validate/lead_in.h"
#include "runner/validate/texts.h"

/* Every answer is tried against every other, so long ones are not looked for. */
#define MAX_SOUGHT (4 * KIB)

/* A word such as "3,5" or "$1,000.", which is no list in brackets. */
#define COMMA_NUMBER "(?<!\\S)[^\\s\\d,(\\[{]{0,20}\\d{1,20},\\d{1,20}[^\\s\\d,)\\]}]{0,20}(?!\\S)"

/* The different expected outputs, as GBytes, in the order of their cases. */
static GPtrArray *read_answers(const Package *package, const Stage *stage, GError **error)
{
    g_autoptr(GPtrArray) answers = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    for (guint i = 0; i < package->manifest->cases->len; i++) {
        g_autoptr(GBytes) answer = prepare_read_output(package, stage, package->manifest->cases->pdata[i], error);
        if (!answer)
            return NULL;
        if (g_bytes_get_size(answer) == 0 || g_hash_table_contains(seen, answer))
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

/* "3,5" may be one number or two. Where no answer has a decimal point, the tolerance was likely meant for it. */
static void warn_of_decimal_comma(const Package *package, const GPtrArray *answers)
{
    g_autofree char *with_point = search(answers, "\\d\\.\\d");
    g_autofree char *with_comma = with_point ? NULL : search(answers, COMMA_NUMBER);
    if (!with_comma)
        return;
    g_autofree char *shown = text_quote(with_comma);
    package_warn(package,
                 "an expected output has \"%s\", which \"compare: numbers\" reads as two whole numbers, so it allows "
                 "for no rounding. Ask for a full stop as the decimal mark, or use \"compare: token\".",
                 shown);
}

bool answers_settle(Package *package, const Languages *languages, const Stage *stage, GError **error)
{
    Exercise *exercise = package->manifest->exercise;
    if (exercise->compare != COMPARE_NUMBERS && exercise->compare != COMPARE_ENDS_WITH)
        return true;
    if (exercise->compare == COMPARE_ENDS_WITH && !prompts_remove(package, languages, stage, error))
        return false;
    g_autoptr(GPtrArray) answers = read_answers(package, stage, error);
    if (!answers)
        return false;
    if (exercise->compare == COMPARE_NUMBERS) {
        warn_of_decimal_comma(package, answers);
        return true;
    }
    note_joints(exercise, answers);
    return package_stage_settings(package, stage, error);
}
