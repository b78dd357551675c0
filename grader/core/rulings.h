/* The jury's rulings on single runs: overriding a result, and ignoring a run. in_force.h says what they do to a result.
 * The door decides who may rule. */
#pragma once

#include "grader/core/caller.h"
#include "grader/core/core.h"
#include "grader/store/rulings.h"

Ruling *core_ruling(Core *core, gint64 run_id, RulingKind kind); /* NULL if there is none */

/* `typed` is a line for ruling_parse, and replaces the run's ruling of that kind. NULL undoes it. */
void core_rule(Core *core, const Caller *caller, gint64 run_id, RulingKind kind, GBytes *typed, CoreDone done,
               void *data);
