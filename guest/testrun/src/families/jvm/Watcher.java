package probate;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.lang.instrument.Instrumentation;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * The agent in the JVM of the tests. It notes each assertion that ends a thread, or that is put into a future, and
 * whether anyone then asked that future. {@link Sightings} reads the notes. A lambda here would slow each start.
 */
public final class Watcher extends Thread implements Thread.UncaughtExceptionHandler {
    static final String NOTES = "notes";
    static final String ASSERTING = "asserting";
    private static final int MAX_CAUSES = 20;
    private static final String FRAMEWORKS =
            "(java|jdk|junit|kotlin|org\\.(junit|opentest4j|hamcrest|assertj|testng|mockito)|com\\.google\\.common\\.truth)\\..*";

    private static final Map<Throwable, String> KEYS = new IdentityHashMap<>();
    /** What holds a failed assertion that nobody has asked for yet. */
    private static final Map<Object, String> HOLDERS = new IdentityHashMap<>();
    private static volatile boolean holdsAny;
    private static volatile File folder;

    private final Instrumentation jvm;

    private Watcher(Instrumentation jvm) {
        // Without a name it would take "Thread-0" from the tests.
        super("probate");
        this.jvm = jvm;
    }

    public static void premain(String notesFolder, Instrumentation jvm) throws ClassNotFoundException {
        watchThreads(notesFolder);
        Futures.patch(jvm);
        if (new File(folder, ASSERTING).length() > 0) {
            Runtime.getRuntime().addShutdownHook(new Watcher(jvm));
        }
    }

    /** All that can be done in a JVM that has already started. */
    public static void watchThreads(String notesFolder) {
        folder = new File(notesFolder);
        if (Thread.getDefaultUncaughtExceptionHandler() == null) {
            Thread.setDefaultUncaughtExceptionHandler(new Watcher(null));
        }
    }

    @Override
    public void uncaughtException(Thread thread, Throwable thrown) {
        Throwable assertion = assertionIn(thrown);
        if (assertion != null) {
            lost(assertion, "in another thread");
        }
        // As the JVM does when there is no handler.
        if (!thrown.getClass().getName().equals("java.lang.ThreadDeath")) {
            System.err.print("Exception in thread \"" + thread.getName() + "\" ");
            thrown.printStackTrace(System.err);
        }
    }

    public static void stored(Object holder, Throwable thrown) {
        Throwable assertion = assertionIn(thrown);
        if (assertion != null) {
            synchronized (HOLDERS) {
                if (!KEYS.containsKey(assertion)) {
                    KEYS.put(assertion, lost(assertion, "in a future that nobody asked"));
                }
                HOLDERS.put(holder, KEYS.get(assertion));
                holdsAny = true;
            }
        }
    }

    public static void asked(Object holder) {
        if (holdsAny) {
            synchronized (HOLDERS) {
                if (HOLDERS.containsKey(holder) && !isOnlyAwaited()) {
                    note("seen", HOLDERS.remove(holder), "", "");
                }
            }
        }
    }

    /** For Java 8, where the future is null if another thread came first. The patched method does the rest. */
    public static void askedOf(Object future) {
        if (holdsAny && future != null) {
            ((CompletableFuture<?>) future).isCompletedExceptionally();
        }
    }

    /** `invokeAll` waits for a task by asking for its outcome, and drops the answer. */
    private static boolean isOnlyAwaited() {
        for (StackTraceElement frame : new Throwable().getStackTrace()) {
            if (!frame.getClassName().matches("(probate|java\\.util\\.concurrent)\\..*")) {
                break;
            } else if (frame.getMethodName().equals("invokeAll")) {
                return true;
            }
        }
        return false;
    }

    /** A task that is cancelled often answers the interrupt with `new AssertionError(e)`, which asserts nothing. */
    private static Throwable assertionIn(Throwable thrown) {
        Throwable found = null;
        for (int depth = 0; thrown != null && depth < MAX_CAUSES; thrown = thrown.getCause(), depth++) {
            if (thrown instanceof InterruptedException || thrown instanceof InterruptedIOException) {
                return null;
            }
            found = thrown instanceof AssertionError ? thrown : found;
        }
        return found;
    }

    private static String lost(Throwable assertion, String how) {
        String place = "an assertion";
        for (StackTraceElement frame : assertion.getStackTrace()) {
            if (!frame.getClassName().matches(FRAMEWORKS)) {
                place = frame.getFileName() + ":" + frame.getLineNumber();
                break;
            }
        }
        String key = System.nanoTime() + "-" + System.identityHashCode(assertion);
        note("lost", key, place + " failed " + how, assertion.toString());
        return key;
    }

    /** At the JVM's end. A runner turns assertions on only after the agent has started. */
    @Override
    public void run() {
        try {
            Set<String> asserting = new HashSet<>(Files.readAllLines(new File(folder, ASSERTING).toPath()));
            for (Class<?> type : jvm.getAllLoadedClasses()) {
                boolean isOwn = type.getClassLoader() == ClassLoader.getSystemClassLoader() && asserting.contains(type.getName());
                if (isOwn && !type.desiredAssertionStatus()) {
                    note("off", type.getName(), "", "");
                }
            }
        } catch (IOException error) {
            error.printStackTrace();
        }
    }

    /** In one write, since several forks share the file. */
    private static void note(String kind, String key, String place, String text) {
        String line = String.join("\t", kind, key, place, text.replaceAll("[\r\n]+", " ")) + "\n";
        try (OutputStream notes = new FileOutputStream(new File(folder, NOTES), true)) {
            notes.write(line.getBytes(StandardCharsets.UTF_8));
        } catch (IOException | SecurityException error) {
            error.printStackTrace();
        }
    }
}
