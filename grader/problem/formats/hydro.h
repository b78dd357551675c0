/* What tells Hydro's config.yaml from other judges' files of that name. */
#pragma once

/* The keys at its top. NULL-terminated. */
extern const char *const HYDRO_KEYS[];
