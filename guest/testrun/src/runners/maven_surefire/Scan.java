package probate;

import static probate.Build.REPORT;

import java.io.File;
import java.io.IOException;
import java.lang.reflect.Modifier;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.apache.maven.project.MavenProject;

/** The classes that one execution of Surefire or Failsafe is about to run, and those that it passes over. */
final class Scan {
    private static final Pattern FAILSAFE_NAMES = Pattern.compile("(.*\\.)?IT[^.]*|.*IT(Case)?");
    private static final Pattern USUAL_INCLUDE = Pattern.compile("(\\*\\*/)?(Test\\*|\\*Tests?|\\*TestCase)(\\.(java|class|\\*))?");

    /** What the plugin's own scan gives to its provider. */
    final Set<String> found = new TreeSet<>();
    /** The parameter `test`. */
    final String selection;
    private final Mojo mojo;
    private final boolean isUnit;
    private final Path folder;

    Scan(Mojo mojo, boolean isUnit) throws ReflectiveOperationException {
        this.mojo = mojo;
        this.isUnit = isUnit;
        folder = ((File) mojo.get("getTestClassesDirectory")).toPath();
        selection = mojo.parameter("test");
        if (folder.toFile().isDirectory()) {
            // The second name of each pair is that of Surefire 2.12.4, which Maven 3.8 takes by default.
            Object scan = mojo.get("scanForTestClasses");
            scan = scan == null ? mojo.get("scanDirectories") : scan;
            if (scan == null) {
                scanAsTheForkWill();
            } else {
                Object classes = new Mojo(scan).get("getClasses");
                ((List<?>) (classes == null ? new Mojo(scan).get("getFiles") : classes)).forEach(name -> found.add(name.toString()));
            }
        }
    }

    /** Older versions leave the scan to the fork. */
    private void scanAsTheForkWill() throws ReflectiveOperationException {
        Collection<?> includes = selection.isEmpty() ? mojo.list("getIncludes") : Arrays.asList(selection.split("#", 2)[0]);
        Collection<?> excludes = selection.isEmpty() ? mojo.list("getExcludes") : Arrays.asList();
        List<Pattern> included = patterns(includes.isEmpty() ? mojo.list("getDefaultIncludes") : includes);
        List<Pattern> excluded = patterns(excludes.isEmpty() ? Arrays.asList("**/*$*") : excludes);
        for (Path file : Report.files(folder)) {
            String path = folder.relativize(file).toString();
            if (matches(included, path) && !matches(excluded, path)) {
                found.add(path.replaceFirst("\\.class$", "").replace('/', '.'));
            }
        }
    }

    /** Whether the project chose some tests by name, and the operator did not. */
    boolean isFocused() {
        return !selection.equals(System.getenv(isUnit ? "PROBATE_TEST" : "PROBATE_IT_TEST").trim());
    }

    TestClasses announce(MavenProject module, String prefix) throws ReflectiveOperationException, IOException {
        List<Object> lists = new ArrayList<>(mojo.list("getSuiteXmlFiles"));
        // These filters choose among the methods, and may rightly leave a class with none.
        boolean isFiltered = selection.contains("#") || !lists.isEmpty()
                || !mojo.list("getIncludeJUnit5Engines").isEmpty() || !mojo.list("getExcludeJUnit5Engines").isEmpty()
                || !mojo.text("getGroups").isEmpty() || !mojo.text("getExcludedGroups").isEmpty();
        lists.addAll(mojo.list("getIncludesFile"));
        lists.addAll(mojo.list("getExcludesFile"));
        lists.forEach(file -> REPORT.loaded(((File) file).toPath()));

        TestClasses tests = new TestClasses(Arrays.asList(folder), Build.sources(module, module.getTestCompileSourceRoots()));
        Suspects.Sink sink = (suspicion, id, file, line) ->
                REPORT.emit("declared", "suspicion", suspicion, "id", id, "path", file, "line", line);
        Suspects suspects = new Suspects(tests, sink);
        boolean isChosen = !isUnit || !selection.isEmpty() || !lists.isEmpty()
                || !mojo.list("getIncludes").stream().allMatch(it -> USUAL_INCLUDE.matcher(String.valueOf(it).trim()).matches());
        List<Pattern> excludes = patterns(mojo.list("getExcludes"));
        Predicate<String> isLeftOut = name -> isChosen || FAILSAFE_NAMES.matcher(name).matches()
                || matches(excludes, name.replace('.', '/') + ".class");
        suspects.find(found, isLeftOut);
        for (ClassFile type : tests.classes.values()) {
            if (Modifier.isAbstract(type.self.flags)) {
                continue;
            }
            boolean isSpec = type.outer == null && !type.isLocal && Specs.isSpec(tests, type);
            if (found.contains(type.name)) {
                // For the tests that only a library's annotation marks.
                REPORT.emit("declared", "id", type.name, "path", tests.sourceOf(type));
            } else if (isSpec && !isLeftOut.test(type.name)) {
                sink.suspect("FILE_WITHOUT_TESTS", type.name, tests.sourceOf(type), TestClasses.lineOf(type));
            }
            tests.testsOf(type).forEach((name, test) -> REPORT.emit("declared", "id", type.name + "#" + name,
                    "path", tests.sourceOf(test.owner), "line", tests.lineOf(test.owner, test.method)));
            if (!isFiltered && type.outer == null && found.contains(type.name)) {
                suspects.findWithoutEngine(type);
                if (isSpec || !isOff(tests, type.self) && type.methods.stream().anyMatch(method -> owesResult(tests, method))) {
                    REPORT.emit("suite", "key", prefix, "id", type.name);
                }
            }
        }
        return tests;
    }

    /** A factory or a template may rightly give no test. */
    private static boolean owesResult(TestClasses tests, ClassFile.Member method) {
        return tests.isMarked(method) && !tests.isIneligible(method) && !isOff(tests, method)
                && !tests.bears(method, TestClasses.FACTORY, TestClasses.JUPITER + "TestTemplate");
    }

    /** TestNG says nothing of what is ignored, or is not `enabled`. */
    private static boolean isOff(TestClasses tests, ClassFile.Member member) {
        return member.isSwitched && tests.bears(member, TestClasses.TESTNG) || tests.bears(member, "org.testng.annotations.Ignore");
    }

    private static boolean matches(List<Pattern> patterns, String path) {
        return patterns.stream().anyMatch(it -> it.matcher(path).matches());
    }

    /** Surefire's patterns, as they apply to the path of a class file. */
    private static List<Pattern> patterns(Iterable<?> written) {
        List<Pattern> patterns = new ArrayList<>();
        for (Object entry : written) {
            String whole = String.valueOf(entry).trim();
            if (whole.startsWith("%regex[") && whole.endsWith("]")) {
                patterns.add(Pattern.compile(whole.substring(7, whole.length() - 1)));
                continue;
            }
            for (String glob : whole.split(",")) {
                String path = glob.trim().replaceFirst("\\.(java|class|kt|groovy|\\*)$", "").replace('.', '/');
                String regex = Pattern.quote(path.endsWith("/") ? path + "**" : path).replace("**/", "\\E(.{0,}/){0,1}\\Q")
                        .replace("**", "\\E.{0,}\\Q").replace("*", "\\E[^/]{0,}\\Q").replace("?", "\\E[^/]\\Q");
                patterns.add(Pattern.compile("(.*/)?" + regex + "\\.class"));
            }
        }
        return patterns;
    }
}
