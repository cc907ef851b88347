package probate;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;

/** What a compiled class shows of Kotest, whose tests are declared only as their spec runs. */
final class Specs {
    private static final String FACTORY = "Lio/kotest/core/factory/TestFactory;";
    /** A title that starts with `f:`, or a call such as `ftest`. */
    private static final Pattern FOCUS = Pattern.compile("(?s)\\s*f:.*"
            + "|\\S+ f(?i:test|context|describe|it|should|expect|feature|scenario|given|when)([-$]\\S*)? \\(Ljava/lang/String;.*");

    private Specs() {}

    static boolean isSpec(TestClasses tests, ClassFile type) {
        return tests.lineage(type).stream().anyMatch(it -> it.parent.startsWith("io.kotest.core.spec.style.") && it.parent.endsWith("Spec"));
    }

    /** For a class in which a test was skipped. Kotest does not say when it skips one for another's focus. */
    static void checkFocus(TestClasses tests, String className, Report report) {
        ClassFile type = tests.classes.get(className);
        if (type == null || !isSpec(tests, type)) {
            return;
        }
        // Only a test at the top can have the focus: the spec's own, a base's, or that of a factory which it includes.
        List<ClassFile> declaring = new ArrayList<>(tests.lineage(type));
        for (int at = 0; at < declaring.size(); at++) {
            Set<String> constants = declaring.get(at).constants();
            if (constants.stream().anyMatch(text -> FOCUS.matcher(text).matches())) {
                report.emit("focus", "id", "a test of " + className + " has the focus, by `f:` or a call such as `ftest`");
                return;
            }
            constants.stream().filter(text -> text.endsWith(FACTORY)).map(text -> tests.classes.get(text.split(" ")[0]))
                    .filter(Objects::nonNull).distinct().filter(it -> !declaring.contains(it)).forEach(declaring::add);
        }
    }
}
