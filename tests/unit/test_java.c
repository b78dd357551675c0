/* Finding what a Java source must be called, and what to run. */
#include "grader/base/text.h"
#include "runner/build/java.h"
#include "tests/unit/support.h"

#define MAIN " public static void main(String[] args) {} "

static void test_names_follow_the_declarations(void)
{
    static const struct {
        const char *source, *file, *main_class;
    } ROWS[] = {
        {"class A {" MAIN "}", "Main.java", "A"},
        {"package a . b; import x.Y; public final class Sum<T> {" MAIN "}", "Sum.java", "a.b.Sum"},
        {"/* public class A */ class B { String s = \"\\\" public class C {\"; char c = '}';" MAIN "}", "Main.java",
         "B"},
        {"class B { String s = \"\"\"\n\" }\"\"\";" MAIN "}", "Main.java", "B"},
        {"class Test {" MAIN "} public class Real {" MAIN "}", "Real.java", "Real"},
        {"class Test {" MAIN "} class Main {" MAIN "}", "Main.java", "Main"},
        {"public class Outer { public static class Inner {" MAIN "} }", "Outer.java", "Outer$Inner"},
        {"public class A { class B {} Object o = B.class; static public void main(String... a) {} }", "A.java", "A"},
        {"@SuppressWarnings({\"all\"}) public record R(int x) {" MAIN "}", "R.java", "R"},
        {"public @SuppressWarnings({\"all\"}) class A {" MAIN "}", "A.java", "A"},
        {"public class A { void main(String[] a) {} static void main() {} }", "A.java", NULL},
        {"class N { static void main(int x) {} } class S {" MAIN "}", "Main.java", "S"},
        {"class N { static void main(String[] a) {} } class S {" MAIN "}", "Main.java", "S"},
        {"public class A { public static void main(String a) {} public static void main(String[][] a) {}"
         " public static void main(String[] a, int b) {} } class S {" MAIN "}",
         "A.java", "S"},
        {"class A { public static void main(final @B(c = {1, 2}) java.lang.String a[]) {} }", "Main.java", "A"},
        {"interface I { static void main(String[] a) {} }", "Main.java", "I"},
        {"}} public class /* cut", "Main.java", NULL},
        {"", "Main.java", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(ROWS); i++) {
        g_autoptr(GBytes) source = text_bytes("%s", ROWS[i].source);
        g_auto(JavaNames) names = java_names(source);
        g_test_message("%s", ROWS[i].source);
        g_assert_cmpstr(names.file, ==, ROWS[i].file);
        g_assert_cmpstr(names.main_class, ==, ROWS[i].main_class);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(names_follow_the_declarations);
    return g_test_run();
}
