/* Gives scanf a pointer that points nowhere. */
#include <stdio.h>

int main(void)
{
    long long a, *volatile b = NULL;
    if (scanf("%lld %lld", &a, b) == 2)
        printf("%lld\n", a + *b);
}
