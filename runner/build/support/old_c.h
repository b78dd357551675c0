/* Read before every C source. Older compilers only warned of these, and textbooks still teach them. */
#if defined __clang__ || __GNUC__ >= 14
#pragma GCC diagnostic warning "-Wimplicit-function-declaration"
#pragma GCC diagnostic warning "-Wimplicit-int"
#pragma GCC diagnostic warning "-Wint-conversion"
#pragma GCC diagnostic warning "-Wincompatible-pointer-types"
#endif
#if __clang_major__ >= 19 || __GNUC__ >= 14
#pragma GCC diagnostic warning "-Wreturn-mismatch"
#elif defined __clang__
#pragma GCC diagnostic warning "-Wreturn-type"
#endif
#if __GNUC__ >= 14
#pragma GCC diagnostic warning "-Wdeclaration-missing-parameter-type"
#endif
