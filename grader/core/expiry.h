/* Removing logs.txt and files.zip once they are older than keep_artifacts. */
#pragma once

#include "grader/core/internal.h"

typedef struct ArtifactExpiry ArtifactExpiry;

ArtifactExpiry *expiry_new(void); /* freed with g_free */
void expiry_run(Core *core, gint64 now);
