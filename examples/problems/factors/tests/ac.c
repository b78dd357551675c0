/* Prints the larger factor first, unlike the .out files. */
#include <stdio.h>

int main(void)
{
    long long n, factor = 2;
    if (scanf("%lld", &n) != 1)
        return 1;
    while (n % factor != 0)
        factor++;
    printf("%lld %lld\n", n / factor, factor);
}
