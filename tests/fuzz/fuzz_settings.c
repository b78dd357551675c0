/* Any bytes as a package's settings.json, and as its YAML. What is accepted must be written as a settings.json that a
 * runner reads, and that is written the same way again. */
#include <stdint.h>

#include "grader/base/yaml.h"
#include "grader/problem/manifest.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static GBytes *rewrite(GBytes *text, Origin origin)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Manifest) manifest = manifest_parse(text, origin, &error);
    g_assert_true((manifest == NULL) == (error != NULL));
    if (!manifest)
        return NULL;
    manifest_complete(manifest, SCORING_OMEGAUP);
    return manifest_text(manifest);
}

static void check_round_trip(GBytes *text, Origin origin)
{
    g_autoptr(GBytes) first = rewrite(text, origin);
    if (!first)
        return;
    g_autoptr(GBytes) second = rewrite(first, ORIGIN_VERSION);
    g_assert_nonnull(second);
    g_assert_true(g_bytes_equal(first, second));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GBytes) text = g_bytes_new_static(data, size);
    check_round_trip(text, ORIGIN_PACKAGE);
    check_round_trip(text, ORIGIN_VERSION);
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) mapping = yaml_parse_mapping(text, "problem.yaml", &error);
    g_assert_true(json_is_object(mapping) == (error == NULL));
    return 0;
}
