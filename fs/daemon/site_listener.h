/* --site: a server of its own, for people. It has the tree, the site and the Contest API, and no route of --listen. */
#pragma once

#include "fs/tree/tree.h"
#include "grader/core/core.h"

typedef struct SiteListener SiteListener;

SiteListener *site_listener_open(Core *core, Tree *tree, GError **error);
void site_listener_close(SiteListener *listener);
