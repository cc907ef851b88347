package probate;

import java.lang.reflect.Method;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.junit.internal.JUnitSystem;
import org.junit.internal.RealSystem;
import org.junit.runner.Description;
import org.junit.runner.JUnitCore;
import org.junit.runner.Result;
import org.junit.runner.notification.Failure;
import org.junit.runner.notification.RunListener;

/** Starts JUnit 4's own runner as its `main` would, and listens to it. JUnit makes one call here at a time. */
public final class Core extends RunListener {
    private static final class Attempt {
        final long start = System.nanoTime();
        String event = "passed";
        String text = "";
    }

    private final Project project;
    private final Report report;
    /** Those that the command names, unless it has a filter. */
    private final List<String> wholeClasses;
    /** The keys of the announced tests that have no result yet. Two tests may have one description. */
    private final Map<Description, Deque<String>> waiting = new HashMap<>();
    private final Map<Description, Deque<Attempt>> running = new HashMap<>();
    /** The key of each test that has failed, and may be tried again. */
    private final Map<Description, String> failed = new HashMap<>();
    /** By name, each class that describes no test and has run none, as one of `Parameterized` with no row. */
    private final Map<String, Description> empty = new TreeMap<>();
    private int count;

    private Core(Project project, List<String> arguments) {
        wholeClasses = arguments.stream().anyMatch(it -> it.startsWith("--filter")) ? List.of() : arguments;
        this.project = project;
        report = project.report;
    }

    public static void main(String[] arguments) throws Exception {
        Core listener = new Core(new Project(), List.of(arguments));
        JUnitCore core = new JUnitCore();
        core.addListener(listener);
        Method run = JUnitCore.class.getDeclaredMethod("runMain", JUnitSystem.class, String[].class);
        run.setAccessible(true);
        Result result = (Result) run.invoke(core, new RealSystem(), arguments);
        listener.project.end();
        System.exit(result.wasSuccessful() ? 0 : 1);
    }

    @Override
    public void testRunStarted(Description whole) {
        Set<String> planned = new HashSet<>();
        announceAll(whole, planned);
        project.check(planned, name -> false);
        project.checkWhole(wholeClasses, planned);
    }

    private void announceAll(Description node, Set<String> planned) {
        planned.add(node.getClassName());
        if (node.isTest() && node.getMethodName() != null) {
            planned.add(originOf(node));
            waiting.computeIfAbsent(node, it -> new ArrayDeque<>()).add(announce(node));
        }
        for (Description child : node.getChildren()) {
            if (child.isTest() && child.getMethodName() == null && child.getTestClass() != null) {
                empty.put(child.getClassName(), child);
            }
            announceAll(child, planned);
        }
    }

    @Override
    public void testRunFinished(Result result) {
        empty.values().forEach(node -> report.emit("skipped", "key", announce(node), "text", "it has nothing to run"));
    }

    private static String idOf(Description node) {
        return node.getClassName() + (node.getMethodName() == null ? "" : "#" + node.getMethodName());
    }

    private static String originOf(Description node) {
        return idOf(node).split("\\[", 2)[0];
    }

    private String announce(Description node) {
        String key = String.valueOf(count++);
        project.announce(key, idOf(node), originOf(node), "");
        return key;
    }

    /** A runner may run a test again, or one that it never described. */
    private String take(Description node) {
        empty.remove(node.getClassName());
        String key = waiting.getOrDefault(node, new ArrayDeque<>()).poll();
        return key != null ? key : failed.containsKey(node) ? failed.get(node) : announce(node);
    }

    private Attempt attemptAt(Description node) {
        return running.containsKey(node) ? running.get(node).peek() : null;
    }

    @Override
    public void testStarted(Description node) {
        running.computeIfAbsent(node, it -> new ArrayDeque<>()).add(new Attempt());
    }

    @Override
    public void testFailure(Failure failure) {
        Attempt attempt = attemptAt(failure.getDescription());
        if (attempt == null) {
            report.emit("error", "id", idOf(failure.getDescription()), "text", Project.trace(failure.getException()));
        } else if (!attempt.event.equals("failed")) {
            attempt.event = "failed";
            attempt.text = Project.trace(failure.getException());
        }
    }

    @Override
    public void testAssumptionFailure(Failure failure) {
        Attempt attempt = attemptAt(failure.getDescription());
        if (attempt == null) {
            testIgnored(failure.getDescription());
        } else if (attempt.event.equals("passed")) {
            attempt.event = "skipped";
            attempt.text = Report.text(failure.getMessage());
        }
    }

    /** What is inside a class that is ignored, or that gives up, gets no event of its own. */
    @Override
    public void testIgnored(Description node) {
        if (node.isTest()) {
            report.emit("skipped", "key", take(node));
        }
        node.getChildren().stream().filter(it -> it.isSuite() || !waiting.getOrDefault(it, new ArrayDeque<>()).isEmpty())
                .forEach(this::testIgnored);
    }

    @Override
    public void testFinished(Description node) {
        Attempt attempt = attemptAt(node) == null ? null : running.get(node).poll();
        if (attempt != null) {
            String key = take(node);
            report.emit(attempt.event, "key", key, "text", attempt.text, "ms", (System.nanoTime() - attempt.start) / 1e6);
            if (attempt.event.equals("failed")) {
                failed.put(node, key);
            }
        }
    }
}
