package probate;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;

/** Packs {@link Watcher} as an agent, and reports what it saw. */
public final class Sightings {
    private static final String AGENT = "agent.jar";

    /** Packs the agent in the report folder that it is given. */
    public static void main(String[] arguments) throws IOException {
        pack(Paths.get(arguments[0]));
    }

    static synchronized Path pack(Path folder) throws IOException {
        Path jar = folder.resolve("tmp").resolve(AGENT);
        if (!Files.exists(jar)) {
            Manifest manifest = new Manifest();
            manifest.getMainAttributes().putValue("Manifest-Version", "1.0");
            manifest.getMainAttributes().putValue("Premain-Class", "probate.Watcher");
            // The JDK's own classes call it.
            manifest.getMainAttributes().putValue("Boot-Class-Path", AGENT);
            try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(jar), manifest)) {
                for (String name : new String[] {"Watcher", "Futures", "ClassFile", "ClassFile$Member", "ClassFile$Visitor"}) {
                    out.putNextEntry(new JarEntry("probate/" + name + ".class"));
                    out.write(Files.readAllBytes(folder.resolve("classes/probate/" + name + ".class")));
                }
            }
        }
        return jar;
    }

    /** Has the agent say which of these classes ran with their assertions off. */
    static void askAbout(Path notesFolder, List<String> asserting) throws IOException {
        Files.write(Files.createDirectories(notesFolder).resolve(Watcher.ASSERTING), asserting);
    }

    static void report(Path notesFolder, Report report) throws IOException {
        Path notes = notesFolder.resolve(Watcher.NOTES);
        if (!Files.exists(notes)) {
            return;
        }
        Map<String, String[]> lost = new LinkedHashMap<>();
        for (String line : new String(Files.readAllBytes(notes), StandardCharsets.UTF_8).split("\n")) {
            String[] fields = line.split("\t", 4);
            if (fields.length < 4) {
                report.emit("stopped", "id", "a note of Probate's agent is cut short");
            } else if (fields[0].equals("lost")) {
                lost.put(fields[1], fields);
            } else if (fields[0].equals("seen")) {
                lost.remove(fields[1]);
            } else {
                assertionsOff(fields[1], report);
            }
        }
        lost.values().forEach(fields -> report.problem("ASSERTION_LOST", fields[2], fields[3]));
    }

    static void assertionsOff(String name, Report report) {
        report.problem("ASSERTIONS_DISABLED", name + " uses `assert`, which is turned off", "");
    }
}
