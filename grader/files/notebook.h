/* Jupyter notebooks, as Python programs. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The code cells in order, without IPython's own commands; NULL if this is not a notebook. */
GBytes *notebook_code(GBytes *notebook);

/* Whether the first is a notebook, and the second is what Jupyter's or Colab's "Download as .py" makes of it. */
bool notebook_is_exported_as(GBytes *notebook, GBytes *script);
