package probate;

import static probate.Build.REPORT;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.gradle.api.tasks.testing.TestDescriptor;
import org.gradle.api.tasks.testing.TestListener;
import org.gradle.api.tasks.testing.TestResult;

/** Reports the tests of one task, and tells which of them are attempts at one test. */
final class Results implements TestListener {
    private static final AtomicInteger KEYS = new AtomicInteger();

    private static final class Entry {
        final String key = String.valueOf(KEYS.getAndIncrement());
        String worker;
        boolean hasFailed;
        /** TestNG and JUnit Pioneer report a failed attempt as a skip, so only the next result shows what these were. */
        int heldSkips;
    }

    private final TestTask task;
    private final Set<String> reported;
    private final Map<TestDescriptor, Entry> running = new IdentityHashMap<>();
    /** By name, the tests that failed, and those whose skips are held. */
    private final Map<String, Queue<Entry>> failed = new HashMap<>();
    private final Map<String, Entry> held = new HashMap<>();
    private final Set<String> noted = new HashSet<>();
    private int count;
    private int failures;

    Results(TestTask task, Set<String> reported) {
        this.task = task;
        this.reported = reported;
    }

    synchronized boolean isEmpty() {
        return count == 0;
    }

    /** Whether a test failed, and passed at no later attempt. */
    synchronized boolean hasFailure() {
        return failures > 0;
    }

    private static String classOf(TestDescriptor node) {
        return node.getClassName() != null ? node.getClassName() : node.getParent() == null ? node.getName() : classOf(node.getParent());
    }

    private static String methodOf(TestDescriptor node) {
        return node.getName().split("[(\\[]", 2)[0];
    }

    private static String idOf(TestDescriptor node) {
        return classOf(node) + "#" + node.getName().replaceFirst("^([^(\\[]*)\\(\\)", "$1");
    }

    private static String workerOf(TestDescriptor node) {
        return node.getParent() == null || node.getParent().getParent() == null ? node.getName() : workerOf(node.getParent());
    }

    private ClassFile typeOf(TestDescriptor node) {
        return task.tests == null ? null : task.tests.classes.get(classOf(node));
    }

    private TestClasses.Test testOf(TestDescriptor node) {
        return typeOf(node) == null ? null : task.tests.testsOf(typeOf(node)).get(methodOf(node));
    }

    /** What the attempts at a test share. They may differ in a number. */
    private String nameOf(TestDescriptor node) {
        return classOf(node) + "#" + (task.isTestNg ? node.getName().replaceFirst("\\[\\d+]\\(", "(") : node.getName().replaceFirst("\\[\\d+]$", ""));
    }

    @Override
    public synchronized void beforeTest(TestDescriptor node) {
        String id = idOf(node);
        Queue<Entry> earlier = failed.getOrDefault(id, new ArrayDeque<>());
        Entry entry = held.get(nameOf(node));
        // Gradle's plugin for retries starts new workers. In one worker, two tests may have the same name.
        if (entry == null && !earlier.isEmpty() && !earlier.peek().worker.equals(workerOf(node))) {
            entry = earlier.poll();
        } else if (entry == null) {
            entry = new Entry();
            announce(entry.key, id, node);
        }
        entry.worker = workerOf(node);
        running.put(node, entry);
    }

    private void announce(String key, String id, TestDescriptor node) {
        count++;
        ClassFile type = typeOf(node);
        TestClasses.Test test = testOf(node);
        Path file = type == null ? null : task.tests.sourceOf(test == null ? type : test.owner);
        if (file != null && noted.add(file.toString())) {
            Module.loaded(file.toFile());
        }
        // As Gradle's XML report has it.
        String other = classOf(node) + "#" + node.getDisplayName();
        REPORT.emit("test", "key", key, "id", id, "native", Build.IS_TYPED || other.equals(id) ? "" : other,
                "path", file == null ? "" : file, "line", test == null ? 0 : task.tests.lineOf(test.owner, test.method));
    }

    @Override
    public synchronized void afterTest(TestDescriptor node, TestResult result) {
        if (!running.containsKey(node)) {
            beforeTest(node);
        }
        Entry entry = running.remove(node);
        noteResult(node);
        boolean isSkipped = result.getResultType() == TestResult.ResultType.SKIPPED;
        if (isSkipped && (task.isTestNg || task.tests != null && Libraries.isRetrying(task.tests, classOf(node), methodOf(node)))) {
            entry.heldSkips++;
            held.put(nameOf(node), entry);
            return;
        }
        for (held.remove(nameOf(node), entry); entry.heldSkips > 0; entry.heldSkips--) {
            REPORT.emit("failed", "key", entry.key);
        }
        boolean hasFailed = result.getResultType() == TestResult.ResultType.FAILURE;
        failures += (hasFailed ? 1 : 0) - (entry.hasFailed ? 1 : 0);
        entry.hasFailed = hasFailed;
        if (hasFailed) {
            failed.computeIfAbsent(idOf(node), it -> new ArrayDeque<>()).add(entry);
        } else if (isSkipped && task.tests != null) {
            Specs.checkFocus(task.tests, classOf(node), REPORT);
        }
        REPORT.emit(hasFailed ? "failed" : isSkipped ? "skipped" : "passed", "key", entry.key,
                "text", hasFailed ? trace(result) : "", "ms", result.getEndTime() - result.getStartTime());
    }

    private void noteResult(TestDescriptor node) {
        reported.add(classOf(node));
        reported.add(classOf(node) + "#" + methodOf(node));
    }

    /** What nothing followed was a skip after all. */
    synchronized void flush() {
        held.values().forEach(entry -> REPORT.emit("skipped", "key", entry.key));
        held.clear();
    }

    private static String trace(TestResult result) {
        StringWriter text = new StringWriter();
        result.getExceptions().forEach(failure -> failure.printStackTrace(new PrintWriter(text)));
        return Report.text(text.toString().replaceAll("\tat (\\S*/)?(org\\.(junit|testng|gradle)|worker\\.org|java|jdk)\\..*\n", ""));
    }

    @Override
    public void beforeSuite(TestDescriptor node) {}

    @Override
    public synchronized void afterSuite(TestDescriptor node, TestResult result) {
        if (node.getClassName() != null && result.getTestCount() > 0) {
            noteResult(node);
        }
        // A worker's own failure is that of its task.
        if (node.getClassName() != null && !result.getExceptions().isEmpty()) {
            failures++;
            REPORT.emit("error", "id", classOf(node), "text", trace(result));
        }
    }
}
