package probate;

import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What is known of particular test libraries, whichever runner starts them. */
final class Libraries {
    private static final String RETRYING = "org.junitpioneer.jupiter.RetryingTest";
    private static final String KOTLIN_ASSERTIONS = "kotlin._Assertions";
    private static final Pattern VERSIONED_JAR = Pattern.compile(".*?-(\\d+\\.\\d[\\w.-]*)\\.jar");

    private Libraries() {}

    static Class<?> load(String name) throws ClassNotFoundException {
        return Class.forName(name, false, Thread.currentThread().getContextClassLoader());
    }

    /** That of the library which has this class, or null. */
    static String versionOf(String name) throws IOException {
        try {
            Class<?> type = load(name);
            if (name.equals("junit.runner.Version")) {
                return String.valueOf(type.getMethod("id").invoke(null));
            }
            String stated = type.getPackage().getImplementationVersion();
            if (stated != null) {
                return stated;
            }
            // Debian's jars state none, and have a second name that does.
            File jar = new File(type.getProtectionDomain().getCodeSource().getLocation().toURI()).getCanonicalFile();
            File[] others = jar.getParentFile().listFiles();
            for (File other : others == null ? new File[0] : others) {
                Matcher versioned = VERSIONED_JAR.matcher(other.getName());
                if (versioned.matches() && other.exists() && Files.isSameFile(other.toPath(), jar.toPath())) {
                    return versioned.group(1);
                }
            }
            return null;
        } catch (ReflectiveOperationException | URISyntaxException | LinkageError absent) {
            return null;
        }
    }

    /** Names what they read from a folder of the class path. */
    static void noteConfiguration(Path folder, Report report) {
        report.configurationIn(folder);
        Report.files(folder.resolve("kotest.properties")).forEach(report::loaded);
        Report.files(folder.resolve("META-INF/services/org.testng.ITestNGListener")).forEach(report::loaded);
    }

    /** The class whose status turns this one's `assert` on or off; null if it has none. */
    static String assertingClass(ClassFile type) {
        if (type.fields.stream().anyMatch(field -> field.name.equals("$assertionsDisabled"))) {
            return type.name;
        }
        return type.source.endsWith(".kt") && type.constants().contains(KOTLIN_ASSERTIONS + " ENABLED Z") ? KOTLIN_ASSERTIONS : null;
    }

    /** JUnit Pioneer makes each attempt at such a method a test of its own, and aborts those that fail. */
    static boolean isRetrying(TestClasses tests, String className, String method) {
        ClassFile type = tests.classes.get(className);
        return type != null && tests.lineage(type).stream().flatMap(it -> it.methods.stream())
                .anyMatch(it -> it.annotations.contains(RETRYING) && it.name.equals(method));
    }
}
