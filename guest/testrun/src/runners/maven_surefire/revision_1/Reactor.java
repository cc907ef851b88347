package probate;

import static probate.Build.REPORT;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.maven.AbstractMavenLifecycleParticipant;
import org.apache.maven.MavenExecutionException;
import org.apache.maven.execution.MavenSession;
import org.apache.maven.project.MavenProject;

/** Before Maven builds anything: names the POMs, and empties each build folder, so that nothing stale is used. */
public final class Reactor extends AbstractMavenLifecycleParticipant {
    /** It keeps the folder out of a drafted request. */
    private static final String CACHE_TAG = "Signature: 8a477f597d28d172789f06886806bc55\n";

    @Override
    public void afterProjectsRead(MavenSession session) throws MavenExecutionException {
        Set<MavenProject> built = new HashSet<>(session.getProjects());
        for (MavenProject module : session.getAllProjects()) {
            if (!built.contains(module) || !session.getRequest().isRecursive() && !module.getModules().isEmpty()) {
                REPORT.emit("focus", "id", "an option leaves modules out, at " + module.getArtifactId());
            }
        }
        try {
            Path repository = Path.of(session.getLocalRepository().getBasedir());
            Set<String> declared = new HashSet<>(Files.readAllLines(REPORT.folder.resolveSibling("profile/build-folders")));
            for (MavenProject module : session.getProjects()) {
                for (MavenProject model = module; model != null; model = model.getParent()) {
                    if (model.getFile() != null && !model.getFile().toPath().startsWith(repository)) {
                        REPORT.loaded(model.getFile().toPath());
                    }
                }
                empty(buildFolder(module, declared));
            }
        } catch (IOException error) {
            throw new MavenExecutionException(error.getMessage(), error);
        }
    }

    /** Nothing is removed but from a folder that the approved plan shows. */
    private static Path buildFolder(MavenProject module, Set<String> declared) throws IOException {
        Path root = Path.of("").toRealPath();
        Path given = Path.of(module.getBuild().getDirectory()).normalize();
        Path folder = new File(given.toString()).getCanonicalFile().toPath();
        String name = root.relativize(folder).toString();
        if (!declared.contains(name)) {
            throw new IOException(module.getArtifactId() + " builds in " + name + ", which the plan does not declare.\n"
                    + "Pin the module's pom.xml and nothing in that folder, and give the folder's name as `target`.");
        }
        for (String classes : List.of(module.getBuild().getOutputDirectory(), module.getBuild().getTestOutputDirectory())) {
            if (!Path.of(classes).normalize().startsWith(given)) {
                Report.files(Path.of(classes)).forEach(REPORT::loaded);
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
        Files.writeString(Files.createDirectories(folder).resolve("CACHEDIR.TAG"), CACHE_TAG);
    }
}
