/* Stands before the system's header, to give threads a larger stack than glibc's 2 MiB.
 * It declares only reserved names, so that it takes none from the program. */
#include_next <pthread.h>
#ifndef __GRADEFS_THREADS
#define __GRADEFS_THREADS
extern char *__gradefs_getenv(const char *) __asm__("getenv");
extern long __gradefs_strtol(const char *, char **, int) __asm__("strtol");
extern int __gradefs_set_default(const pthread_attr_t *) __asm__("pthread_setattr_default_np");

__attribute__((__constructor__(101))) static void __gradefs_size_stacks(void)
{
    const char *__kib = __gradefs_getenv("THREAD_STACK_KIB");
    pthread_attr_t __wanted;
    if (!__kib || pthread_attr_init(&__wanted) != 0)
        return;
    if (pthread_attr_setstacksize(&__wanted, __gradefs_strtol(__kib, 0, 10) * 1024) == 0)
        __gradefs_set_default(&__wanted);
}
#endif
