package probate;

import static probate.TestClasses.JUPITER;

import java.lang.reflect.Modifier;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import probate.ClassFile.Member;

/** Finds the classes and the methods that look like tests, and that JUnit or TestNG passes over. */
final class Suspects {
    static final String RUN_WITH = "org.junit.runner.RunWith";
    private static final String[] DISABLED = {JUPITER + "Disabled", "org.junit.Ignore", "org.testng.annotations.Ignore"};

    /** `id` is a class, or `class#method`. It is no suspect if it has a result after all. */
    interface Sink {
        void suspect(String suspicion, String id, Path file, int line);
    }

    private final TestClasses tests;
    private final Sink sink;
    private final Set<String> extended = new HashSet<>();
    private Set<String> named;
    private Set<String> called;

    Suspects(TestClasses tests, Sink sink) {
        this.tests = tests;
        this.sink = sink;
        tests.classes.values().forEach(type -> tests.lineage(type).stream().skip(1).forEach(it -> extended.add(it.name)));
    }

    /** `given` are the classes that the runner was handed. The others may be left out on purpose. */
    void find(Set<String> given, Predicate<String> isLeftOut) {
        Set<ClassFile> examined = new HashSet<>();
        Set<ClassFile> missed = new HashSet<>();
        for (ClassFile type : tests.classes.values()) {
            List<ClassFile> nest = nestOf(type);
            ClassFile top = nest.get(nest.size() - 1);
            boolean isBeneathGiven = nest.stream().anyMatch(it -> given.contains(it.name));
            if (top.isLocal || Modifier.isAbstract(type.self.flags) || !isBeneathGiven && isLeftOut.test(top.name)
                    || nest.stream().anyMatch(it -> tests.bears(it.self, DISABLED))) {
                continue;
            }
            // The class through which this one would be run.
            ClassFile entry = nest.stream().filter(it -> !isNested(it)).findFirst().orElse(top);
            boolean isInner = entry.outer != null && !Modifier.isStatic(entry.self.flags);
            if (given.contains(entry.name) && !isInner || entry != type && extended.contains(entry.name)) {
                tests.lineage(type).stream().filter(examined::add).forEach(this::examine);
            } else if (!tests.testsOf(type).isEmpty() && !isRunOtherwise(entry) && missed.add(entry)) {
                String suspicion = entry.outer == null ? "FILE_WITHOUT_TESTS" : "NOT_COLLECTED";
                sink.suspect(suspicion, entry.name, tests.sourceOf(entry), TestClasses.lineOf(entry));
            }
        }
    }

    /** The methods that only JUnit 4's own runner finds. Nothing but a result shows that it was there. */
    void findWithoutEngine(ClassFile type) {
        if (tests.inherits(type, RUN_WITH) || tests.bears(type.self, DISABLED)
                || type.methods.stream().anyMatch(method -> method.name.equals("suite"))) {
            return;
        }
        tests.testsOf(type).forEach((name, test) -> {
            boolean isOld = tests.bears(test.method, TestClasses.JUNIT_4) || !tests.isMarked(test.method);
            if (isOld && !tests.bears(test.method, DISABLED)) {
                sink.suspect("NOT_COLLECTED", type.name + "#" + name, tests.sourceOf(test.owner), tests.lineOf(test.owner, test.method));
            }
        });
    }

    /** Itself, and the classes around it. */
    private List<ClassFile> nestOf(ClassFile type) {
        List<ClassFile> nest = new ArrayList<>();
        for (ClassFile each = type; each != null && !nest.contains(each); each = tests.outerOf(each)) {
            nest.add(each);
        }
        return nest;
    }

    private boolean isNested(ClassFile type) {
        return type.outer != null && (type.self.flags & (Modifier.STATIC | Modifier.PRIVATE)) == 0
                && tests.inherits(type, JUPITER + "Nested");
    }

    /** As a base, as a member of a suite, as another test's fixture, or by a runner that looks inside its class. */
    private boolean isRunOtherwise(ClassFile type) {
        if (extended.contains(type.name) || Modifier.isAbstract(type.self.flags)
                || nestOf(type).stream().skip(1).anyMatch(it -> tests.inherits(it, RUN_WITH))) {
            return true;
        }
        noteUses();
        return named.contains(type.name);
    }

    private void examine(ClassFile type) {
        for (Member method : type.methods) {
            boolean isMissed = tests.isMarked(method) ? tests.isIneligible(method) : lacksItsMark(type, method);
            if (isMissed && !tests.bears(method, DISABLED)) {
                sink.suspect("NOT_COLLECTED", type.name + "#" + method.name, tests.sourceOf(type), tests.lineOf(type, method));
            }
        }
    }

    /** A `void testTotal()` that nothing calls, in a class that no framework searches by name. */
    private boolean lacksItsMark(ClassFile type, Member method) {
        if (!TestClasses.isNamedAsTest(method) || !method.annotations.isEmpty() || extended.contains(type.name)
                || tests.inherits(type, TestClasses.TESTNG) || tests.inherits(type, RUN_WITH)) {
            return false;
        }
        for (ClassFile each : tests.lineage(type)) {
            boolean isKnown = each.parent.equals("java.lang.Object") || tests.classes.containsKey(each.parent);
            if (!isKnown || !tests.classes.keySet().containsAll(each.interfaces)
                    || each != type && each.methods.stream().anyMatch(it -> it.name.equals(method.name))) {
                return false;
            }
        }
        noteUses();
        return !called.contains(method.name);
    }

    /** It reads every instruction, so it waits until something depends on it. */
    private void noteUses() {
        if (named != null) {
            return;
        }
        named = new HashSet<>();
        called = new HashSet<>();
        for (ClassFile type : tests.classes.values()) {
            Set<String> own = new HashSet<>(type.mentioned);
            called.addAll(type.mentioned);
            type.constants().stream().map(it -> it.split(" ", 3)).forEach(it -> called.add(it[it.length == 3 ? 1 : 0]));
            for (Member method : type.methods) {
                type.walk(method, (opcode, operand) -> {
                    if (opcode == ClassFile.LDC || opcode == ClassFile.LDC_W || opcode == ClassFile.NEW) {
                        own.add(operand);
                    }
                });
            }
            // A class names itself, or one around it, for a logger or a resource.
            own.removeIf(name -> type.name.equals(name) || type.name.startsWith(name + "$"));
            named.addAll(own);
        }
    }
}
