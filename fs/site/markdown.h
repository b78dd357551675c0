/* A statement's Markdown as HTML that is safe to put in a page: raw HTML and links that run are dropped.
 *
 * $TeX$ becomes <span class="math">TeX</span>, and $$TeX$$ has the classes "math display". */
#pragma once

#include <glib.h>

/* Relative links and pictures start from `address`, the percent-encoded path of the statement's own URL. Any thread. */
GBytes *markdown_html(GBytes *markdown, const char *address);
