package probate;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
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
import java.util.regex.Pattern;

/** One execution of Surefire or Failsafe: it gives the forks their agent, and keeps the reports that they wrote. */
final class Execution {
    static final AtomicInteger REPORTS = new AtomicInteger();
    private static final AtomicInteger COUNT = new AtomicInteger();
    private static final Pattern BROKEN_FORK = Pattern.compile("timeout=\"true\"|<failureMessage>\\s*[^<\\s]");

    /** The next execution may have a class of the same name. */
    final String prefix = String.format(Locale.ROOT, "file-%05d-", COUNT.incrementAndGet());
    private final Path own = Report.FOLDER.resolve("tmp").resolve(prefix);
    private final Mojo mojo;
    private final File folder;
    private final File summary;
    private final Map<Path, FileTime> earlier;

    Execution(Mojo mojo) throws ReflectiveOperationException, IOException {
        this.mojo = mojo;
        if (!Build.IS_TYPED) {
            mojo.set("setReportsDirectory", File.class, own.toFile());
        }
        if (mojo.is("isDisableXmlReport")) {
            mojo.set("setDisableXmlReport", boolean.class, false);
        }
        folder = (File) mojo.get("getReportsDirectory");
        summary = (File) mojo.get("getSummaryFile");
        earlier = written();
    }

    void watchAssertions(List<String> asserting) throws ReflectiveOperationException, IOException {
        Sightings.askAbout(own, asserting);
        if (mojo.text("getForkCount").equals("0") || mojo.text("getForkMode").matches("never|none")) {
            Watcher.watchThreads(own.toString());
            if (!mojo.is("effectiveIsEnableAssertions")) {
                asserting.forEach(name -> Sightings.assertionsOff(name, REPORT));
            }
        } else {
            String agent = "-javaagent:" + Sightings.pack(Report.FOLDER) + "=" + own;
            // It comes first, since another agent may load the classes that it patches.
            mojo.set("setArgLine", String.class, "\"" + agent + "\" " + mojo.text("getArgLine"));
        }
    }

    /** False if Failsafe, which fails no build itself, says that a fork did not finish. */
    boolean finish() throws IOException {
        for (Map.Entry<Path, FileTime> report : written().entrySet()) {
            if (!report.getValue().equals(earlier.get(report.getKey()))) {
                keep(report.getKey());
            }
        }
        Sightings.report(own, REPORT);
        return summary == null || !summary.exists()
                || !BROKEN_FORK.matcher(new String(Files.readAllBytes(summary.toPath()), ISO_8859_1)).find();
    }

    private Map<Path, FileTime> written() throws IOException {
        Map<Path, FileTime> found = new TreeMap<>();
        File[] reports = folder.listFiles((parent, name) -> name.startsWith("TEST-") && name.endsWith(".xml"));
        for (File report : reports == null ? new File[0] : reports) {
            found.put(report.toPath(), Files.getLastModifiedTime(report.toPath()));
        }
        return found;
    }

    /** Without the system properties, which may hold the operator's secrets. */
    private void keep(Path report) throws IOException {
        Path kept = Report.FOLDER.resolve("reports").resolve(prefix + report.getFileName().toString().substring(5));
        try (BufferedReader in = Files.newBufferedReader(report, ISO_8859_1); Writer out = Files.newBufferedWriter(kept, ISO_8859_1)) {
            boolean isHead = true;
            boolean isLeftOut = false;
            for (String line; (line = in.readLine()) != null; ) {
                isHead &= !line.contains("<testcase");
                isLeftOut |= isHead && line.trim().equals("<properties>");
                if (!isLeftOut) {
                    out.write(line + "\n");
                }
                isLeftOut &= !line.trim().equals("</properties>");
            }
        }
        REPORTS.incrementAndGet();
    }
}
