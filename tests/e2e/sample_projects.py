"""Made-up projects as students hand them in. Each prints the sum of two numbers, as examples/problems/sum asks."""
import io
import json
import tarfile

C_MAIN = '#include <stdio.h>\n#include "add.h"\n' \
         'int main(void) { long long a, b; scanf("%lld %lld", &a, &b); printf("%lld\\n", add(a, b)); }\n'
C_ADD = '#include "add.h"\nlong long add(long long a, long long b) { return a + b; }\n'
C_HEADER = "long long add(long long a, long long b);\n"

PY_MAIN = "from helper import add\nprint(add(*map(int, input().split())))\n"
PY_HELPER = "def add(a, b):\n    return a + b\n"

JAVA_MAIN = """package school.app;
import school.util.Adder;
public class App {
    public static void main(String[] args) {
        java.util.Scanner in = new java.util.Scanner(System.in);
        System.out.println(Adder.add(in.nextLong(), in.nextLong()));
    }
}
"""
JAVA_ADDER = """package school.util;
public class Adder {
    public static long add(long a, long b) { return a + b; }
    public static void main(String[] args) { System.out.println("trying it out"); }
}
"""


def notebook(*cells):
    """A notebook of one Markdown cell and these code cells."""
    code = [{"cell_type": "code", "source": cell.splitlines(True), "outputs": []} for cell in cells]
    return json.dumps({"nbformat": 4, "cells": [{"cell_type": "markdown", "source": "print('text')"}, *code]})


# Only its Makefile defines the operator, so nothing else can build it.
C_WITH_MAKEFILE = {
    "hw1/Makefile": "obj/%.o: src/%.c\n\t$(CC) -Iinclude -DPLUS=+ -c $< -o $@\n".join(
        ["calc: obj/main.o obj/add.o\n\t$(CC) -o $@ $^\n", "clean:\n\trm -f calc obj/*.o\n"]),
    "hw1/src/main.c": C_MAIN,
    "hw1/src/add.c": C_ADD.replace("a + b", "a PLUS b"),
    "hw1/include/add.h": C_HEADER,
    "hw1/obj/add.o": b"\x7fELF stale",
    "hw1/calc": b"\x7fELF stale",
}

JAVA_FROM_AN_IDE = {
    "Sum/.classpath": "<classpath/>",
    "Sum/.idea/misc.xml": "<project/>",
    "Sum/pom.xml": "<project/>",
    "Sum/bin/school/app/App.class": b"\xca\xfe\xba\xbe stale",
    "Sum/doc/index.html": "<html></html>",
    "Sum/doc/script.js": "show();",
    "Sum/src/main/java/module-info.java": "module sum { requires org.junit.jupiter.api; }\n",
    "Sum/src/main/java/school/app/App.java": JAVA_MAIN,
    "Sum/src/main/java/school/util/Adder.java": JAVA_ADDER,
    "Sum/src/test/java/school/util/AdderTest.java":
        "package school.util;\nimport org.junit.jupiter.api.Test;\nclass AdderTest { @Test void adds() {} }\n",
}

PYTHON_WITH_A_HELPER = {"sum.py": PY_MAIN, "helper.py": PY_HELPER, "report.pdf": b"%PDF-1.7\0",
                        "test_helper.py": "import helper\nassert helper.add(1, 2) == 3\nprint('ok')\n"}

NOTEBOOK = {"Sum.ipynb": notebook("%matplotlib inline\n!pip install nothing\nlen?", "%%bash\necho no",
                                  "%%time\na, b = map(int, input().split())\nzero = (4\n% 2)",
                                  "if a is not None:\n    %pwd\n%time print(a + b + zero)")}

# What every way in must take, by name: the files, and their language.
PROJECTS = {"make": (C_WITH_MAKEFILE, "c11-gcc"), "java": (JAVA_FROM_AN_IDE, "java"),
            "python": (PYTHON_WITH_A_HELPER, "py3"), "notebook": (NOTEBOOK, "py3")}


def tarred(members):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, content in members.items():
            data = content if isinstance(content, bytes) else content.encode()
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return packed.getvalue()
