/* /run/new/: a run is accepted once its source is on disk and MySQL has its row marked new. From there on the loader
 * finds it, whatever crashes. A few threads do this. */
#pragma once

#include "grader/omegaup/loader.h"

typedef struct Intake Intake;

/* All for the core's thread. Free it only after the last `done`. */
Intake *intake_new(Site *site, Loader *loader);
void intake_free(Intake *intake);

void intake_submit(Intake *intake, gint64 id, GBytes *source, CoreDone done, void *done_data);
