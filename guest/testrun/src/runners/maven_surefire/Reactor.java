package probate;

import static probate.Build.REPORT;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.maven.AbstractMavenLifecycleParticipant;
import org.apache.maven.MavenExecutionException;
import org.apache.maven.execution.MavenSession;
import org.apache.maven.project.MavenProject;

/** Before Maven builds anything: names the POMs, says what is left out, and sees that nothing stale is used. */
public final class Reactor extends AbstractMavenLifecycleParticipant {
    /** It keeps the folder out of a drafted request. */
    private static final String CACHE_TAG = "Signature: 8a477f597d28d172789f06886806bc55";
    /** Set on the command line or for the JVM, these leave tests out. */
    private static final String[] FILTERS = {
        "groups", "excludedGroups", "skipITs", "surefire.includes", "surefire.excludes", "surefire.includesFile",
        "surefire.excludesFile", "surefire.suiteXmlFiles", "surefire.includeJUnit5Engines", "surefire.excludeJUnit5Engines",
        "failsafe.includes", "failsafe.excludes", "failsafe.includesFile", "failsafe.excludesFile", "failsafe.suiteXmlFiles",
    };

    @Override
    public void afterProjectsRead(MavenSession session) throws MavenExecutionException {
        noteScope(session);
        try {
            Path repository = Paths.get(session.getLocalRepository().getBasedir());
            Set<String> declared = new HashSet<>(Report.listed("build-folders"));
            for (MavenProject module : session.getProjects()) {
                for (MavenProject model = module; model != null; model = model.getParent()) {
                    if (model.getFile() != null && !model.getFile().toPath().startsWith(repository)) {
                        REPORT.loaded(model.getFile().toPath());
                    }
                }
                if (Build.IS_TYPED) {
                    Freshness.ageUnlessKnown(module);
                } else {
                    empty(buildFolder(module, declared));
                }
            }
        } catch (IOException error) {
            throw new MavenExecutionException(error.getMessage(), error);
        }
    }

    private static void noteScope(MavenSession session) {
        Set<MavenProject> built = new HashSet<>(session.getProjects());
        boolean areChosen = !System.getenv("PROBATE_MODULES").isEmpty();
        for (MavenProject module : session.getAllProjects()) {
            boolean isCut = !built.contains(module) || !session.getRequest().isRecursive() && !module.getModules().isEmpty();
            if (isCut && !areChosen) {
                REPORT.emit("focus", "id", "an option leaves modules out, at " + module.getArtifactId());
            }
            module.getModel().getProfiles().stream().flatMap(profile -> profile.getModules().stream())
                    .forEach(name -> REPORT.emit("excused", "path", new File(module.getBasedir(), name)));
        }
        for (String name : FILTERS) {
            String value = session.getUserProperties().getProperty(name, session.getSystemProperties().getProperty(name, ""));
            if (!value.isEmpty() && !value.equals("false")) {
                REPORT.emit("narrowed", "id", "-D" + name + "=" + value);
            }
        }
    }

    /** Nothing is removed but from a folder that the approved plan shows. */
    private static Path buildFolder(MavenProject module, Set<String> declared) throws IOException {
        Path root = Paths.get("").toRealPath();
        Path given = Paths.get(module.getBuild().getDirectory()).normalize();
        Path folder = new File(given.toString()).getCanonicalFile().toPath();
        String name = root.relativize(folder).toString();
        if (!declared.contains(name)) {
            throw new IOException(module.getArtifactId() + " builds in " + name + ", which the plan does not declare.\n"
                    + "Pin the module's pom.xml and nothing in that folder, and give the folder's name as `target`.");
        }
        for (String classes : Arrays.asList(module.getBuild().getOutputDirectory(), module.getBuild().getTestOutputDirectory())) {
            if (!Paths.get(classes).normalize().startsWith(given)) {
                Report.files(Paths.get(classes)).forEach(REPORT::loaded);
            }
        }
        return folder;
    }

    /** The folder itself stays: in a confined run it is a mount. */
    private static void empty(Path folder) throws IOException {
        if (Files.isDirectory(folder, LinkOption.NOFOLLOW_LINKS)) {
            try (Stream<Path> entries = Files.walk(folder)) {
                for (Path entry : entries.skip(1).sorted(Comparator.reverseOrder()).collect(Collectors.toList())) {
                    Files.delete(entry);
                }
            }
        }
        Files.write(Files.createDirectories(folder).resolve("CACHEDIR.TAG"), Arrays.asList(CACHE_TAG));
    }
}
