/* The table of types. */
#include "fs/web/media.h"

#include "fs/tree/tree.h"

#define PDF_TYPE "application/pdf"
#define CSV_TYPE "text/csv; charset=utf-8"

/* The first match wins. */
const char *media_type(const char *path)
{
    static const struct {
        const char *pattern, *type;
    } TYPES[] = {
        {"verdicts/*", TEXT_TYPE},
        {"wait/*", TEXT_TYPE},
        {"queue/rejected/*", TEXT_TYPE},
        {"results/*", JSON_TYPE},
        {"status", JSON_TYPE},
        {"*.json", JSON_TYPE},
        {"*.zip", "application/zip"},
        {"scores.csv", CSV_TYPE},
        {"marks.csv", CSV_TYPE},
        {"*scoreboard.csv", CSV_TYPE},
        {"*event-feed.ndjson", "application/x-ndjson"},
        {"problems/*.pdf", PDF_TYPE},
        {"problems/*.png", "image/png"},
        {"problems/*.jpg", "image/jpeg"},
        {"problems/*.jpeg", "image/jpeg"},
        {"problems/*.gif", "image/gif"},
        {"problems/*.webp", "image/webp"},
        {"problems/*.svg", "image/svg+xml"},
        {"metrics", "text/plain; version=0.0.4; charset=utf-8"},
    };
    g_autofree char *plain = g_ascii_strdown(tree_within_contest(path), -1);
    for (size_t i = 0; i < G_N_ELEMENTS(TYPES); i++)
        if (g_pattern_match_simple(TYPES[i].pattern, plain))
            return TYPES[i].type;
    return TEXT_TYPE;
}

const char *media_policy(const char *path)
{
    /* A browser's viewer of PDF does not start in a sandbox. */
    if (g_str_equal(media_type(path), PDF_TYPE))
        return "default-src 'none'; frame-ancestors 'self'";
    return "default-src 'none'; sandbox";
}
