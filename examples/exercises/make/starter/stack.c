#include "stack.h"

/* Write the three functions of stack.h here. */
