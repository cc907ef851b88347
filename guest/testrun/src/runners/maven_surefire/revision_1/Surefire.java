package probate;

import static probate.Build.REPORT;

import java.io.File;
import java.io.IOException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.maven.execution.ExecutionEvent;
import org.apache.maven.execution.MojoExecutionEvent;
import org.apache.maven.execution.MojoExecutionListener;
import org.apache.maven.plugin.MojoExecution;
import org.apache.maven.plugin.MojoExecutionException;
import org.apache.maven.plugin.MojoFailureException;
import org.apache.maven.project.MavenProject;

/** Watches each execution of Surefire: it announces the test classes, and takes the reports out of the root. */
public final class Surefire implements MojoExecutionListener {
    private static final Pattern TEST_SOURCE = Pattern.compile("(Test.*|.*Tests?|.*TestCase)\\.\\w+");
    private static final Pattern TEST_ANNOTATION = Pattern.compile(
            "Lorg/(junit|testng/annotations|junit/jupiter/(api|params))/(|Parameterized|Repeated)Test;");

    /** By tag, the bytes of each entry in a class file's constant pool. */
    private static final int[] CONSTANT_SIZES = {0, 0, 0, 4, 4, 8, 8, 2, 2, 4, 4, 4, 4, 0, 0, 3, 2, 4, 4, 2, 2};

    private static final Set<MavenProject> TESTED = new HashSet<>();
    /** For a module in which Surefire was told to skip: whether it had test classes to run. */
    private static final Map<MavenProject, Boolean> SKIPPED = new HashMap<>();
    private static final Set<Throwable> REPORTED = new HashSet<>();
    private static int executions;
    private static int reports;

    private static boolean isSurefire(MojoExecution execution) {
        return execution.getArtifactId().equals("maven-surefire-plugin") && execution.getGoal().equals("test");
    }

    @Override
    public void beforeMojoExecution(MojoExecutionEvent event) throws MojoExecutionException {
        if (!isSurefire(event.getExecution())) {
            return;
        }
        REPORT.emit("version", "id", event.getExecution().getMojoDescriptor().getPluginDescriptor().getVersion());
        try {
            prepare(event.getMojo(), event.getProject());
        } catch (ReflectiveOperationException | IOException error) {
            throw new MojoExecutionException("Probate cannot observe this Surefire: " + error, error);
        }
    }

    private static void prepare(Object mojo, MavenProject module) throws ReflectiveOperationException, IOException {
        Path folder = ((File) get(mojo, "getTestClassesDirectory")).toPath();
        List<?> found = Files.isDirectory(folder) ? (List<?>) get(get(mojo, "scanForTestClasses"), "getClasses") : List.of();
        if ((Boolean) get(mojo, "isSkipExecution")) {
            if (Files.isDirectory(folder) && !(Boolean) get(mojo, "isSkip")) {
                SKIPPED.merge(module, !found.isEmpty(), Boolean::logicalOr);
            }
            return;
        }
        TESTED.add(module);
        executions++;
        Build.noteSources(module);
        for (String getter : List.of("getIncludesFile", "getExcludesFile")) {
            if (get(mojo, getter) != null) {
                REPORT.loaded(((File) get(mojo, getter)).toPath());
            }
        }
        // No property sets the first, and a POM overrides the second's. With it, a fork that died is ignored too.
        mojo.getClass().getMethod("setReportsDirectory", File.class).invoke(mojo, REPORT.folder.toFile());
        mojo.getClass().getMethod("setTestFailureIgnore", boolean.class).invoke(mojo, false);

        String selection = Objects.toString(get(mojo, "getTest"), "");
        if (!selection.equals(System.getProperty("probate.selectors", ""))) {
            REPORT.emit("focus", "id", module.getArtifactId() + " sets `test` to " + selection);
        }
        // These filters choose among the methods, and may rightly leave a class with none.
        boolean isFiltered = selection.contains("#");
        for (String getter : List.of("getGroups", "getExcludedGroups")) {
            isFiltered |= !Objects.toString(get(mojo, getter), "").isBlank();
        }
        File[] suites = (File[]) get(mojo, "getSuiteXmlFiles");
        for (File suite : suites == null ? new File[0] : suites) {
            REPORT.loaded(suite.toPath());
            isFiltered = true;
        }
        if (!isFiltered) {
            testClasses(found, folder).forEach(name -> REPORT.emit("suite", "key", prefix(), "id", name));
        }
    }

    /** Of the classes that Surefire's own scan gives to its provider, those that declare a test. */
    private static List<String> testClasses(List<?> found, Path folder) throws IOException {
        List<String> classes = new ArrayList<>();
        for (Object name : found) {
            Path file = folder.resolve(name.toString().replace('.', '/') + ".class");
            byte[] code = Files.isRegularFile(file) ? Files.readAllBytes(file) : new byte[0];
            if (TEST_ANNOTATION.matcher(new String(code, StandardCharsets.ISO_8859_1)).find() && !isAbstract(code)) {
                classes.add(name.toString());
            }
        }
        return classes;
    }

    /** The flags follow the constant pool. The class cannot be loaded here, without the tests' class path. */
    private static boolean isAbstract(byte[] code) {
        ByteBuffer bytes = ByteBuffer.wrap(code).position(8);
        for (int left = bytes.getChar() - 1; left > 0; left--) {
            int tag = bytes.get();
            int size = tag == 1 ? bytes.getChar() : CONSTANT_SIZES[tag];
            bytes.position(bytes.position() + size);
            left -= tag == 5 || tag == 6 ? 1 : 0;
        }
        return Modifier.isAbstract(bytes.getChar());
    }

    private static Object get(Object target, String name) throws ReflectiveOperationException {
        for (Class<?> type = target.getClass(); type != null; type = type.getSuperclass()) {
            for (Method method : type.getDeclaredMethods()) {
                if (method.getName().equals(name) && method.getParameterCount() == 0) {
                    method.setAccessible(true);
                    return method.invoke(target);
                }
            }
        }
        throw new NoSuchMethodException(name);
    }

    private static String prefix() {
        return String.format(Locale.ROOT, "file-%05d-", executions);
    }

    @Override
    public void afterMojoExecutionSuccess(MojoExecutionEvent event) {}

    @Override
    public void afterExecutionFailure(MojoExecutionEvent event) {}

    /** Maven does not tell this listener of a test's failure, so the end of each execution comes from {@link Build}. */
    static void ended(ExecutionEvent event) {
        if (!isSurefire(event.getMojoExecution())) {
            return;
        }
        keepReports();
        Throwable failure = event.getException() == null ? null : event.getException().getCause();
        if (failure == null) {
            return;
        }
        String message = String.valueOf(failure.getMessage());
        if (failure instanceof MojoFailureException && failure.getCause() == null && message.startsWith("There are test failures")) {
            REPORTED.add(failure);
        } else if (message.contains("fork")) {
            REPORTED.add(failure);
            REPORT.emit("stopped", "id", "a fork of " + event.getProject().getArtifactId() + " exited, crashed or timed out");
        }
    }

    /** The next execution may have a class of the same name. */
    private static void keepReports() {
        try (DirectoryStream<Path> written = Files.newDirectoryStream(REPORT.folder, "TEST-*.xml")) {
            for (Path report : written) {
                Files.move(report, report.resolveSibling(prefix() + report.getFileName().toString().substring(5)));
                reports++;
            }
        } catch (IOException error) {
            REPORT.emit("stopped", "id", "Surefire's reports could not be kept");
        }
    }

    /** A module passes without its tests under `skipTests`, `maven.test.skip`, or an execution bound to no phase. */
    static void checkItRan(MavenProject module) {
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

    static void finish() {
        REPORT.emit("files", "count", reports);
    }
}
