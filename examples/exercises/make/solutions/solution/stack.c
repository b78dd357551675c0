#include "stack.h"

static int values[1000];
static int count;

void stack_push(int value)
{
    values[count++] = value;
}

int stack_pop(void)
{
    return values[--count];
}

bool stack_is_empty(void)
{
    return count == 0;
}
