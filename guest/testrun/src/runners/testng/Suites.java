package probate;

import java.io.IOException;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.testng.IConfigurationListener;
import org.testng.IDataProviderListener;
import org.testng.IDataProviderMethod;
import org.testng.ISuite;
import org.testng.ISuiteListener;
import org.testng.ITestContext;
import org.testng.ITestListener;
import org.testng.ITestNGMethod;
import org.testng.ITestResult;
import org.testng.SkipException;
import org.testng.TestNG;

/** Starts TestNG as its `main` would, and listens to it. */
public final class Suites implements ISuiteListener, ITestListener, IConfigurationListener, IDataProviderListener {
    /** The bit of TestNG's exit status that stands for a failure. Others stand for skips and for retries. */
    private static final int FAILURE = 1;

    /** One method in one `<test>`. It is announced at once, and its later invocations as they start. */
    private static final class Planned {
        String id;
        String other;
        String unused;
        boolean mayHaveNoRow;
        int invocations;
        /** The key of the invocation that each thread has started. */
        final Map<Thread, String> running = new HashMap<>();
        /** The key of a test whose attempt has just failed. The next attempt follows in the same thread. */
        final Map<Thread, String> retried = new HashMap<>();
    }

    private final Project project;
    private final Report report;
    private final Map<List<Object>, Planned> methods = new HashMap<>();
    /** Each class and `class#method` that TestNG found. */
    private final Set<String> found = new HashSet<>();
    /** What failed outside a test. TestNG gives it as the reason for each skip that follows. */
    private final Map<Throwable, Boolean> causes = new IdentityHashMap<>();
    /** Each `<test>` that has not finished. When a parallel suite's time is up, TestNG leaves them behind in silence. */
    private final Set<ITestContext> open = new HashSet<>();
    private int count;
    private boolean hasFailed;

    private Suites(Project project) {
        this.project = project;
        report = project.report;
    }

    public static void main(String[] given) throws IOException {
        Suites listener = new Suites(new Project());
        List<String> arguments = new ArrayList<>(List.of(given));
        List<String> searched = Boolean.getBoolean("probate.search") ? listener.search() : null;
        if (searched != null) {
            arguments.addAll(List.of("-testclass", String.join(",", searched)));
        }
        if (Boolean.getBoolean("testng.mode.dryrun")) {
            listener.report.problem("BODY_NOT_RUN", "under testng.mode.dryrun, every test passes without being called", "");
        }
        int status = List.of().equals(searched) ? 0 : TestNG.privateMain(arguments.toArray(new String[0]), listener).getStatus();
        listener.finish(searched == null ? Set.of() : Set.copyOf(searched));
        System.exit((status & FAILURE) != 0 || listener.hasFailed ? 1 : 0);
    }

    /** The classes that have, or inherit, one of TestNG's annotations. */
    private List<String> search() {
        return project.tests.classes.values().stream()
                .filter(type -> !Modifier.isAbstract(type.self.flags) && type.outer == null && !type.isLocal)
                .filter(type -> project.tests.lineage(type).stream().anyMatch(it -> isMarked(it.self) || it.methods.stream().anyMatch(Suites::isMarked)))
                .map(type -> type.name).collect(Collectors.toList());
    }

    private static boolean isMarked(ClassFile.Member member) {
        return member.annotations.stream().anyMatch(it -> it.matches("org\\.testng\\.annotations\\.(Test|Factory|(Before|After).*)"));
    }

    private synchronized void finish(Set<String> searched) {
        open.forEach(context -> report.emit("stopped", "id", "TestNG did not wait for the <test> " + context.getName()));
        hasFailed |= methods.values().stream().anyMatch(planned -> !planned.retried.isEmpty());
        project.check(found, searched::contains);
        if (searched.isEmpty()) {
            long missed = project.tests.classes.values().stream().filter(type -> !Modifier.isAbstract(type.self.flags))
                    .flatMap(type -> project.tests.testsOf(type).keySet().stream().map(name -> type.name + "#" + name))
                    .filter(id -> !found.contains(id)).count();
            report.emit("deselected", "count", missed);
        }
        project.end();
    }

    /** Here, an interceptor has not yet had its chance to drop a method. */
    @Override
    public synchronized void onStart(ISuite suite) {
        String file = suite.getXmlSuite().getFileName();
        if (file != null && Files.isRegularFile(Path.of(file))) {
            report.loaded(Path.of(file));
        }
        suite.getAllMethods().forEach(this::plan);
        for (ITestNGMethod method : suite.getExcludedMethods()) {
            if (method.isTest() && !method.getEnabled() && found.add(idOf(method))) {
                report.emit("skipped", "key", announce(idOf(method), idOf(method), ""), "text", "it is not enabled");
            }
        }
    }

    /** The method's own `getRealClass` may be the base that declares it. */
    private static String classOf(ITestNGMethod method) {
        return (method.getTestClass() == null ? method.getRealClass() : method.getTestClass().getRealClass()).getName();
    }

    private static String idOf(ITestNGMethod method) {
        return classOf(method) + "#" + method.getMethodName();
    }

    private Planned plan(ITestNGMethod method) {
        String place = method.getXmlTest() == null ? "" : method.getXmlTest().getSuite().getName() + "/" + method.getXmlTest().getName() + "/";
        return methods.computeIfAbsent(List.of(place, idOf(method), List.of(method.getParameterTypes())), key -> {
            Planned planned = new Planned();
            planned.id = idOf(method);
            planned.other = Boolean.getBoolean("probate.unique") ? place + planned.id : "";
            planned.unused = announce(planned.id, planned.id, planned.other);
            planned.mayHaveNoRow = method.getInvocationCount() == 0;
            found.addAll(List.of(planned.id, classOf(method)));
            return planned;
        });
    }

    private String announce(String id, String origin, String other) {
        String key = String.valueOf(count++);
        project.announce(key, id, origin, other);
        return key;
    }

    @Override
    public synchronized void afterDataProviderExecution(IDataProviderMethod provider, ITestNGMethod method, ITestContext context) {
        if (method.isTest()) {
            plan(method).mayHaveNoRow = true;
        }
    }

    @Override
    public synchronized void onStart(ITestContext context) {
        open.add(context);
    }

    @Override
    public synchronized void onTestStart(ITestResult result) {
        Planned planned = plan(result.getMethod());
        planned.mayHaveNoRow = false;
        planned.running.put(Thread.currentThread(), nextKey(planned));
    }

    private String nextKey(Planned planned) {
        String key = planned.retried.remove(Thread.currentThread());
        if (key == null) {
            planned.invocations++;
            key = planned.unused != null ? planned.unused : announce(planned.id + "[" + planned.invocations + "]", planned.id, planned.other);
            planned.unused = null;
        }
        return key;
    }

    /** TestNG says nothing of a method whose provider gives no row. One that it never came to stays without a result. */
    @Override
    public synchronized void onFinish(ITestContext context) {
        open.remove(context);
        for (ITestNGMethod method : context.getAllTestMethods()) {
            Planned planned = plan(method);
            if (planned.mayHaveNoRow && planned.unused != null) {
                report.emit("skipped", "key", planned.unused, "text", "it has no invocation");
                planned.unused = null;
            }
        }
    }

    private synchronized void settle(String event, ITestResult result, boolean isRetried) {
        Planned planned = plan(result.getMethod());
        String started = planned.running.remove(Thread.currentThread());
        String key = started != null ? started : nextKey(planned);
        if (isRetried) {
            planned.retried.put(Thread.currentThread(), key);
        }
        hasFailed |= event.equals("failed") && !isRetried;
        String text = event.equals("passed") ? "" : Project.trace(result.getThrowable());
        report.emit(event, "key", key, "text", text, "ms", result.getEndMillis() - result.getStartMillis());
    }

    @Override
    public void onTestSuccess(ITestResult result) {
        settle("passed", result, false);
    }

    @Override
    public void onTestFailure(ITestResult result) {
        settle("failed", result, false);
    }

    @Override
    public void onTestFailedButWithinSuccessPercentage(ITestResult result) {
        settle("failed", result, true);
    }

    /** TestNG calls it a skip too when an attempt is retried, and when a data provider throws. */
    @Override
    public synchronized void onTestSkipped(ITestResult result) {
        boolean isExcused = result.getThrowable() == null || !result.getSkipCausedBy().isEmpty();
        Map<Throwable, Boolean> seen = new IdentityHashMap<>();
        for (Throwable cause = result.getThrowable(); cause != null && seen.put(cause, true) == null; cause = cause.getCause()) {
            isExcused |= cause instanceof SkipException || causes.containsKey(cause) || String.valueOf(cause.getMessage()).contains("depends on not successfully");
        }
        settle(result.wasRetried() || !isExcused ? "failed" : "skipped", result, result.wasRetried());
    }

    @Override
    public synchronized void onConfigurationFailure(ITestResult result) {
        hasFailed = true;
        causes.put(result.getThrowable(), true);
        report.emit("error", "id", idOf(result.getMethod()), "text", Project.trace(result.getThrowable()));
    }
}
