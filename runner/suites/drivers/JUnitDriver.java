// Runs the JUnit 4 and 5 tests of $HARNESS/tests.jar, and writes each event to $REPORT as ../events.c specifies.
// $HARNESS/wanted lists the ids to run, one a line; if it is empty, all are. $TEST_CPU is one test's limit in seconds.
package gradefs;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.platform.engine.DiscoverySelector;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.UniqueId;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

public final class JUnitDriver implements TestExecutionListener {
    private static final int MOST_TEXT = 2000;
    private static final int MOST_FRAMES = 12;
    private static final int MOST_CAUSES = 3;
    private static final double TICKS_A_SECOND = 100;

    private final FileOutputStream report = new FileOutputStream(System.getenv("REPORT"), true);
    private String running; // the test that the watchdog watches, or null
    private double started;

    private JUnitDriver() throws IOException {}

    /** Keys and texts in turn. The CPU time of a running test is added. */
    private synchronized void emit(String... members) {
        StringBuilder line = new StringBuilder("{\"cpu\":").append(running == null ? 0 : cpuSeconds() - started);
        for (int i = 0; i < members.length; i++) {
            line.append(i % 2 == 0 ? ",\"" : ":\"");
            for (char c : shorten(members[i]).toCharArray()) {
                if (c < ' ' || c == '"' || c == '\\')
                    line.append("\\u").append(Integer.toHexString(0x10000 + c).substring(1));
                else
                    line.append(c);
            }
            line.append('"');
        }
        try {
            report.write(line.append("}\n").toString().getBytes(StandardCharsets.UTF_8));
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    private static String shorten(String text) {
        return text == null ? "" : text.substring(0, Math.min(text.length(), MOST_TEXT));
    }

    /** Of all threads: utime and stime, as proc(5) gives them. */
    private static double cpuSeconds() {
        try {
            String stat = Files.readString(Path.of("/proc/self/stat"));
            String[] fields = stat.substring(stat.lastIndexOf(')') + 2).split(" ");
            return (Long.parseLong(fields[11]) + Long.parseLong(fields[12])) / TICKS_A_SECOND;
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    private synchronized void watch(double limit) {
        try {
            while (running == null || cpuSeconds() - started <= limit)
                wait(50);
        } catch (InterruptedException | OutOfMemoryError error) {
            return; // the sandbox's own limit still holds
        }
        emit("test", running, "status", "time");
        Runtime.getRuntime().halt(0);
    }

    /** The frames of the tests and of the submission, without those of libraries. */
    private static String traceOf(Throwable error) {
        StringBuilder text = new StringBuilder();
        for (int depth = 0; error != null && depth < MOST_CAUSES; depth++, error = error.getCause()) {
            String title = error instanceof AssertionError ? error.getClass().getName() : error.toString();
            text.append(depth > 0 ? "Caused by: " : "").append(title).append('\n');
            int frames = 0;
            for (StackTraceElement frame : error.getStackTrace()) {
                String name = frame.getClassName();
                boolean isLibrary = frame.getModuleName() != null || name.startsWith("org.junit.")
                    || name.startsWith("org.hamcrest.") || name.startsWith("junit.") || name.startsWith("gradefs.");
                if (!isLibrary && frames++ < MOST_FRAMES)
                    text.append("    at ").append(frame).append('\n');
            }
        }
        return text.toString();
    }

    /** Such as "StackTest.pop[2]". A display name could hold a hidden test's data, or differ between runs. */
    private static String nameOf(TestIdentifier test) {
        StringBuilder name = new StringBuilder();
        List<UniqueId.Segment> segments = UniqueId.parse(test.getUniqueId()).getSegments();
        for (UniqueId.Segment segment : segments.subList(1, segments.size())) {
            String value = segment.getValue();
            if (value.startsWith("#"))
                name.append('[').append(value.substring(1)).append(']');
            else if (name.length() == 0)
                name.append(value.substring(value.lastIndexOf('.') + 1));
            else if (!value.startsWith("["))
                name.append('.').append(value.replaceFirst("\\([^(]*\\)$", ""));
        }
        return name.toString();
    }

    private synchronized void end(TestIdentifier test, String status, String message, String trace) {
        // A container's id is the start of its tests' ids, and no other's, as it ends with a bracket.
        emit(test.isTest() ? "test" : "group", test.getUniqueId(), "name", nameOf(test), "status", status, "message",
            message, "trace", trace);
        running = null;
    }

    @Override
    public synchronized void executionStarted(TestIdentifier test) {
        emit(test.isTest() ? "test" : "group", test.getUniqueId());
        running = test.isTest() ? test.getUniqueId() : null;
        started = cpuSeconds();
    }

    @Override
    public void executionSkipped(TestIdentifier test, String reason) {
        end(test, "skipped", reason, "");
    }

    @Override
    public void executionFinished(TestIdentifier test, TestExecutionResult result) {
        Throwable error = result.getThrowable().orElse(null);
        if (result.getStatus() == TestExecutionResult.Status.SUCCESSFUL)
            end(test, "passed", "", "");
        else if (result.getStatus() == TestExecutionResult.Status.ABORTED)
            end(test, "skipped", error == null ? "" : error.getMessage(), "");
        else if (error instanceof AssertionError)
            end(test, "failed", error.getMessage() == null ? "An assertion failed." : error.getMessage(), traceOf(error));
        else if (error instanceof OutOfMemoryError)
            end(test, "memory", "", "");
        else
            end(test, "error", "", traceOf(error));
    }

    private List<DiscoverySelector> select(ZipFile jar, List<String> wanted) throws IOException {
        ZipEntry errors = jar.getEntry("errors.txt");
        String messages = errors == null ? "" : new String(jar.getInputStream(errors).readAllBytes(), "UTF-8");
        String why = "The test does not compile with this program. Check the names and types that it uses.";
        List<DiscoverySelector> selectors = new ArrayList<>();
        for (String id : wanted) {
            String type = UniqueId.parse(id).getSegments().get(1).getValue();
            if (jar.getEntry(type.replace('.', '/').concat(".class")) == null)
                emit("test", id, "status", "error", "message", why, "trace", messages);
            else
                selectors.add(DiscoverySelectors.selectUniqueId(id));
        }
        if (!wanted.isEmpty())
            return selectors;
        if (errors != null)
            emit("group", "", "status", "error", "message", why, "trace", messages);
        List<String> names = new ArrayList<>();
        for (ZipEntry entry : Collections.list(jar.entries()))
            names.add(entry.getName());
        Collections.sort(names);
        for (String name : names)
            if (name.endsWith(".class") && !name.contains("$") && !name.startsWith("gradefs/"))
                selectors.add(DiscoverySelectors.selectClass(name.replaceFirst("\\.class$", "").replace('/', '.')));
        return selectors;
    }

    public static void main(String[] arguments) throws IOException {
        Path folder = Path.of(System.getenv("HARNESS"));
        JUnitDriver driver = new JUnitDriver();
        var launcher = LauncherFactory.create();
        var request = LauncherDiscoveryRequestBuilder.request().enableImplicitConfigurationParameters(false);
        driver.emit("group", "");
        try (ZipFile jar = new ZipFile(folder.resolve("tests.jar").toFile())) {
            request.selectors(driver.select(jar, Files.readAllLines(folder.resolve("wanted"))));
        }
        Thread watchdog = new Thread(() -> driver.watch(Double.parseDouble(System.getenv("TEST_CPU"))));
        watchdog.setDaemon(true);
        watchdog.start();
        launcher.execute(request.build(), driver);
        Runtime.getRuntime().halt(0); // threads that the submission left are not waited for
    }
}
