package probate;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Modifier;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import probate.ClassFile.Member;

/** The compiled tests of one run: which methods are marked as tests, and where their source is. */
final class TestClasses {
    static final String JUPITER = "org.junit.jupiter.api.";
    static final String FACTORY = JUPITER + "TestFactory";
    static final String JUNIT_4 = "org.junit.Test";
    static final String TESTNG = "org.testng.annotations.Test";
    static final String[] JUPITER_TESTS = {
        JUPITER + "Test", JUPITER + "RepeatedTest", JUPITER + "TestTemplate", "org.junit.jupiter.params.ParameterizedTest", FACTORY
    };
    static final int SYNTHETIC = 0x1000;

    /** A test method, with the class that declares it. */
    static final class Test {
        final ClassFile owner;
        final Member method;

        Test(ClassFile owner, Member method) {
            this.owner = owner;
            this.method = method;
        }
    }

    final Map<String, ClassFile> classes = new TreeMap<>();
    private final Map<String, List<Path>> sourcesByName = new HashMap<>();
    private final Map<ClassFile, Path> files = new HashMap<>();
    private final Map<Path, List<String>> lines = new HashMap<>();
    private final Map<ClassFile, Map<String, Test>> tests = new HashMap<>();

    TestClasses(Collection<Path> folders, Collection<Path> sources) throws IOException {
        for (Path folder : folders) {
            for (Path file : Report.files(folder)) {
                ClassFile type = read(file);
                // Any other is a fixture that was copied there.
                if (type != null && file.equals(folder.resolve(type.name.replace('.', '/') + ".class"))) {
                    classes.putIfAbsent(type.name, type);
                    files.put(type, file);
                }
            }
        }
        sources.forEach(file -> sourcesByName.computeIfAbsent(file.getFileName().toString(), name -> new ArrayList<>()).add(file));
    }

    /** Null for a file that is no class. */
    static ClassFile read(Path file) throws IOException {
        try {
            return file.toString().endsWith(".class") ? new ClassFile(Files.readAllBytes(file)) : null;
        } catch (IndexOutOfBoundsException | UncheckedIOException malformed) {
            return null;
        }
    }

    /** Itself first, then those of its superclasses and interfaces that are among the tests. */
    List<ClassFile> lineage(ClassFile type) {
        List<ClassFile> lineage = new ArrayList<>(Arrays.asList(type));
        for (int at = 0; at < lineage.size(); at++) {
            List<String> names = new ArrayList<>(lineage.get(at).interfaces);
            names.add(0, lineage.get(at).parent);
            names.stream().map(classes::get).filter(next -> next != null && !lineage.contains(next)).forEach(lineage::add);
        }
        return lineage;
    }

    ClassFile outerOf(ClassFile type) {
        return type.outer == null ? null : classes.get(type.outer);
    }

    /** Directly, or through an annotation of the project's own. */
    boolean bears(Member member, String... wanted) {
        List<String> found = new ArrayList<>(member.annotations);
        for (int at = 0; at < found.size(); at++) {
            if (classes.containsKey(found.get(at))) {
                classes.get(found.get(at)).self.annotations.stream().filter(it -> !found.contains(it)).forEach(found::add);
            }
        }
        return Arrays.stream(wanted).anyMatch(found::contains);
    }

    boolean inherits(ClassFile type, String annotation) {
        return lineage(type).stream().anyMatch(each -> bears(each.self, annotation));
    }

    boolean isMarked(Member method) {
        return !method.annotations.isEmpty() && (method.flags & SYNTHETIC) == 0
                && (bears(method, JUPITER_TESTS) || bears(method, JUNIT_4, TESTNG));
    }

    static boolean isNamedAsTest(Member method) {
        return method.name.startsWith("test") && method.descriptor.equals("()V")
                && (method.flags & (Modifier.PRIVATE | Modifier.STATIC | Modifier.ABSTRACT | SYNTHETIC)) == 0;
    }

    /** Jupiter and TestNG pass over these in silence. JUnit 4 fails the class. */
    boolean isIneligible(Member method) {
        boolean returns = !method.descriptor.endsWith(")V");
        if (!bears(method, JUPITER_TESTS)) {
            return returns && bears(method, TESTNG);
        }
        return (method.flags & (Modifier.PRIVATE | Modifier.STATIC)) != 0 || returns != bears(method, FACTORY);
    }

    /** By name, those that it declares or inherits. */
    Map<String, Test> testsOf(ClassFile type) {
        if (!tests.containsKey(type)) {
            Map<String, Test> found = new LinkedHashMap<>();
            Set<String> overridden = new HashSet<>();
            List<ClassFile> lineage = lineage(type);
            boolean isJUnit3 = lineage.stream().anyMatch(each -> each.parent.equals("junit.framework.TestCase"));
            for (ClassFile owner : lineage) {
                for (Member method : owner.methods) {
                    boolean isNearest = (method.flags & SYNTHETIC) == 0 && overridden.add(method.name + method.descriptor);
                    if (isNearest && (isMarked(method) || isJUnit3 && isNamedAsTest(method))) {
                        found.putIfAbsent(method.name, new Test(owner, method));
                    }
                }
            }
            tests.put(type, found);
        }
        return tests.get(type);
    }

    /** Those with an `assert` statement. */
    List<String> asserting() {
        List<String> names = new ArrayList<>();
        for (ClassFile type : classes.values()) {
            if (type.fields.stream().anyMatch(field -> field.name.equals("$assertionsDisabled"))) {
                names.add(type.name);
            }
        }
        return names;
    }

    Path sourceOf(ClassFile type) {
        List<Path> namesakes = sourcesByName.getOrDefault(type.source, Arrays.asList(files.get(type)));
        String inPackage = type.name.substring(0, type.name.lastIndexOf('.') + 1).replace('.', '/') + type.source;
        return namesakes.stream().filter(file -> file.endsWith(inPackage)).findFirst().orElse(namesakes.get(0));
    }

    /** A class file knows the line of a method's first statement. Its name is on that line, or not far above. */
    int lineOf(ClassFile owner, Member method) {
        List<String> text = lines.computeIfAbsent(sourceOf(owner), TestClasses::linesOf);
        for (int line = Math.min(method.line, text.size()); line > Math.max(0, method.line - 30); line--) {
            if (text.get(line - 1).contains(" " + method.name + "(")) {
                return line;
            }
        }
        return method.line;
    }

    /** That of its first constructor, which is the class's own unless one is written out. */
    static int lineOf(ClassFile type) {
        return type.methods.stream().filter(it -> it.name.equals("<init>")).mapToInt(it -> it.line).findFirst().orElse(0);
    }

    private static List<String> linesOf(Path file) {
        try {
            return Arrays.asList(new String(Files.readAllBytes(file), StandardCharsets.UTF_8).split("\n"));
        } catch (IOException error) {
            return new ArrayList<>();
        }
    }
}
