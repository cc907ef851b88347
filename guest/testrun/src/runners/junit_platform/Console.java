package probate;

import java.io.File;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.URL;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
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
    /** Taken by the first listener to hear of a plan: a launcher that a test starts makes another. */
    private static Report unclaimed;
    private static Project project;

    private final Map<String, Long> starts = new HashMap<>();
    private final Map<String, String> keys = new HashMap<>();
    private final Set<String> settled = new HashSet<>();
    private final Set<String> classes = new HashSet<>();
    private Report report;
    private TestPlan plan;

    public static void main(String[] given) throws IOException {
        Report report = unclaimed = new Report();
        // Debian's jar does not state it.
        String version = ConsoleLauncher.class.getPackage().getImplementationVersion();
        if (version != null) {
            report.emit("version", "id", version);
        }
        for (Path entry : paths("java.class.path")) {
            report.configurationIn(entry);
            if (entry.toString().endsWith(".jar")) {
                report.emit("source", "path", entry);
            }
        }
        // Only pinned source was compiled, so any other may hold tests that did not run.
        List<Path> sources = new ArrayList<>();
        for (Path folder : paths("probate.sources")) {
            Report.files(folder).stream().filter(file -> file.toString().endsWith(".java")).forEach(sources::add);
        }
        sources.forEach(report::loaded);
        project = new Project(report, paths("probate.scanned"), sources);
        project.checkCopies(paths("java.class.path"));
        List<String> arguments = new ArrayList<>(List.of(given));
        // Subcommands came with 1.10.
        if (version != null && !version.matches("1\\.\\d\\..*")) {
            arguments.add(0, "execute");
        }
        ConsoleLauncher.main(arguments.toArray(new String[0]));
    }

    private static List<Path> paths(String property) {
        List<Path> paths = new ArrayList<>();
        for (String entry : System.getProperty(property).split(File.pathSeparator)) {
            if (!entry.isEmpty()) {
                paths.add(Path.of(entry));
            }
        }
        return paths;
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
            project.check(planned);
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
        }
    }

    @Override
    public synchronized void executionFinished(TestIdentifier node, TestExecutionResult result) {
        if (report == null) {
            return;
        }
        String text = result.getThrowable().map(Console::trace).orElse("");
        boolean failed = result.getStatus() == TestExecutionResult.Status.FAILED;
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
            try {
                Sightings.report(Report.FOLDER.resolve("tmp"), report);
            } catch (IOException error) {
                throw new UncheckedIOException(error);
            }
            report.end();
        }
    }

    private static String trace(Throwable failure) {
        StringWriter text = new StringWriter();
        failure.printStackTrace(new PrintWriter(text));
        return Report.text(text.toString().replaceAll("\tat (org\\.junit|java\\.base)\\b.*\n", ""));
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
        String key = keys.get(node.getUniqueId());
        if (key == null) {
            key = String.valueOf(keys.size());
            keys.put(node.getUniqueId(), key);
            project.announce(key, idOf(node), node.getSource().map(Console::nameOf).orElse(""));
        }
        return key;
    }

    private String idOf(TestIdentifier node) {
        for (TestIdentifier outer = node; outer != null; outer = plan.getParent(outer).orElse(null)) {
            TestSource source = outer.getSource().orElse(null);
            // A dynamic test may give any source that it likes.
            if (source instanceof ClassSource && (outer.isContainer() || isEmptyRunner(outer))) {
                String name = ((ClassSource) source).getClassName();
                noteClass(name);
                return outer == node ? name : name + "#" + node.getLegacyReportingName().replaceFirst("^([^(\\[]*)\\(\\)", "$1");
            }
        }
        return node.getUniqueId();
    }

    private void noteClass(String name) {
        URL place = classes.add(name) ? ClassLoader.getSystemResource(name.replace('.', '/') + ".class") : null;
        if (place != null && place.getProtocol().equals("file")) {
            report.loaded(Path.of(URI.create(place.toString())));
        }
    }
}
