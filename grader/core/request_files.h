/* Giving a Submission its set of files, with their zip as its source. Any thread, but an archive may take long. */
#pragma once

#include "grader/core/request.h"

bool submission_take_archive(Submission *submission, GBytes *archive, const Settings *settings, GError **error);

/* A request's "files": an object from names to texts. */
bool submission_take_texts(Submission *submission, const json_t *texts, const Settings *settings, GError **error);

/* One file that only a runner of projects can read, such as a notebook. */
bool submission_take_file(Submission *submission, const char *name, GBytes *content, const Settings *settings,
                          GError **error);
