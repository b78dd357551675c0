/* Being a service: going into the background, saying when it is ready, and running until told to stop. */
#pragma once

#include "grader/base/settings.h"

typedef struct Service Service;

/* `body` is the daemon. With a `log` path it runs in a background process whose messages go there, and this returns
 * as soon as it is ready or has failed, having repeated its warnings. Call it before the process has threads. */
typedef bool (*ServiceBody)(Service *service, void *data, GError **error);
bool service_run(const char *log, const Settings *settings, ServiceBody body, void *data, GError **error);

/* For the body: says that it is ready, then runs the main loop until SIGTERM, SIGINT or service_stop.
 * `reload`, which may be NULL, is called on SIGHUP. */
void service_loop(Service *service, void (*reload)(void *data), void *data);
void service_stop(void *service);

/* Tells systemd, if it listens, that the process is ready or stopping. service_loop does this itself. */
void service_announce(bool ready);
