package probate;

import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.gradle.BuildResult;
import org.gradle.api.GradleException;
import org.gradle.api.Project;
import org.gradle.api.Task;
import org.gradle.api.execution.TaskExecutionGraph;
import org.gradle.api.execution.TaskExecutionListener;
import org.gradle.api.invocation.Gradle;
import org.gradle.api.tasks.TaskState;
import org.gradle.api.tasks.compile.AbstractCompile;
import org.gradle.api.tasks.testing.AbstractTestTask;
import org.gradle.process.CommandLineArgumentProvider;

/** Probate's observer in Gradle: it watches the tasks, says why a build failed, and marks the end. Tasks run in parallel. */
public final class Build implements TaskExecutionListener {
    static final Report REPORT = new Report();
    /** The operator typed the command, so it must fail where it always does. */
    static final boolean IS_TYPED = !System.getenv("PROBATE_TYPED").isEmpty();
    /** The operator chose some of the tests by name. */
    static final boolean IS_SELECTED = !System.getenv("PROBATE_SELECTED").isEmpty();
    private static final Pattern ABSENT = Pattern.compile("No cached version (?:listing )?(?:of|for) (\\S+) available for offline mode");

    private interface Step {
        void run() throws IOException, ReflectiveOperationException;
    }

    private final Class<? extends CommandLineArgumentProvider> agents;
    private final Map<Project, Module> modules = new HashMap<>();
    private final Map<Task, TestTask> testTasks = new ConcurrentHashMap<>();
    private volatile boolean hasTaskFailed;

    public Build(Class<? extends CommandLineArgumentProvider> agents) {
        this.agents = agents;
    }

    @SuppressWarnings("deprecation")
    public void observe(Gradle gradle) {
        gradle.getTaskGraph().whenReady(graph -> guarded(() -> prepare(gradle, graph)));
        gradle.getTaskGraph().addTaskExecutionListener(this);
        if (gradle.getParent() == null) {
            REPORT.emit("version", "id", gradle.getGradleVersion());
            gradle.settingsEvaluated(settings -> {
                for (String name : Arrays.asList("settings.gradle", "settings.gradle.kts", "gradle/libs.versions.toml")) {
                    Module.loaded(new File(settings.getSettingsDir(), name));
                }
            });
            gradle.buildFinished(this::finish);
        }
    }

    /** A fault of the observer's must not pass for the build's, or go unnoticed. */
    private static void guarded(Step step) {
        try {
            step.run();
        } catch (IOException | ReflectiveOperationException | RuntimeException | LinkageError error) {
            REPORT.problem("REPORT_MISSING", "Probate's observer failed with " + error.getClass().getName(), messages(error));
        }
    }

    /** By now the project has had its say on each task. */
    private synchronized void prepare(Gradle gradle, TaskExecutionGraph graph) throws IOException, ReflectiveOperationException {
        gradle.getRootProject().getAllprojects().forEach(Module::noteBuildFolder);
        for (Task task : graph.getAllTasks()) {
            if (task instanceof AbstractTestTask && !testTasks.containsKey(task)) {
                Module module = modules.computeIfAbsent(task.getProject(), Module::new);
                testTasks.put(task, new TestTask((AbstractTestTask) task, module, agents));
            }
        }
        List<String> typed = Report.listed("excluded");
        for (String name : gradle.getStartParameter().getExcludedTaskNames()) {
            if (name.matches("(?i)(.*:)?(compile\\w*|\\w*classes)")) {
                REPORT.problem("OTHER_SOURCE", "the task " + name + " is excluded, so the classes may be left from an earlier build", "");
            } else if (name.matches("(.*:)?test") && !typed.contains(name)) {
                REPORT.emit("focus", "id", "the build excludes the task " + name);
            }
        }
    }

    @Override
    public void beforeExecute(Task task) {
        if (testTasks.containsKey(task)) {
            guarded(testTasks.get(task)::start);
        }
    }

    @Override
    public void afterExecute(Task task, TaskState state) {
        guarded(() -> {
            TestTask tests = testTasks.get(task);
            if (tests != null) {
                tests.end(state);
            } else if ("SKIPPED".equals(state.getSkipMessage()) && hasCompiledBefore(task)) {
                REPORT.problem("OTHER_SOURCE", task.getPath() + " was skipped, and its classes are left from an earlier build", "");
            }
            hasTaskFailed |= state.getFailure() != null;
            if (state.getFailure() != null && (tests == null || !tests.explainsItsFailure())) {
                explain(task.getPath() + " failed", state.getFailure());
            }
        });
    }

    /** Kotlin's task shares no type with Gradle's own compilers. */
    private static boolean hasCompiledBefore(Task task) {
        return (task instanceof AbstractCompile || task.getName().startsWith("compile")) && task.getOutputs().getFiles().getFiles().stream()
                .flatMap(output -> Report.files(output.toPath()).stream()).anyMatch(file -> file.toString().endsWith(".class"));
    }

    private static void explain(String what, Throwable failure) {
        String text = messages(failure);
        Matcher absent = ABSENT.matcher(text);
        if (absent.find()) {
            REPORT.emit("missing", "id", absent.group(1) + " is not in Gradle's cache; run Gradle once online");
        } else if (text.contains("\nRule violated for ")) {
            REPORT.problem("THRESHOLD_MISSED", "JaCoCo's rules: " + what, text);
        } else if (text.contains("\nNo tests found for given includes")) {
            REPORT.problem("SELECTOR_UNMATCHED", what + ": no test fits its filter", text);
        } else {
            REPORT.emit("unbuilt", "id", what, "text", Report.text(text));
        }
    }

    private static String messages(Throwable failure) {
        List<String> lines = new ArrayList<>();
        for (Throwable cause = failure; cause != null && lines.size() < 20; cause = cause.getCause()) {
            lines.add(cause.getMessage() == null ? cause.toString() : cause.getMessage());
        }
        return String.join("\n", lines);
    }

    private synchronized void finish(BuildResult result) {
        guarded(() -> {
            if (result.getFailure() != null && !hasTaskFailed) {
                explain("Gradle's build failed", result.getFailure());
            }
            modules.values().forEach(Module::settle);
        });
        REPORT.end();
        if (result.getFailure() == null && testTasks.values().stream().anyMatch(task -> task.results.hasFailure())) {
            throw new GradleException("There were failing tests, which `ignoreFailures` does not excuse under Probate.");
        }
    }
}
