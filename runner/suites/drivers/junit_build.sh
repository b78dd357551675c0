#!/bin/sh
# Compiles JUnitDriver.java and a suite's sources into $HARNESS/tests.jar. $1 is the JDK's bin folder, and $2 counts
# the helpers, which come before the test files. A test file that does not compile costs only its own tests: the jar
# then lacks its classes, and has the compiler's messages as errors.txt.
set -eu
bin=$1
count=$2
shift 2
classes=$HARNESS/classes
mkdir "$classes" "$HARNESS/none"

compile() {
    "$bin/javac" -J-XX:+UseSerialGC -J-XX:TieredStopAtLevel=1 -J-XX:-UsePerfData -J-Xmx1g -encoding UTF-8 -proc:none \
        -nowarn -Xmaxerrs 5 -sourcepath "$HARNESS/none" -cp "$classes:$LIBRARIES" -d "$classes" "$@"
}

if ! compile "$HARNESS/JUnitDriver.java" "$@" 2> "$HARNESS/errors.txt"; then
    compile "$HARNESS/JUnitDriver.java"
    if [ $(($# - count)) -gt 1 ]; then
        : > "$HARNESS/helpers"
        while [ "$count" -gt 0 ]; do
            printf '"%s"\n' "$1" >> "$HARNESS/helpers"
            count=$((count - 1))
            shift
        done
        for file; do
            compile "@$HARNESS/helpers" "$file" || true
        done 2> "$HARNESS/errors.txt"
    fi
    mv "$HARNESS/errors.txt" "$classes"
fi
"$bin/jar" -J-XX:+UseSerialGC -J-XX:TieredStopAtLevel=1 -J-XX:-UsePerfData cf0 "$HARNESS/tests.jar" -C "$classes" .
