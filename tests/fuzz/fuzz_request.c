/* Any bytes as a request in JSON: dropped by a frontend and by a submitter, and as the members of a query string. */
#include "tests/fuzz/intake.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Core *core = intake_open();
    g_autoptr(GBytes) text = g_bytes_new(data, size);
    g_autoptr(GBytes) source = g_bytes_new_static("print(1)", strlen("print(1)"));
    g_autoptr(json_t) members = json_parse_bytes(text, "The request", NULL);
    const Caller callers[] = {{ROLE_FRONTEND, "site"}, {ROLE_SUBMITTER, "ana"}};
    for (const Caller *caller = callers; caller < callers + G_N_ELEMENTS(callers); caller++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(Submission) dropped = request_from_drop(core, caller, "request.json", text, &error);
        intake_check(caller, dropped, error);
        if (!members)
            continue;
        g_clear_error(&error);
        g_autoptr(Submission) asked = request_from_json(core, caller, members, source, &error);
        intake_check(caller, asked, error);
        g_assert_true(asked || !dropped);
    }
    return 0;
}
