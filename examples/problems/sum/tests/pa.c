/* An int is too small for the big case. */
#include <stdio.h>

int main(void)
{
    long long a, b;
    if (scanf("%lld %lld", &a, &b) == 2)
        printf("%d\n", (int)(a + b));
}
