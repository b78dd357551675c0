/* Divides two integers, which drops the fraction. */
#include <stdio.h>

int main(void)
{
    int n, sum = 0;
    if (scanf("%d", &n) != 1)
        return 1;
    for (int value; scanf("%d", &value) == 1;)
        sum += value;
    printf("%d\n", sum / n);
}
