#include <stdio.h>

#include "stack.h"

int main(void)
{
    int value;
    while (scanf("%d", &value) == 1)
        stack_push(value);
    while (!stack_is_empty())
        printf("%d\n", stack_pop());
    return 0;
}
