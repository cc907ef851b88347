package probate;

import static probate.Build.REPORT;

import java.io.File;
import java.io.IOException;
import java.nio.file.Paths;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.apache.maven.execution.ExecutionEvent;
import org.apache.maven.execution.MavenExecutionRequest;
import org.apache.maven.execution.MojoExecutionEvent;
import org.apache.maven.execution.MojoExecutionListener;
import org.apache.maven.plugin.MojoExecution;
import org.apache.maven.plugin.MojoExecutionException;
import org.apache.maven.plugin.MojoFailureException;
import org.apache.maven.project.MavenProject;

/** Watches the goals that run tests or judge them: Surefire's, Failsafe's and JaCoCo's. Modules may be built in parallel. */
public final class Surefire implements MojoExecutionListener {
    private static final String UNIT = "maven-surefire-plugin:test";
    private static final String INTEGRATION = "maven-failsafe-plugin:integration-test";
    private static final String VERIFY = "maven-failsafe-plugin:verify";
    private static final String COVERAGE = "jacoco-maven-plugin:check";
    private static final Pattern TEST_SOURCE = Pattern.compile("(Test.*|.*Tests?|.*TestCase)\\.\\w+");

    private static final Map<MavenProject, Execution> RUNNING = new ConcurrentHashMap<>();
    private static final Set<MavenProject> TESTED = ConcurrentHashMap.newKeySet();
    /** For a module in which Surefire was told to skip: whether it had test classes to run. */
    private static final Map<MavenProject, Boolean> SKIPPED = new ConcurrentHashMap<>();
    /** By module and goal, the project's own choice of tests. Empty once an execution has run without one. */
    private static final Map<MavenProject, Map<Boolean, String>> FOCUS = new ConcurrentHashMap<>();
    private static final Set<Throwable> REPORTED = ConcurrentHashMap.newKeySet();

    private static String goal(MojoExecution execution) {
        return execution.getArtifactId() + ":" + execution.getGoal();
    }

    @Override
    public void beforeMojoExecution(MojoExecutionEvent event) throws MojoExecutionException {
        String goal = goal(event.getExecution());
        Mojo mojo = new Mojo(event.getMojo());
        try {
            // With this setting, a fork that died is ignored too. The other modules still run, as they would have.
            if ((goal.equals(UNIT) || goal.equals(VERIFY)) && mojo.is("isTestFailureIgnore")) {
                mojo.set("testFailureIgnore", false);
                event.getSession().getRequest().setReactorFailureBehavior(MavenExecutionRequest.REACTOR_FAIL_AT_END);
            }
            if (goal.equals(UNIT) || goal.equals(INTEGRATION)) {
                prepare(event, mojo, goal.equals(UNIT));
            }
        } catch (ReflectiveOperationException | IOException | RuntimeException error) {
            String detail = "Probate's extension cannot observe " + goal + " " + event.getExecution().getVersion();
            REPORT.problem("REPORT_MISSING", detail, error.toString());
            MojoExecutionException failure = new MojoExecutionException(detail, error);
            REPORTED.add(failure);
            throw failure;
        }
    }

    private static void prepare(MojoExecutionEvent event, Mojo mojo, boolean isUnit) throws ReflectiveOperationException, IOException {
        MavenProject module = event.getProject();
        Scan scan = new Scan(mojo, isUnit);
        boolean isSkipped = mojo.is("isSkipExecution");
        if (isUnit) {
            REPORT.emit("version", "id", event.getExecution().getMojoDescriptor().getPluginDescriptor().getVersion());
            if (Build.IS_TYPED && !isSkipped) {
                Freshness.check(module, scan.found);
            }
        }
        if (isSkipped) {
            Build.sources(module, module.getTestCompileSourceRoots()).forEach(file -> REPORT.emit("excused", "path", file));
            if (isUnit && ((File) mojo.get("getTestClassesDirectory")).isDirectory() && !mojo.is("isSkip")) {
                SKIPPED.merge(module, !scan.found.isEmpty(), Boolean::logicalOr);
            }
            return;
        }
        if (isUnit || !scan.found.isEmpty()) {
            TESTED.add(module);
        }
        FOCUS.computeIfAbsent(module, it -> new HashMap<>())
                .merge(isUnit, scan.isFocused() ? scan.selection : "", (earlier, next) -> earlier.isEmpty() ? earlier : next);
        Build.noteSources(module);
        if (!scan.found.isEmpty()) {
            Installed.check(module, Paths.get(event.getSession().getLocalRepository().getBasedir()));
        }
        Execution execution = new Execution(module, mojo, scan);
        execution.watchAssertions();
        RUNNING.put(module, execution);
    }

    @Override
    public void afterMojoExecutionSuccess(MojoExecutionEvent event) {}

    @Override
    public void afterExecutionFailure(MojoExecutionEvent event) {}

    /** Maven does not tell this listener of a test's failure, so the end of each execution comes from {@link Build}. */
    static void ended(ExecutionEvent event) throws IOException {
        String goal = goal(event.getMojoExecution());
        String module = event.getProject().getArtifactId();
        Execution execution = RUNNING.remove(event.getProject());
        boolean hasStopped = execution != null && !execution.finish();
        Throwable failure = event.getException() == null ? null : event.getException().getCause();
        String message = failure == null ? "" : String.valueOf(failure.getMessage());
        if (goal.equals(COVERAGE) && message.startsWith("Coverage checks have not been met")) {
            REPORTED.add(failure);
            REPORT.problem("THRESHOLD_MISSED", "JaCoCo's rules for " + module, "");
        } else if (failure != null && (goal.equals(UNIT) || goal.equals(VERIFY))) {
            boolean isOrdinary = failure instanceof MojoFailureException && failure.getCause() == null
                    && message.contains("individual test results") && !message.contains("timeout in the fork");
            hasStopped |= !isOrdinary && message.contains("fork");
            if (isOrdinary || hasStopped) {
                REPORTED.add(failure);
            }
        }
        if (hasStopped) {
            REPORT.emit("stopped", "id", "a fork of " + module + " exited, crashed or timed out");
        }
    }

    /** A module passes without its tests under `test`, `skipTests`, `maven.test.skip`, or an execution bound to no phase. */
    static void checkItRan(MavenProject module) {
        FOCUS.getOrDefault(module, new HashMap<>()).values().stream().filter(selection -> !selection.isEmpty())
                .forEach(selection -> REPORT.emit("focus", "id", module.getArtifactId() + " sets `test` to " + selection));
        if (!TESTED.contains(module) && SKIPPED.computeIfAbsent(module, Surefire::hasTestSource)) {
            REPORT.emit("focus", "id", module.getArtifactId() + " has tests, and its build skips them");
        }
    }

    private static boolean hasTestSource(MavenProject module) {
        return Build.sources(module, module.getTestCompileSourceRoots()).stream()
                .anyMatch(file -> TEST_SOURCE.matcher(file.getFileName().toString()).matches());
    }

    static boolean isReported(Throwable failure) {
        return REPORTED.contains(failure);
    }
}
