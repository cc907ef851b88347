package probate;

import static probate.Build.REPORT;

import java.io.File;
import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.gradle.api.provider.Provider;
import org.gradle.api.tasks.TaskState;
import org.gradle.api.tasks.testing.AbstractTestTask;
import org.gradle.api.tasks.testing.Test;
import org.gradle.process.CommandLineArgumentProvider;

/** One task that runs tests: it is kept from reusing an earlier result, and its workers get Probate's agents. */
final class TestTask {
    enum State { WAITING, SKIPPED, WITHOUT_SOURCE, RAN }

    private static final AtomicInteger COUNT = new AtomicInteger();
    /** The options of the three frameworks that leave tests out. */
    private static final String FILTERS = "get((In|Ex)clude(Tags|Engines|Categories|Groups)|SuiteXmlFiles)";

    final String path;
    final Results results;
    /** The classes that the task's patterns of files let through. */
    final Set<String> candidates = new HashSet<>();
    volatile State state = State.WAITING;
    /** Null for tests that are not the JVM's. */
    TestClasses tests;
    boolean isFiltered;
    boolean isTestNg;
    /** The tests that the build names one by one, to run no other. */
    String focus = "";
    private final AbstractTestTask task;
    private final Module module;
    private final Path own = Report.FOLDER.resolve("tmp/task-" + COUNT.incrementAndGet());
    private boolean hasStopped;

    TestTask(AbstractTestTask task, Module module, Class<? extends CommandLineArgumentProvider> agents) throws IOException, ReflectiveOperationException {
        this.task = task;
        this.module = module;
        path = task.getPath();
        results = new Results(this, module.reported);
        module.tasks.add(this);
        task.getOutputs().upToDateWhen(it -> false);
        task.getOutputs().doNotCacheIf("Probate observes the tests as they run", it -> true);
        task.addTestListener(results);
        if (Build.IS_SELECTED && !Build.IS_TYPED) {
            // Most projects of a build have none of the selected tests.
            task.getFilter().setFailOnNoMatchingTests(false);
        }
        if (task instanceof Test) {
            List<String> options = Arrays.asList(
                    "-javaagent:" + Sightings.pack(Report.FOLDER) + "=" + own, "-javaagent:" + Workers.pack() + "=" + own);
            // They come first, since another agent may load the classes that one of them patches.
            ((Test) task).getJvmArgumentProviders().add(0, agents.getConstructor(List.class).newInstance(options));
        }
    }

    /** The tests are compiled by now. */
    void start() throws IOException {
        if (!(task instanceof Test)) {
            return;
        }
        Set<File> folders = ((Test) task).getTestClassesDirs().getFiles();
        List<Path> sources = module.noteSources(folders);
        tests = new TestClasses(folders.stream().map(File::toPath).collect(Collectors.toList()),
                sources.isEmpty() ? Pinned.beneath(module.folder) : sources);
        List<String> asserting = tests.classes.values().stream().map(Libraries::assertingClass).filter(Objects::nonNull)
                .distinct().collect(Collectors.toList());
        Sightings.askAbout(own, asserting);
        isTestNg = ((Test) task).getOptions().getClass().getName().contains("TestNG");
    }

    void end(TaskState outcome) throws IOException, ReflectiveOperationException {
        state = !outcome.getSkipped() ? State.RAN : outcome.getNoSource() ? State.WITHOUT_SOURCE : State.SKIPPED;
        results.flush();
        if (tests == null) {
            return;
        }
        Test test = (Test) task;
        test.getCandidateClassFiles().visit(file -> candidates.add(file.getPath().replaceFirst("\\.class$", "").replace('/', '.')));
        noteFilters(test);
        if (state == State.RAN && !results.isEmpty()) {
            Pinned.compareWith(test.getClasspath().getFiles(), path);
            if (isDry(test) || Workers.count(own, Workers.DRY) > 0) {
                REPORT.problem("BODY_NOT_RUN", path + " is a dry run, which calls no test", "");
            }
        }
        Sightings.report(own, REPORT);
        int started = Workers.count(own, Workers.STARTED);
        // Under `failFast`, Gradle itself ends the workers.
        hasStopped = started != Workers.count(own, Workers.ENDED) && !(test.getFailFast() && results.hasFailure());
        if (hasStopped) {
            REPORT.emit("stopped", "id", "a worker of " + path + " exited, crashed or was killed");
        } else if (started == 0 && !results.isEmpty() && !results.hasFailure()) {
            REPORT.problem("REPORT_MISSING", "the workers of " + path + " did not have Probate's agent", "");
        }
    }

    /** The setting came with Gradle 8.3. */
    private static boolean isDry(Test test) {
        return test.hasProperty("dryRun") && Boolean.TRUE.equals(((Provider<?>) test.property("dryRun")).getOrNull());
    }

    private void noteFilters(Test test) throws ReflectiveOperationException {
        Set<String> included = test.getFilter().getIncludePatterns();
        isFiltered = Build.IS_SELECTED || !included.isEmpty() || !test.getFilter().getExcludePatterns().isEmpty();
        if (test.getName().equals("test") && included.stream().noneMatch(pattern -> pattern.contains("*"))) {
            focus = String.join(", ", included);
        }
        for (Method getter : test.getOptions().getClass().getMethods()) {
            Object value = getter.getName().matches(FILTERS) ? getter.invoke(test.getOptions()) : null;
            for (Object entry : value instanceof Collection ? (Collection<?>) value : new ArrayList<>()) {
                isFiltered = true;
                if (entry instanceof File) {
                    Module.loaded((File) entry);
                }
            }
        }
    }

    boolean hasTests() {
        return tests == null || tests.classes.values().stream()
                .anyMatch(type -> candidates.contains(type.name) && (!tests.testsOf(type).isEmpty() || Specs.isSpec(tests, type) || type.name.matches(".*(Test|Spec)")));
    }

    boolean explainsItsFailure() {
        return hasStopped || results.hasFailure();
    }
}
