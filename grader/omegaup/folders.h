/* The old grader's folders of sources and results. The bridge reads what the site has there, and adds to them in the
 * same layout, so that the old grader can take over again. All but the paths block. */
#pragma once

#include "grader/omegaup/config.h"
#include "grader/omegaup/file_batch.h"

/* Makes the two folders if need be, and checks that they can be written. */
bool folders_prepare(const SiteConfig *config, GError **error);

/* ERROR_INVALID for a guid that is not 32 lower-case hex digits. */
char *folders_source_path(const SiteConfig *config, const char *guid, GError **error);
char *folders_result_path(const SiteConfig *config, gint64 id, const char *filename);

/* Storing the same bytes again is harmless; other bytes are ERROR_CONFLICT. */
bool folders_add_source(const SiteConfig *config, FileBatch *batch, const char *guid, GBytes *source, GError **error);

/* Replaces a run's files. Without `logs` or `outputs`, those of an earlier result are removed. */
bool folders_add_result(const SiteConfig *config, FileBatch *batch, gint64 id, GBytes *details, GBytes *logs,
                        GBytes *outputs, GError **error);
