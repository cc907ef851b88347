package probate;

import java.io.File;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.lang.reflect.Modifier;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** For a runner that `java` starts itself: what the classes show that it does not, such as where a test is. */
final class Project {
    /** The operator chose some of the tests. */
    static final boolean IS_SELECTED = Boolean.getBoolean("probate.selected");
    private static final Pattern PACKAGE = Pattern.compile("^\\s*package\\s+([^\\s;]+)\\s*;", Pattern.MULTILINE);
    private static final Pattern NAMED_AS_TEST = Pattern.compile("(.*\\.)?Test[^.$]*|[^$]*(Tests?|Spec)");
    /** These are customarily left to another run. */
    private static final Pattern INTEGRATION = Pattern.compile("(.*\\.)?IT[A-Z][^.]*|.*IT(Case)?");

    final Report report = new Report();
    final TestClasses tests;
    private final List<Path> classPath = paths("java.class.path");
    private final Set<String> noted = new HashSet<>();
    /** The classes that were built elsewhere, and are known to be of pinned source. */
    private final Set<String> compared = new HashSet<>();

    Project() throws IOException {
        String version = Libraries.versionOf(System.getProperty("probate.versioned"));
        if (version != null) {
            report.emit("version", "id", version);
        }
        classPath.addAll(paths("probate.path"));
        for (Path entry : classPath) {
            Libraries.noteConfiguration(entry, report);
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
        List<Path> uncompiled = Report.listed("uncompiled").stream().map(Path::of).collect(Collectors.toList());
        sources.addAll(uncompiled);
        tests = new TestClasses(paths("probate.scanned"), sources);
        checkCopies(uncompiled);
    }

    private static List<Path> paths(String property) {
        List<Path> paths = new ArrayList<>();
        for (String entry : System.getProperty(property, "").split(File.pathSeparator)) {
            if (!entry.isEmpty()) {
                paths.add(Path.of(entry));
            }
        }
        return paths;
    }

    /** `origin` is the test's class or `class#method`, as far as the runner knows. `other` is a second name, or empty. */
    void announce(String key, String id, String origin, String other) {
        String[] parts = origin.split("#", 2);
        ClassFile type = tests.classes.get(parts[0]);
        TestClasses.Test test = type == null || parts.length < 2 ? null : tests.testsOf(type).get(parts[1]);
        Object path = type == null ? "" : tests.sourceOf(test == null ? type : test.owner);
        int line = test == null ? 0 : tests.lineOf(test.owner, test.method);
        report.emit("test", "key", key, "id", id, "native", other, "path", path, "line", line);
        noteClass(parts[0]);
    }

    /** A class with tests must be pinned, or its source. */
    void noteClass(String name) {
        if (!noted.add(name) || compared.contains(name.split("\\$")[0])) {
            return;
        }
        URL place = Thread.currentThread().getContextClassLoader().getResource(name.replace('.', '/') + ".class");
        String file = String.valueOf(place).replaceFirst("^jar:(.*)!/.*", "$1");
        if (file.startsWith("file:")) {
            Path path = Path.of(URI.create(file));
            // A library may bring tests of its own.
            if (place.getProtocol().equals("file") || path.startsWith(Path.of("").toAbsolutePath())) {
                report.loaded(path);
            }
        }
    }

    /** `planned` holds each class and `class#method` that the runner found, and `isSearched` the classes that it looked at. */
    void check(Set<String> planned, Predicate<String> isSearched) {
        Set<String> given = new HashSet<>(planned);
        tests.classes.keySet().stream().filter(isSearched).forEach(given::add);
        Suspects.Sink sink = sinkBeside(planned);
        Suspects suspects = new Suspects(tests, sink);
        suspects.find(given, name -> IS_SELECTED || INTEGRATION.matcher(name).matches());
        for (ClassFile type : tests.classes.values()) {
            // A body that suspends, as each of Kotest's does, is a class inside its spec.
            boolean isRun = planned.contains(type.name) || type.isLocal && planned.contains(type.name.split("\\$")[0]);
            if (isRun && !asserts(Libraries.assertingClass(type))) {
                Sightings.assertionsOff(type.name, report);
            }
            if (IS_SELECTED || Modifier.isAbstract(type.self.flags) || type.isLocal) {
                continue;
            }
            boolean isLookedAt = isSearched.test(type.name);
            boolean isLoaded = planned.contains(type.name) || (isLookedAt || usesKotest(type)) && loads(type);
            if (isLookedAt && isLoaded) {
                suspects.findWithoutEngine(type);
                findWithoutJupiter(type, sink);
            }
            if (Specs.isSpec(tests, type) && !INTEGRATION.matcher(type.name).matches()) {
                sink.suspect("FILE_WITHOUT_TESTS", type.name, tests.sourceOf(type), TestClasses.lineOf(type));
            }
        }
    }

    /** For a runner that was given these classes whole, and so should have found all their tests. */
    void checkWhole(List<String> classes, Set<String> planned) {
        Suspects.Sink sink = sinkBeside(planned);
        Suspects suspects = new Suspects(tests, sink);
        tests.classes.values().stream().filter(type -> classes.contains(type.name)).forEach(type -> {
            suspects.findWithoutEngine(type);
            findWithoutJupiter(type, sink);
        });
    }

    private Suspects.Sink sinkBeside(Set<String> planned) {
        return (suspicion, id, file, line) -> {
            if (!planned.contains(id)) {
                report.emit("suspect", "suspicion", suspicion, "id", id, "path", file, "line", line);
            }
        };
    }

    private void findWithoutJupiter(ClassFile type, Suspects.Sink sink) {
        tests.testsOf(type).forEach((name, test) -> {
            if (type.outer == null && tests.bears(test.method, TestClasses.JUPITER_TESTS) && !tests.isIneligible(test.method)) {
                sink.suspect("NOT_COLLECTED", type.name + "#" + name, tests.sourceOf(test.owner), tests.lineOf(test.owner, test.method));
            }
        });
    }

    /** Kotest searches classes of any name. One whose base is missing does not show that it is a spec. */
    private static boolean usesKotest(ClassFile type) {
        return type.constants().stream().anyMatch(text -> text.startsWith("io.kotest.") || text.contains("Lio/kotest/"));
    }

    /** A scan passes over a class that cannot be loaded, as when its base is not on the class path. */
    private boolean loads(ClassFile type) {
        try {
            if (!tests.testsOf(type).isEmpty() || usesKotest(type) || NAMED_AS_TEST.matcher(type.name).matches()) {
                Libraries.load(type.name).getMethods();
            }
            return true;
        } catch (LinkageError | ClassNotFoundException error) {
            report.emit("unbuilt", "id", type.name + " cannot be loaded", "text", Report.text(error));
            return false;
        }
    }

    private static boolean asserts(String name) {
        try {
            return name == null || Libraries.load(name).desiredAssertionStatus();
        } catch (ClassNotFoundException error) {
            throw new IllegalStateException(error);
        }
    }

    /** Pinned source that was not compiled may be on the class path all the same, as a jar or an earlier build. */
    private void checkCopies(List<Path> uncompiled) throws IOException {
        List<Path> sources = new ArrayList<>();
        int release = 0;
        try (URLClassLoader compiled = Copies.open(List.of(Report.FOLDER.resolve("classes"))); URLClassLoader copies = Copies.open(classPath)) {
            for (Path source : uncompiled) {
                if (!source.toString().endsWith(".java")) {
                    continue;
                }
                Matcher inPackage = PACKAGE.matcher(new String(Files.readAllBytes(source), StandardCharsets.UTF_8));
                String name = (inPackage.find() ? inPackage.group(1) + "." : "") + source.getFileName().toString().replace(".java", "");
                ClassFile copy = Copies.find(compiled, name) == null ? Copies.find(copies, name) : null;
                if (copy != null) {
                    sources.add(source);
                    compared.add(name);
                    release = Math.max(release, copy.release());
                }
            }
            String path = classPath.stream().map(Path::toString).collect(Collectors.joining(File.pathSeparator));
            if (!sources.isEmpty() && !Copies.areBuiltFrom(sources, copies, release, path)) {
                String others = sources.size() > 1 ? " and " + (sources.size() - 1) + " more" : "";
                report.problem("OTHER_SOURCE", "the class path has classes for " + sources.get(0) + others
                        + " that were built from other source; build them again, or put the source's folder in `project`", "");
            }
        }
    }

    /** Empty for null. */
    static String trace(Throwable failure) {
        StringWriter text = new StringWriter();
        if (failure != null) {
            failure.printStackTrace(new PrintWriter(text));
        }
        return Report.text(text.toString().replaceAll("\tat (org\\.(junit|testng)|io\\.kotest|java\\.base)\\b.*\n", ""));
    }

    void end() {
        try {
            Sightings.report(Report.FOLDER.resolve("tmp"), report);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
        report.end();
    }
}
