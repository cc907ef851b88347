package probate;

import static probate.Build.REPORT;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.zip.CRC32;
import org.apache.maven.project.MavenProject;

/**
 * Keeps a typed command from testing stale classes, and deletes nothing. Maven judges by dates, which a restored
 * cache makes false. So classes that are not known to be of this source are dated back, and Maven compiles them again.
 */
final class Freshness {
    private static final FileTime LONG_AGO = FileTime.fromMillis(1000);

    private Freshness() {}

    /** It holds a checksum of the source and the classes, and then the folders of the source. */
    private static Path stamp(MavenProject module) {
        return Paths.get(module.getBuild().getDirectory(), "maven-status", "probate.lst");
    }

    static void ageUnlessKnown(MavenProject module) throws IOException {
        List<String> known = Files.exists(stamp(module)) ? Files.readAllLines(stamp(module)) : Arrays.asList();
        if (known.isEmpty() || !known.get(0).equals(checksum(module, known.subList(1, known.size())))) {
            for (Path file : classes(module)) {
                Files.setLastModifiedTime(file, LONG_AGO);
            }
        }
    }

    /** Once all is compiled. A class that nothing wrote again is harmless, unless it is run or another refers to it. */
    static void check(MavenProject module, Collection<String> run) throws IOException {
        List<Path> files = classes(module);
        Set<Path> stale = new HashSet<>();
        for (Path file : files) {
            if (Files.getLastModifiedTime(file).equals(LONG_AGO)) {
                stale.add(file);
            }
        }
        if (!stale.isEmpty()) {
            reportUsed(module, files, stale, run);
        } else if (!files.isEmpty()) {
            List<String> lines = new ArrayList<>(module.getCompileSourceRoots());
            lines.addAll(module.getTestCompileSourceRoots());
            lines.add(0, checksum(module, lines));
            Files.createDirectories(stamp(module).getParent());
            Files.write(stamp(module), lines);
        }
    }

    private static void reportUsed(MavenProject module, List<Path> files, Set<Path> stale, Collection<String> run) throws IOException {
        Set<String> used = new HashSet<>(run);
        Set<String> names = new TreeSet<>();
        for (Path file : files) {
            ClassFile type = TestClasses.read(file);
            if (type != null && stale.contains(file)) {
                names.add(type.name);
            } else if (type != null) {
                used.add(type.parent);
                used.addAll(type.interfaces);
                type.constants().forEach(constant -> used.add(constant.split(" ", 2)[0]));
            }
        }
        // Other modules may use what this one did not compile at all.
        boolean isUnbuilt = stale.size() == files.size();
        names.stream().filter(name -> isUnbuilt || used.contains(name)).findFirst().ifPresent(name -> REPORT.problem("OTHER_SOURCE",
                name + " in " + module.getArtifactId() + " is left from an earlier build; run `mvn clean test`", ""));
    }

    private static List<Path> classes(MavenProject module) {
        List<Path> files = Report.files(Paths.get(module.getBuild().getOutputDirectory()));
        files.addAll(Report.files(Paths.get(module.getBuild().getTestOutputDirectory())));
        files.removeIf(file -> !file.toString().endsWith(".class") || file.toString().endsWith("-info.class"));
        return files;
    }

    private static String checksum(MavenProject module, List<String> sourceFolders) throws IOException {
        List<Path> files = Build.sources(module, sourceFolders);
        files.addAll(classes(module));
        CRC32 sum = new CRC32();
        // The folders are absolute, so a build that was moved here is not known.
        sum.update(module.getBasedir().toString().getBytes(StandardCharsets.UTF_8));
        for (Path file : files) {
            byte[] bytes = Files.readAllBytes(file);
            sum.update(ByteBuffer.allocate(8).putInt(file.toString().hashCode()).putInt(bytes.length).array());
            sum.update(bytes);
        }
        return String.valueOf(sum.getValue());
    }
}
