/* The package formats that gradefs reads, and those that it only knows by sight. A new one is a row in formats.c. */
#pragma once

#include "grader/problem/package.h"

/* The format of the folder at the package's root, or NULL. */
const PackageFormat *format_detect(const Package *package);
