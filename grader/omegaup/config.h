/* The old grader's config.json, as far as the bridge needs it. It holds secrets, so no message quotes it. */
#pragma once

#include "grader/omegaup/dsn.h"

typedef struct {
    Dsn database;
    char *gitserver_url;
    char *gitserver_authorization; /* or NULL */
    char *broadcaster_url;         /* NULL sends nothing */
    char *runtime_path, *grade_path;
    char *cert_file, *key_file;
    int frontend_port, runner_port;
    bool update_database, send_broadcast, use_s3;
} SiteConfig;

SiteConfig *site_config_load(const char *path, GError **error);
void site_config_free(SiteConfig *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SiteConfig, site_config_free)
