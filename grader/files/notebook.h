/* Jupyter notebooks, as Python programs. */
#pragma once

#include <glib.h>

/* The code cells in order, without IPython's own commands; NULL if this is not a notebook. */
GBytes *notebook_code(GBytes *notebook);
