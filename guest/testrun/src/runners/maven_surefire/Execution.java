package probate;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static probate.Build.REPORT;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.maven.project.MavenProject;

/** One execution of Surefire or Failsafe: it gives the forks their agent, and keeps the reports that they wrote. */
final class Execution {
    static final AtomicInteger REPORTS = new AtomicInteger();
    private static final AtomicInteger COUNT = new AtomicInteger();
    private static final String TESTNG_REPORT = "testng-results.xml";
    private static final Pattern TESTNG_ELEMENT = Pattern.compile(" *<(class|test-method)(?: .*?)? name=\"([^\"]*)\"");
    private static final Pattern OUTPUT = Pattern.compile(" *<(system-out|system-err)><!\\[CDATA\\[");
    private static final String DRY_RUN = "<property name=\"testng.mode.dryrun\" value=\"true\"";
    private static final Pattern BROKEN_FORK = Pattern.compile("timeout=\"true\"|<failureMessage>\\s*[^<\\s]");

    /** The next execution may have a class of the same name. */
    final String prefix = String.format(Locale.ROOT, "file-%05d-", COUNT.incrementAndGet());
    private final Path own = Report.FOLDER.resolve("tmp").resolve(prefix);
    private final Mojo mojo;
    private final File folder;
    private final File summary;
    private final Map<Path, FileTime> earlier;
    private final TestClasses tests;

    Execution(MavenProject module, Mojo mojo, Scan scan) throws ReflectiveOperationException, IOException {
        this.mojo = mojo;
        if (!Build.IS_TYPED) {
            mojo.set("reportsDirectory", own.toFile());
        }
        mojo.set("disableXmlReport", false);
        folder = (File) mojo.get("getReportsDirectory");
        summary = (File) mojo.get("getSummaryFile");
        earlier = written();
        tests = scan.announce(module, prefix);
    }

    void watchAssertions() throws ReflectiveOperationException, IOException {
        List<String> asserting = tests.asserting();
        Sightings.askAbout(own, asserting);
        if (mojo.text("getForkCount").equals("0") || mojo.text("getForkMode").matches("never|none")) {
            Watcher.watchThreads(own.toString());
            if (!mojo.is("effectiveIsEnableAssertions")) {
                asserting.forEach(name -> Sightings.assertionsOff(name, REPORT));
            }
        } else {
            String agent = "-javaagent:" + Sightings.pack(Report.FOLDER) + "=" + own;
            // It comes first, since another agent may load the classes that it patches.
            mojo.set("argLine", "\"" + agent + "\" " + mojo.text("getArgLine"));
        }
    }

    /** False if Failsafe, which fails no build itself, says that a fork did not finish. */
    boolean finish() throws IOException {
        for (Map.Entry<Path, FileTime> report : written().entrySet()) {
            if (report.getValue().equals(earlier.get(report.getKey()))) {
                continue;
            } else if (report.getKey().endsWith(TESTNG_REPORT)) {
                noteRetries(report.getKey());
            } else {
                keep(report.getKey());
            }
        }
        Sightings.report(own, REPORT);
        return summary == null || !summary.exists()
                || !BROKEN_FORK.matcher(new String(Files.readAllBytes(summary.toPath()), ISO_8859_1)).find();
    }

    private Map<Path, FileTime> written() throws IOException {
        Map<Path, FileTime> found = new TreeMap<>();
        File[] reports = folder.listFiles((parent, name) -> name.startsWith("TEST-") && name.endsWith(".xml") || name.equals(TESTNG_REPORT));
        for (File report : reports == null ? new File[0] : reports) {
            found.put(report.toPath(), Files.getLastModifiedTime(report.toPath()));
        }
        return found;
    }

    /** Only TestNG's own report tells an attempt that was retried from a skip. */
    private static void noteRetries(Path report) throws IOException {
        try (BufferedReader in = Files.newBufferedReader(report, ISO_8859_1)) {
            String type = "";
            for (String line; (line = in.readLine()) != null; ) {
                Matcher element = TESTNG_ELEMENT.matcher(line);
                if (element.lookingAt() && element.group(1).equals("class")) {
                    type = element.group(2);
                } else if (element.lookingAt() && line.contains(" retried=\"true\"")) {
                    REPORT.emit("retried", "id", new String((type + "#" + element.group(2)).getBytes(ISO_8859_1), UTF_8));
                }
            }
        }
    }

    /** Without the system properties, which may hold the operator's secrets, or the tests' output, which has no bound. */
    private void keep(Path report) throws IOException {
        Path kept = Report.FOLDER.resolve("reports").resolve(prefix + report.getFileName().toString().substring(5));
        try (BufferedReader in = Files.newBufferedReader(report, ISO_8859_1); Writer out = Files.newBufferedWriter(kept, ISO_8859_1)) {
            boolean isHead = true;
            boolean hasSkip = false;
            String leftOutUntil = null;
            for (String line; (line = in.readLine()) != null; ) {
                isHead &= !line.contains("<testcase");
                if (isHead && line.contains(DRY_RUN)) {
                    REPORT.problem("BODY_NOT_RUN", "under testng.mode.dryrun, every test passes without being called", "");
                }
                Matcher output = OUTPUT.matcher(line);
                if (leftOutUntil == null && isHead && line.trim().equals("<properties>")) {
                    leftOutUntil = "</properties>";
                } else if (leftOutUntil == null && output.lookingAt()) {
                    leftOutUntil = "]]></" + output.group(1) + ">";
                }
                if (leftOutUntil == null) {
                    out.write(line + "\n");
                    hasSkip |= line.trim().startsWith("<skipped");
                } else if (line.endsWith(leftOutUntil)) {
                    leftOutUntil = null;
                }
            }
            if (hasSkip) {
                Specs.checkFocus(tests, report.getFileName().toString().replaceFirst("^TEST-([^-]*).*\\.xml$", "$1"), REPORT);
            }
        }
        REPORTS.incrementAndGet();
    }
}
