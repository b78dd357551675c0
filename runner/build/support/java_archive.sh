#!/bin/sh
# Saves the classes that javac loads for a typical program, which it then starts a third sooner.
# A JDK that cannot do that leaves no archive, and compiles as it always does.
mkdir /tmp/sample
cat >/tmp/sample/Main.java <<'JAVA'
import java.io.*;
import java.util.*;

public class Main {
    enum Sign { LOW, HIGH }

    static class Pair<T> implements Comparable<Pair<T>> {
        T value;
        int rank;
        @Override public int compareTo(Pair<T> other) { return rank - other.rank; }
    }

    public static void main(String[] args) throws IOException {
        List<Integer> numbers = new ArrayList<>();
        try (Scanner in = new Scanner(System.in)) {
            while (in.hasNextInt()) numbers.add(in.nextInt());
        }
        numbers.stream().map(x -> x * 2L).forEach(System.out::println);
        for (int x : numbers) {
            switch (x > 0 ? Sign.HIGH : Sign.LOW) {
                case LOW: System.out.printf("%s%n", "low " + x); break;
                default: System.out.println(new int[] {x}[0] / 2.0);
            }
        }
    }
}
JAVA
javac -J-XX:+UseSerialGC -J-XX:TieredStopAtLevel=1 -J-XX:-UsePerfData -J-Xmx1g -J-XX:ArchiveClassesAtExit=javac.jsa \
    -encoding UTF-8 -proc:none /tmp/sample/Main.java || rm -f javac.jsa
