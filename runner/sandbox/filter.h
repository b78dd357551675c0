/* The system-call filter that every program inherits from the zygote. */
#pragma once

#include <glib.h>

#include "runner/sandbox/protocol.h"

/* Fills in the setup's filter and key. They are made once for the process. Any thread. */
bool filter_fill(Setup *setup, GError **error);

/* A call's name. It is "unknown" for -1, as when the kernel itself ended a program for a 32-bit call. */
void filter_name_call(int number, char *name, size_t size);
