package probate;

import static probate.Build.REPORT;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.zip.ZipFile;
import org.apache.maven.artifact.Artifact;
import org.apache.maven.model.Model;
import org.apache.maven.model.io.xpp3.MavenXpp3Reader;
import org.apache.maven.project.MavenProject;
import org.codehaus.plexus.util.xml.pull.XmlPullParserException;

/** Finds a jar in the repository that stands in for a pinned module, as under `--projects` without `--also-make`. */
final class Installed {
    private static final Set<File> COMPARED = new HashSet<>();
    /** By `group:artifact`. */
    private static Map<String, Model> pinned;

    private Installed() {}

    static synchronized void check(MavenProject module, Path repository) throws IOException {
        for (Artifact jar : module.getArtifacts()) {
            Model model = pinned().get(jar.getGroupId() + ":" + jar.getArtifactId());
            File file = jar.getFile();
            if (model == null || model.getPomFile().equals(module.getFile()) || file == null
                    || !file.toPath().startsWith(repository) || !file.getName().endsWith(".jar")) {
                continue;
            }
            // A library that the tests use may itself use an old release of this project.
            boolean isMeant = jar.getBaseVersion().equals(module.getVersion())
                    || module.getDependencies().stream().anyMatch(it -> it.getArtifactId().equals(jar.getArtifactId()));
            if (isMeant && COMPARED.add(file) && !isSame(jar, model, module)) {
                REPORT.problem("OTHER_SOURCE", module.getArtifactId() + " is tested against " + file.getName()
                        + " from the repository, which is not the pinned " + jar.getArtifactId() + "; build both, as with --also-make", "");
            }
        }
    }

    private static boolean isSame(Artifact jar, Model model, MavenProject user) throws IOException {
        boolean isTests = "tests".equals(jar.getClassifier());
        Path base = model.getProjectDirectory().toPath();
        String named = model.getBuild() == null ? null
                : isTests ? model.getBuild().getTestSourceDirectory() : model.getBuild().getSourceDirectory();
        String usual = isTests ? "src/test" : "src/main";
        Path folder = base.resolve(named == null ? usual : named.replaceFirst("^\\$\\{(project\\.)?basedir}/", ""));
        List<Path> sources = Build.sourcesIn(folder);
        sources.removeIf(file -> file.startsWith(base.resolve(usual).resolve("resources")));
        if (sources.isEmpty()) {
            return true;
        }
        try (URLClassLoader copy = Copies.open(Arrays.asList(jar.getFile().toPath()))) {
            // Only the module's own build can run its annotation processors, or compile another language.
            Path built = base.resolve(isTests ? "target/test-classes" : "target/classes");
            long edited = sources.stream().mapToLong(file -> file.toFile().lastModified()).max().getAsLong();
            boolean isCurrent = Report.files(built).stream()
                    .allMatch(file -> !file.toString().endsWith(".class") || file.toFile().lastModified() >= edited);
            String classPath = user.getArtifacts().stream().map(it -> String.valueOf(it.getFile())).collect(Collectors.joining(":"));
            return isCurrent && Copies.match(built, copy) || Copies.areBuiltFrom(sources, copy, release(jar.getFile()), classPath);
        }
    }

    private static int release(File jar) throws IOException {
        try (ZipFile zip = new ZipFile(jar); URLClassLoader copy = Copies.open(Arrays.asList(jar.toPath()))) {
            String name = zip.stream().map(Object::toString).filter(it -> it.matches("[^-]*\\.class")).findFirst().orElse(".class");
            ClassFile first = Copies.find(copy, name.substring(0, name.lastIndexOf('.')));
            return first == null ? 0 : first.release();
        }
    }

    private static Map<String, Model> pinned() throws IOException {
        if (pinned == null) {
            pinned = new HashMap<>();
            for (String name : Report.listed("poms")) {
                Path pom = Paths.get(name).toAbsolutePath();
                try (InputStream in = Files.newInputStream(pom)) {
                    Model model = new MavenXpp3Reader().read(in, false);
                    model.setPomFile(pom.toFile());
                    boolean inherits = model.getGroupId() == null && model.getParent() != null;
                    pinned.put((inherits ? model.getParent().getGroupId() : model.getGroupId()) + ":" + model.getArtifactId(), model);
                } catch (IOException | XmlPullParserException noModule) {
                    continue;
                }
            }
        }
        return pinned;
    }
}
