package probate;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileVisitOption;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * What Probate's reporters on the JVM share: the events, each written at once so that a crash loses none.
 * All that Maven loads is written for Java 8.
 */
final class Report {
    private static final int TEXT_LENGTH = 4000;

    /** The run's report folder. */
    static final Path FOLDER = Paths.get(System.getenv("PROBATE_FOLDER"));

    private final OutputStream file;
    private final Set<Path> loaded = new HashSet<>();
    private int lines;

    Report() {
        try {
            // A channel would be closed for good by a test that leaves its thread interrupted.
            file = new FileOutputStream(Files.createFile(FOLDER.resolve("reports/main.jsonl")).toFile());
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
        emit("begin", "run", System.getenv("PROBATE_RUN"));
    }

    /** The fields are names and values by turns. */
    synchronized void emit(String event, Object... fields) {
        StringBuilder line = new StringBuilder("{\"event\":\"").append(event).append('"');
        for (int at = 0; at < fields.length; at += 2) {
            Object value = fields[at + 1];
            line.append(",\"").append(fields[at]).append("\":");
            line.append(value instanceof Number ? value : quoted(String.valueOf(value)));
        }
        try {
            file.write(line.append("}\n").toString().getBytes(StandardCharsets.UTF_8));
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
        lines++;
    }

    /** Names a test file or a configuration. */
    synchronized void loaded(Path path) {
        if (loaded.add(path)) {
            emit("loaded", "path", path);
        }
    }

    /** Names what JUnit reads from a folder of the class path. A service can filter the tests. */
    void configurationIn(Path folder) {
        files(folder.resolve("junit-platform.properties")).forEach(this::loaded);
        files(folder.resolve("META-INF/services")).stream()
                .filter(service -> service.getFileName().toString().startsWith("org.junit."))
                .forEach(this::loaded);
    }

    void problem(String code, String detail, String text) {
        emit("problem", "code", code, "id", detail, "text", text(text));
    }

    /** The lines of one of the profile's own files. */
    static List<String> listed(String name) throws IOException {
        return Files.readAllLines(FOLDER.resolve("profile").resolve(name));
    }

    synchronized void end() {
        emit("end", "count", lines);
    }

    static String text(Object failure) {
        String text = String.valueOf(failure);
        return text.substring(0, Math.min(text.length(), TEXT_LENGTH));
    }

    /** The files at or beneath a path, which need not exist. */
    static List<Path> files(Path start) {
        List<Path> found = new ArrayList<>();
        try {
            Files.walkFileTree(start, EnumSet.of(FileVisitOption.FOLLOW_LINKS), Integer.MAX_VALUE, new SimpleFileVisitor<Path>() {
                @Override
                public FileVisitResult visitFile(Path path, BasicFileAttributes attributes) {
                    if (attributes.isRegularFile()) {
                        found.add(path);
                    }
                    return FileVisitResult.CONTINUE;
                }

                @Override
                public FileVisitResult visitFileFailed(Path path, IOException error) {
                    return FileVisitResult.CONTINUE;
                }
            });
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
        found.sort(null);
        return found;
    }

    private static String quoted(String text) {
        StringBuilder json = new StringBuilder("\"");
        for (char unit : text.toCharArray()) {
            if (unit < ' ' || unit == '"' || unit == '\\') {
                json.append(String.format("\\u%04x", (int) unit));
            } else {
                json.append(unit);
            }
        }
        return json.append('"').toString();
    }
}
