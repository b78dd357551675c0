/* Whom a verified certificate names, and whether it still counts. For any thread. */
#pragma once

#include "grader/base/error.h"
#include "grader/base/settings.h"
#include "grader/core/caller.h"

typedef struct {
    Caller caller;
    GBytes *serial;
    time_t expires;
} Identity;

bool identity_read(Identity *identity, GBytes *der, const Settings *settings, GError **error);
void identity_clear(Identity *identity);

/* A revocation list in a PEM file, which is read again whenever it has changed. `path` may be NULL, or missing. */
typedef struct Revocations Revocations;

Revocations *revocations_open(const char *path, GError **error);
void revocations_free(Revocations *revocations);

/* A connection may outlast its certificate, so this is asked for every request. */
bool identity_check(const Identity *identity, Revocations *revocations, GError **error);
