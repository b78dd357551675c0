/* The transport of `gradefs runner --url`: claims over mutual TLS.
 *
 * A slot keeps one connection, and the grader ties the slot's claim to it. So a runner that dies, or whose link is
 * cut, has its run requeued as soon as the connection is known to be gone. */
#pragma once

#include "runner/worker/worker.h"

/* For WorkerOptions. `urls` has commas between them, and a slot goes on with whichever grader answers.
 * The certificates are in settings->certs. Only an admin's certificate may choose its `name`. */
Transport *url_transport_connect(const char *urls, const char *name, const Settings *settings,
                                 const char *const *languages, GError **error);
