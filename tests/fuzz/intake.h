/* What the targets for names and requests share: a core with nothing in it, and what any submission must satisfy. */
#pragma once

#include <stdint.h>
#include <stdlib.h>

#include "grader/base/file.h"
#include "grader/core/request.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static Settings *intake_settings;
static Core *intake_core;

static void intake_close(void)
{
    core_close(intake_core);
    g_assert_true(file_remove_tree(intake_settings->state, NULL));
    settings_free(intake_settings);
}

/* The limits are small enough for the fuzzer to reach them. */
static Core *intake_open(void)
{
    if (intake_core)
        return intake_core;
    static const char *const EXTENSIONS[][2] = {
        {"c", "c11-gcc"}, {"c11-gcc", "c11-gcc"}, {"py", "py3"}, {"py3", "py3"}, {"cat", "cat"},
    };
    g_autoptr(GHashTable) extensions = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < G_N_ELEMENTS(EXTENSIONS); i++)
        g_hash_table_insert(extensions, (char *)EXTENSIONS[i][0], (char *)EXTENSIONS[i][1]);
    g_autofree char *state = g_dir_make_tmp("gradefs-fuzz-XXXXXX", NULL);
    intake_settings = settings_new();
    g_assert_true(settings_set(intake_settings, "state", state, NULL));
    intake_settings->max_source = 64;
    intake_settings->max_output_source = 128;
    intake_settings->max_request = 2048;
    intake_core = core_open(intake_settings, extensions, &SYSTEM_CLOCK, NULL);
    g_assert_true(intake_core && atexit(intake_close) == 0);
    return intake_core;
}

/* Either a refusal that is the sender's fault and says something, or a submission within its sender's rights. */
static void intake_check(const Caller *caller, const Submission *submission, const GError *error)
{
    g_assert_true(!submission != !error);
    if (error) {
        g_assert_true(*error->message && error_http_status(error) / 100 == 4);
        return;
    }
    g_assert_true(!submission->problem != !submission->input);
    if (submission->files) {
        g_assert_true(fileset_count(submission->files) > 0);
        g_assert_true(fileset_size(submission->files) <= intake_settings->max_project);
    } else {
        g_assert_true(g_strv_contains((const char *const[]){"c11-gcc", "py3", "cat", NULL}, submission->language));
        gint64 size = (gint64)g_bytes_get_size(submission->source);
        bool output_only = g_str_equal(submission->language, "cat");
        g_assert_true(size > 0 &&
                      size <= (output_only ? intake_settings->max_output_source : intake_settings->max_source));
    }
    g_assert_true(mpq_sgn(submission->max_score) >= 0);
    if (caller->role == ROLE_SUBMITTER)
        g_assert_true(!submission->user && !submission->low_priority && submission->score_mode == SCORE_MODE_PARTIAL &&
                      mpq_cmp_ui(submission->max_score, 1, 1) == 0);
}
