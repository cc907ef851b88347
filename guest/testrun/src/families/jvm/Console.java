package probate;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.junit.platform.console.ConsoleLauncher;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.TestSource;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;

/** Starts JUnit's console launcher, and is the listener that it then finds as a service. */
public final class Console implements TestExecutionListener {
    private static final Pattern SEARCHED = Pattern.compile(System.getProperty("probate.searched"));
    private static final boolean NAMES_UNIQUE_IDS = Boolean.getBoolean("probate.unique");

    /** Taken by the first listener to hear of a plan: a launcher that a test starts makes another. */
    private static Report unclaimed;
    private static Project project;

    private final Map<String, Long> starts = new HashMap<>();
    private final Map<String, String> keys = new HashMap<>();
    private final Set<String> settled = new HashSet<>();
    private Report report;
    private TestPlan plan;

    public static void main(String[] given) throws IOException {
        project = new Project();
        unclaimed = project.report;
        List<String> arguments = new ArrayList<>(List.of(given));
        // Subcommands came with 1.10.
        String version = Libraries.versionOf(ConsoleLauncher.class.getName());
        if (!Boolean.getBoolean("probate.typed") && version != null && !version.matches("1\\.\\d\\..*")) {
            arguments.add(0, "execute");
        }
        ConsoleLauncher.main(arguments.toArray(new String[0]));
    }

    @Override
    public synchronized void testPlanExecutionStarted(TestPlan started) {
        if (unclaimed != null) {
            report = unclaimed;
            unclaimed = null;
            plan = started;
            Set<String> planned = new HashSet<>();
            for (TestIdentifier root : plan.getRoots()) {
                for (TestIdentifier node : plan.getDescendants(root)) {
                    dynamicTestRegistered(node);
                    node.getSource().ifPresent(source -> planned.add(nameOf(source)));
                }
            }
            project.check(planned, name -> !Project.IS_SELECTED && SEARCHED.matcher(name).matches());
        }
    }

    @Override
    public synchronized void dynamicTestRegistered(TestIdentifier node) {
        if (report != null && node.isTest()) {
            keyOf(node);
        }
    }

    @Override
    public synchronized void executionStarted(TestIdentifier node) {
        starts.put(node.getUniqueId(), System.nanoTime());
    }

    @Override
    public synchronized void executionSkipped(TestIdentifier node, String reason) {
        if (report != null) {
            skip(node, reason == null ? "" : reason);
            Specs.checkFocus(project.tests, idOf(node).split("#")[0], report);
        }
    }

    @Override
    public synchronized void executionFinished(TestIdentifier node, TestExecutionResult result) {
        if (report == null) {
            return;
        }
        String text = Project.trace(result.getThrowable().orElse(null));
        boolean failed = result.getStatus() == TestExecutionResult.Status.FAILED || isAttempt(node) && text.contains("~> will retry");
        if (failed && !node.isTest()) {
            report.emit("error", "id", idOf(node), "text", text);
        } else if (failed) {
            settle("failed", node, text);
        } else if (result.getStatus() == TestExecutionResult.Status.ABORTED || isEmptyRunner(node)) {
            skip(node, result.getThrowable().map(Throwable::getMessage).orElse(""));
        } else if (node.isTest()) {
            settle("passed", node, "");
        }
    }

    @Override
    public synchronized void testPlanExecutionFinished(TestPlan finished) {
        if (report != null) {
            project.end();
        }
    }

    /** A class, or `class#method`. */
    private static String nameOf(TestSource source) {
        if (source instanceof MethodSource) {
            return ((MethodSource) source).getClassName() + "#" + ((MethodSource) source).getMethodName();
        }
        return source instanceof ClassSource ? ((ClassSource) source).getClassName() : "";
    }

    /** The Vintage engine takes a JUnit 4 class that has nothing to run for a test that passed. */
    private boolean isEmptyRunner(TestIdentifier node) {
        return node.isTest() && node.getUniqueId().matches("(.*/)?\\[engine:junit-vintage]/\\[runner:[^/]*");
    }

    private static boolean isKotest(TestIdentifier node) {
        return node.getUniqueId().contains("[engine:kotest]");
    }

    /** Its parent is the test. */
    private boolean isAttempt(TestIdentifier node) {
        String[] origin = node.getSource().map(Console::nameOf).orElse("").split("#", 2);
        return node.isTest() && origin.length == 2 && Libraries.isRetrying(project.tests, origin[0], origin[1]);
    }

    /** What is inside a container gets no event of its own. A parameterized test has nothing inside until it runs. */
    private void skip(TestIdentifier node, String reason) {
        Set<TestIdentifier> children = plan.getChildren(node);
        if ((node.isTest() || children.isEmpty()) && !settled.contains(node.getUniqueId())) {
            settle("skipped", node, Report.text(reason));
        }
        children.forEach(child -> skip(child, reason));
    }

    private void settle(String event, TestIdentifier node, String text) {
        settled.add(node.getUniqueId());
        long now = System.nanoTime();
        report.emit(event, "key", keyOf(node), "text", text, "ms", (now - starts.getOrDefault(node.getUniqueId(), now)) / 1e6);
    }

    private String keyOf(TestIdentifier node) {
        TestIdentifier test = isAttempt(node) ? plan.getParent(node).orElse(node) : node;
        String key = keys.get(test.getUniqueId());
        if (key == null) {
            key = String.valueOf(keys.size());
            keys.put(test.getUniqueId(), key);
            String id = idOf(test);
            String origin = test.getSource().filter(it -> it instanceof MethodSource).map(Console::nameOf).orElse(id.split("#")[0]);
            project.announce(key, id, origin, NAMES_UNIQUE_IDS ? test.getUniqueId() : "");
        }
        return key;
    }

    private String idOf(TestIdentifier node) {
        String name = node.getLegacyReportingName().replaceFirst("^([^(\\[]*)\\(\\)", "$1");
        List<String> titles = new ArrayList<>();
        for (TestIdentifier outer = node; outer != null; outer = plan.getParent(outer).orElse(null)) {
            TestSource source = outer.getSource().orElse(null);
            // A dynamic test may give any source that it likes, and Kotest gives each its spec.
            boolean isClass = isKotest(outer) ? outer.getUniqueId().matches(".*/\\[spec:[^/]*") : outer.isContainer() || isEmptyRunner(outer);
            if (source instanceof ClassSource && isClass) {
                String type = ((ClassSource) source).getClassName();
                project.noteClass(type);
                return outer == node ? type : type + "#" + (isKotest(node) ? String.join(" -- ", titles) : name);
            }
            titles.add(0, outer.getDisplayName());
        }
        return node.getUniqueId();
    }
}
