package probate;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;

/**
 * An agent that counts the workers which started, and those which Gradle itself ended. Gradle may take a worker that
 * exits with status 0 for one that finished, and call the test that was running skipped.
 */
public final class Workers extends Thread {
    static final String STARTED = "started";
    static final String ENDED = "ended";
    /** TestNG is to call no test. */
    static final String DRY = "dry";
    private static final String MAIN = "GradleWorkerMain";

    private final String folder;

    private Workers(String folder) {
        super("probate");
        this.folder = folder;
    }

    public static void premain(String folder) throws IOException {
        // A test may start another JVM with this one's options.
        if (System.getProperty("sun.java.command", "").contains(MAIN)) {
            tally(folder, STARTED);
            if (Boolean.getBoolean("testng.mode.dryrun")) {
                tally(folder, DRY);
            }
            Runtime.getRuntime().addShutdownHook(new Workers(folder));
        }
    }

    @Override
    public void run() {
        for (StackTraceElement[] stack : getAllStackTraces().values()) {
            for (int at = 1; at < stack.length; at++) {
                if (stack[at].getClassName().endsWith(MAIN) && stack[at - 1].getMethodName().equals("exit")) {
                    try {
                        tally(folder, ENDED);
                    } catch (IOException error) {
                        error.printStackTrace();
                    }
                }
            }
        }
    }

    /** One byte for each. */
    private static void tally(String folder, String name) throws IOException {
        try (OutputStream file = new FileOutputStream(new File(folder, name), true)) {
            file.write('.');
        }
    }

    static int count(Path folder, String name) {
        return (int) folder.resolve(name).toFile().length();
    }

    static synchronized Path pack() throws IOException {
        Path jar = Report.FOLDER.resolve("tmp/workers.jar");
        if (!Files.exists(jar)) {
            Manifest manifest = new Manifest();
            manifest.getMainAttributes().putValue("Manifest-Version", "1.0");
            manifest.getMainAttributes().putValue("Premain-Class", "probate.Workers");
            try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(jar), manifest)) {
                out.putNextEntry(new JarEntry("probate/Workers.class"));
                out.write(Files.readAllBytes(Report.FOLDER.resolve("classes/probate/Workers.class")));
            }
        }
        return jar;
    }
}
