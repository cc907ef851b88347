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
import org.apache.maven.model.Resource;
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
        List<Path> files = compiled(module, module.getBuild().getOutputDirectory(), module.getResources());
        files.addAll(compiled(module, module.getBuild().getTestOutputDirectory(), module.getTestResources()));
        return files;
    }

    /** A class among the resources is only copied, and not again while it is the same. */
    private static List<Path> compiled(MavenProject module, String output, List<Resource> resources) {
        Path folder = Paths.get(output);
        List<Path> files = Report.files(folder);
        files.removeIf(file -> !file.toString().endsWith(".class") || file.toString().endsWith("-info.class"));
        for (Resource resource : resources) {
            Path origin = module.getBasedir().toPath().resolve(resource.getDirectory());
            files.removeIf(file -> isCopy(file, origin.resolve(folder.relativize(file))));
        }
        return files;
    }

    private static boolean isCopy(Path file, Path resource) {
        try {
            return Files.exists(resource) && Arrays.equals(Files.readAllBytes(file), Files.readAllBytes(resource));
        } catch (IOException error) {
            return false;
        }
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
