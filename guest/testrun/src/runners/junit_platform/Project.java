package probate;

import java.io.File;
import java.io.IOException;
import java.lang.reflect.Modifier;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** What the project's classes show that the launcher does not: where a test is, and what was passed over. */
final class Project {
    private static final Pattern PACKAGE = Pattern.compile("^\\s*package\\s+([^\\s;]+)\\s*;", Pattern.MULTILINE);
    /** The classes that the launcher searches, and those that are customarily left to another run. */
    private static final Pattern SEARCHED = Pattern.compile("(.*\\.)?Test[^.$]*|[^$]*Tests?");
    private static final Pattern INTEGRATION = Pattern.compile("(.*\\.)?IT[A-Z][^.]*|.*IT(Case)?");

    private final Report report;
    private final TestClasses tests;

    Project(Report report, List<Path> classFolders, List<Path> sources) throws IOException {
        this.report = report;
        tests = new TestClasses(classFolders, sources);
    }

    /** `origin` is the test's class or `class#method`, as far as JUnit knows. */
    void announce(String key, String id, String origin) {
        String[] parts = origin.split("#", 2);
        ClassFile type = tests.classes.get(parts[0]);
        TestClasses.Test test = type == null || parts.length < 2 ? null : tests.testsOf(type).get(parts[1]);
        Object path = type == null ? "" : tests.sourceOf(test == null ? type : test.owner);
        report.emit("test", "key", key, "id", id, "path", path, "line", test == null ? 0 : tests.lineOf(test.owner, test.method));
    }

    /** `planned` holds each class and `class#method` that the launcher discovered. */
    void check(Set<String> planned) {
        boolean isSelected = Boolean.getBoolean("probate.selected");
        Set<String> given = new HashSet<>(planned);
        tests.classes.keySet().stream().filter(name -> !isSelected && SEARCHED.matcher(name).matches()).forEach(given::add);
        Suspects suspects = new Suspects(tests, (suspicion, id, file, line) -> {
            if (!planned.contains(id)) {
                report.emit("suspect", "suspicion", suspicion, "id", id, "path", file, "line", line);
            }
        });
        suspects.find(given, name -> isSelected || INTEGRATION.matcher(name).matches());
        for (ClassFile type : tests.classes.values()) {
            if (!isSelected && given.contains(type.name) && !Modifier.isAbstract(type.self.flags)) {
                suspects.findWithoutEngine(type);
            }
        }
        for (String name : tests.asserting()) {
            if (planned.contains(name) && !asserts(name)) {
                Sightings.assertionsOff(name, report);
            }
        }
    }

    private static boolean asserts(String name) {
        try {
            return Class.forName(name, false, ClassLoader.getSystemClassLoader()).desiredAssertionStatus();
        } catch (ClassNotFoundException error) {
            throw new IllegalStateException(error);
        }
    }

    /** Pinned source that was not compiled may be on the class path all the same, as a jar or an earlier build. */
    void checkCopies(List<Path> classPath) throws IOException {
        List<Path> sources = new ArrayList<>();
        int release = 0;
        try (URLClassLoader compiled = Copies.open(classPath.subList(0, 1)); URLClassLoader copies = Copies.open(classPath)) {
            for (String listed : Report.listed("uncompiled")) {
                Path source = Path.of(listed);
                Matcher inPackage = PACKAGE.matcher(new String(Files.readAllBytes(source), StandardCharsets.UTF_8));
                String name = (inPackage.find() ? inPackage.group(1) + "." : "") + source.getFileName().toString().replace(".java", "");
                ClassFile copy = Copies.find(compiled, name) == null ? Copies.find(copies, name) : null;
                if (copy != null) {
                    sources.add(source);
                    release = Math.max(release, copy.release());
                }
            }
            String path = classPath.stream().map(Path::toString).collect(Collectors.joining(File.pathSeparator));
            if (!sources.isEmpty() && !Copies.areBuiltFrom(sources, copies, release, path)) {
                String others = sources.size() > 1 ? " and " + (sources.size() - 1) + " more" : "";
                report.problem("OTHER_SOURCE", "the class path has classes for " + sources.get(0) + others
                        + " that were built from other source; put the source's folder in `project`", "");
            }
        }
    }
}
