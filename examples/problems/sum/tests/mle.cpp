// Fills a table of 80 MiB before it looks at the input.
#include <cstdio>

static volatile long long table[10 << 20];

int main()
{
    for (volatile long long &entry : table)
        entry = 1;
    long long a, b;
    if (std::scanf("%lld %lld", &a, &b) == 2)
        std::printf("%lld\n", a + b);
}
