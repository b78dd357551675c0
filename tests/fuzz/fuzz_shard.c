/* Any bytes as a shard's line and as a part. What is accepted prints as JSON that reads back the same. */
#include <stdint.h>

#include "runner/batch/event.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool check_round_trip(const char *text, size_t size, void *data, GError **error)
{
    g_autoptr(json_t) object = exact_parse(text, size, "It", NULL);
    if (!object)
        return true;
    g_autoptr(GString) printed = g_string_new(NULL);
    exact_print(printed, object);
    g_autoptr(json_t) again = exact_parse(printed->str, printed->len, "It", NULL);
    g_assert_true(json_equal(object, again));

    g_auto(ShardEvent) event;
    event_init(&event);
    if (!event_parse(&event, object, NULL))
        return true;
    g_auto(Fraction) points;
    mpq_init(points);
    exact_set(again, "amount", event.points);
    g_assert_true(exact_get(again, "amount", points) && mpq_equal(points, event.points));
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *text = size ? (const char *)data : "";
    check_round_trip(text, size, NULL, NULL);
    json_decref(exact_parse_outline(text, size, "It", check_round_trip, NULL, NULL));
    return 0;
}
