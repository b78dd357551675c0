/* Any bytes as a drop's name, up to the first NUL, and the rest as its content. */
#include "tests/fuzz/intake.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Core *core = intake_open();
    g_autofree char *name = g_strndup(size ? (const char *)data : "", size);
    size_t skipped = MIN(strlen(name) + 1, size);
    g_autoptr(GBytes) content = g_bytes_new(data + skipped, size - skipped);

    gint64 limit = 0;
    g_autoptr(GError) early = NULL;
    bool named = request_check_name(core, name, false, &limit, &early);
    g_assert_true(named ? !early && limit > 0 : early != NULL);
    if (request_check_alias(name, NULL))
        g_assert_true(*name && !strpbrk(name, "./\n"));

    const Caller caller = {ROLE_SUBMITTER, "ana"};
    g_autoptr(GError) error = NULL;
    g_autoptr(Submission) submission = request_from_drop(core, &caller, name, content, &error);
    intake_check(&caller, submission, error);
    if (submission)
        g_assert_true(g_utf8_validate(name, -1, NULL) && !strpbrk(name, "/\n\r\x1b") &&
                      (gint64)strlen(name) <= intake_settings->max_name && (gint64)(size - skipped) <= limit);
    return 0;
}
