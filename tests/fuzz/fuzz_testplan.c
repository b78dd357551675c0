/* Any bytes as a testplan: either every case gets a weight that is not negative, or there is a message. */
#include <stdint.h>

#include "grader/problem/formats/testplan.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Manifest) manifest = manifest_new();
    mpq_set_si(manifest_add_case(manifest, NULL, "a")->weight, -1, 1);
    mpq_set_si(manifest_add_case(manifest, NULL, "b.1")->weight, -1, 1);
    manifest_group_by_name(manifest);
    g_autoptr(GBytes) text = g_bytes_new_static(data, size);
    g_autoptr(GError) error = NULL;
    if (!testplan_apply(text, manifest, &error)) {
        g_assert_true(g_utf8_validate(error->message, -1, NULL));
        return 0;
    }
    for (guint i = 0; i < manifest->cases->len; i++)
        g_assert_cmpint(mpq_sgn(((Case *)manifest->cases->pdata[i])->weight), >=, 0);
    return 0;
}
