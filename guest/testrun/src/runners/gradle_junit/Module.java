package probate;

import static probate.Build.REPORT;

import java.io.File;
import java.lang.reflect.Modifier;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.gradle.api.Project;
import org.gradle.api.tasks.SourceSet;
import org.gradle.api.tasks.SourceSetContainer;

/** One of Gradle's projects. Its test tasks may share its tests out among them, so what is missing shows only at the end. */
final class Module {
    private static final Set<Path> BUILD_FOLDERS = ConcurrentHashMap.newKeySet();

    final List<TestTask> tasks = new ArrayList<>();
    /** Each class and `class#method` that has a result. */
    final Set<String> reported = ConcurrentHashMap.newKeySet();
    final Path folder;
    private final List<SourceSet> sets = new ArrayList<>();

    Module(Project project) {
        folder = project.getProjectDir().toPath();
        for (Project each = project; each != null; each = each.getParent()) {
            loaded(each.getBuildFile());
            loaded(new File(each.getProjectDir(), "gradle.properties"));
        }
        SourceSetContainer found = project.getExtensions().findByType(SourceSetContainer.class);
        if (found != null) {
            sets.addAll(found);
        }
    }

    static void loaded(File file) {
        if (file.isFile() && !isBuilt(file.toPath())) {
            REPORT.loaded(file.toPath());
        }
    }

    static void noteBuildFolder(Project project) {
        BUILD_FOLDERS.add(project.getLayout().getBuildDirectory().get().getAsFile().toPath());
    }

    /** Whether it lies where Gradle puts what it builds. */
    static boolean isBuilt(Path path) {
        return path != null && (BUILD_FOLDERS.contains(path) || isBuilt(path.getParent()));
    }

    /** Names the source of the tests in these folders of classes, and the rest, and returns the former. */
    List<Path> noteSources(Set<File> classFolders) {
        List<Path> tests = new ArrayList<>();
        for (SourceSet set : sets) {
            boolean isTested = !Collections.disjoint(set.getOutput().getClassesDirs().getFiles(), classFolders);
            Set<File> resources = set.getResources().getSrcDirs();
            for (File root : set.getAllSource().getSrcDirs()) {
                if (isBuilt(root.toPath())) {
                    continue;
                } else if (resources.contains(root)) {
                    if (isTested || set.getName().equals(SourceSet.MAIN_SOURCE_SET_NAME)) {
                        Libraries.noteConfiguration(root.toPath(), REPORT);
                    }
                    continue;
                }
                for (Path file : Report.files(root.toPath())) {
                    if (!file.toString().matches("(?s).*\\.(java|kt|groovy|scala)")) {
                        continue;
                    } else if (isTested) {
                        tests.add(file);
                        REPORT.loaded(file);
                    } else if (set.getName().equals(SourceSet.MAIN_SOURCE_SET_NAME)) {
                        REPORT.emit("source", "path", file);
                    } else if (!set.getName().equals(SourceSet.TEST_SOURCE_SET_NAME)) {
                        // Another task's, such as the functional tests.
                        REPORT.emit("excused", "path", file);
                    }
                }
            }
        }
        return tests;
    }

    void settle() {
        List<TestTask> ran = tasks.stream().filter(task -> task.state == TestTask.State.RAN).collect(Collectors.toList());
        Set<String> leftOut = new HashSet<>();
        for (TestTask task : tasks) {
            if (task.state == TestTask.State.WAITING) {
                REPORT.problem("NO_RESULT", "the task " + task.path, "");
            } else if (task.state == TestTask.State.SKIPPED && task.hasTests()) {
                REPORT.emit(ran.isEmpty() ? "focus" : "narrowed", "id", task.path + " has tests, and the build skips it");
            } else if (task.state != TestTask.State.SKIPPED && task.tests != null && !task.results.hasFailure()) {
                findMissing(task, leftOut);
            }
        }
        if (!ran.isEmpty() && ran.stream().allMatch(task -> !task.focus.isEmpty())) {
            REPORT.emit("focus", "id", ran.get(0).path + " includes only " + ran.get(0).focus);
        }
        REPORT.emit("deselected", "count", leftOut.size());
    }

    private void findMissing(TestTask task, Set<String> leftOut) {
        TestClasses tests = task.tests;
        Suspects.Sink sink = (suspicion, id, file, line) -> {
            if (!reported.contains(id)) {
                REPORT.emit("suspect", "suspicion", suspicion, "id", id, "path", file, "line", line);
            }
        };
        new Suspects(tests, sink).find(task.isFiltered ? reported : task.candidates, name -> true);
        for (ClassFile type : tests.classes.values()) {
            if (Modifier.isAbstract(type.self.flags) || type.outer != null || type.isLocal) {
                continue;
            }
            boolean isDue = !task.isFiltered && task.candidates.contains(type.name);
            if (isDue && !reported.contains(type.name) && Specs.isSpec(tests, type)) {
                REPORT.problem("NO_RESULT", type.name, "");
            }
            tests.testsOf(type).forEach((name, test) -> {
                String id = type.name + "#" + name;
                // Another runner names the methods as it likes.
                boolean isNamedOtherwise = reported.contains(type.name) && tests.inherits(type, Suspects.RUN_WITH);
                if (reported.contains(id) || isNamedOtherwise || !owesResult(tests, type, test.method)) {
                    return;
                } else if (!isDue) {
                    leftOut.add(id);
                } else if (reported.contains(type.name)) {
                    sink.suspect("NOT_COLLECTED", id, tests.sourceOf(test.owner), tests.lineOf(test.owner, test.method));
                } else {
                    REPORT.problem("NO_RESULT", type.name, "");
                }
            });
        }
    }

    /** A factory or a template may rightly give no test, and TestNG says nothing of what is not `enabled`. */
    private static boolean owesResult(TestClasses tests, ClassFile type, ClassFile.Member method) {
        String[] ignored = {"org.testng.annotations.Ignore", "org.junit.Ignore", TestClasses.JUPITER + "Disabled"};
        boolean isSwitched = (method.isSwitched || type.self.isSwitched) && tests.bears(method, TestClasses.TESTNG);
        return !tests.isIneligible(method) && !isSwitched && !tests.bears(method, ignored) && !tests.bears(type.self, ignored)
                && !tests.bears(method, TestClasses.FACTORY, TestClasses.JUPITER + "TestTemplate");
    }
}
