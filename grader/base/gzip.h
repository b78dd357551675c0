/* Compressing bytes as gzip, on libarchive. */
#pragma once

#include <glib.h>

GBytes *gzip_bytes(GBytes *plain, GError **error);
