/* A file that many browsers are sent: hashed and compressed once. */
#pragma once

#include "grader/http/server.h"

typedef struct {
    GBytes *plain;
    GBytes *gzip; /* NULL if that would gain little */
    char tag[17]; /* differs between two contents */
} PackedFile;

/* Below this size packing is only hashing, and suits the core's thread. */
#define PACKED_SMALL 1024

/* Any thread. */
PackedFile *packed_new(GBytes *plain, bool compress);
PackedFile *packed_copy(const PackedFile *packed); /* it shares the bytes */
void packed_free(PackedFile *packed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PackedFile, packed_free)

/* Ends the request with the form that its client takes. */
void packed_send(const PackedFile *packed, HttpRequest *request, const char *type);
