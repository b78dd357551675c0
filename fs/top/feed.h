/* Samples of a grader's status, its contests' leaders and the end of its ledger, from a mount or a URL.
 * One thread at a time may use it. */
#pragma once

#include "grader/base/json.h"
#include "grader/base/settings.h"

typedef struct Feed Feed;

typedef struct {
    json_t *status; /* its `contests` are cut down to those worth showing, and each has gained `leaders`, a text */
    json_t *lines;  /* the ledger's, since the last sample */
    bool afresh;    /* they do not follow on from it */
    bool partial;   /* and are not the whole ledger */
} Sample;

/* `where` is a mount point or, if `remote`, a URL to use with the setting `certs`. */
Feed *feed_open(const char *where, bool remote, const Settings *settings, GError **error);
void feed_free(Feed *feed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Feed, feed_free)

const char *feed_place(const Feed *feed);

Sample *feed_sample(Feed *feed, GError **error);
void sample_free(Sample *sample);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sample, sample_free)
