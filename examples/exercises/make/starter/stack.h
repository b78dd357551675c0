#pragma once

#include <stdbool.h>

void stack_push(int value);
int stack_pop(void);
bool stack_is_empty(void);
