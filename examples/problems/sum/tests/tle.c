/* Counts up to the sum, and so takes for ever when the sum is negative. */
#include <stdio.h>

int main(void)
{
    long long a, b;
    if (scanf("%lld %lld", &a, &b) != 2)
        return 1;
    volatile long long count = a + b > 1000 ? a + b - 1000 : 0;
    while (count != a + b)
        count++;
    printf("%lld\n", count);
}
