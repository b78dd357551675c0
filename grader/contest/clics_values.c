/* Ids and times as ICPC writes them. */
#include "grader/contest/clics_values.h"

#include <string.h>

#include "grader/base/digest.h"
#include "grader/base/units.h"

#define ID_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.-"
#define LONGEST_ID 36

json_t *clics_id(const char *id)
{
    size_t length = strlen(id);
    bool allowed = length > 0 && length <= LONGEST_ID && strspn(id, ID_CHARACTERS) == length;
    if (allowed && *id != '-' && *id != '.' && id[length - 1] != '.')
        return json_string(id);
    g_autofree char *start = g_strcanon(g_strndup(id, 20), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
    Digest digest = digest_sha256(id, length);
    return json_sprintf("%s_%.12s", start, digest.hex);
}

json_t *clics_number_id(gint64 id)
{
    return json_sprintf("%" G_GINT64_FORMAT, id);
}

json_t *clics_time(gint64 time)
{
    g_autofree char *text = time == CONTEST_NEVER ? NULL : timestamp_text(time);
    return text ? json_string(text) : json_null();
}

json_t *clics_length(gint64 length)
{
    g_autofree char *text = contest_length_text(length);
    return json_string(text);
}

json_t *clics_contest_time(const ContestClock *clock, gint64 time)
{
    /* Rounded as the two times are, so that a reader who subtracts them gets the same. */
    return clics_length(clock->start == CONTEST_NEVER ? 0 : (time / 1000 - clock->start / 1000) * 1000);
}
