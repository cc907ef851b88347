package probate;

import java.io.IOException;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.maven.eventspy.EventSpy;
import org.apache.maven.execution.ExecutionEvent;
import org.apache.maven.execution.MavenExecutionResult;
import org.apache.maven.project.MavenProject;

/** Probate's extension for Maven: it names what the build reads, says why it failed, and marks the end. */
public final class Build implements EventSpy {
    static final Report REPORT = new Report();
    /** The operator typed the command, so the build must leave behind what it always does. */
    static final boolean IS_TYPED = !System.getenv("PROBATE_TYPED").isEmpty();

    private static final Pattern ABSENT = Pattern.compile("the artifact (\\S+) has not been downloaded");
    private static final Pattern SOURCE = Pattern.compile(".*\\.(java|kt|groovy|scala)", Pattern.DOTALL);

    /** Plugins add source folders as they run, so this waits for Surefire. */
    static void noteSources(MavenProject module) {
        sources(module, module.getTestCompileSourceRoots()).forEach(REPORT::loaded);
        sources(module, module.getCompileSourceRoots()).forEach(file -> REPORT.emit("source", "path", file));
        Stream.concat(module.getResources().stream(), module.getTestResources().stream())
                .map(resources -> module.getBasedir().toPath().resolve(resources.getDirectory()))
                .filter(folder -> !folder.startsWith(module.getBuild().getDirectory()))
                .forEach(REPORT::configurationIn);
    }

    /** Those that this build did not generate. */
    static List<Path> sources(MavenProject module, List<String> folders) {
        List<Path> files = new ArrayList<>();
        folders.forEach(folder -> files.addAll(sourcesIn(Paths.get(folder))));
        files.removeIf(file -> file.startsWith(module.getBuild().getDirectory()));
        return files;
    }

    static List<Path> sourcesIn(Path folder) {
        List<Path> files = Report.files(folder);
        files.removeIf(file -> !SOURCE.matcher(file.toString()).matches());
        return files;
    }

    /** Maven would only warn of an exception from here. */
    @Override
    public void onEvent(Object event) {
        try {
            if (event instanceof ExecutionEvent) {
                onStep((ExecutionEvent) event);
            } else if (event instanceof MavenExecutionResult) {
                ((MavenExecutionResult) event).getExceptions().forEach(Build::explain);
                REPORT.emit("files", "count", Execution.REPORTS.get());
                REPORT.end();
            }
        } catch (IOException | RuntimeException error) {
            REPORT.problem("REPORT_MISSING", "Probate's extension failed with " + error.getClass().getName(), error.toString());
        }
    }

    private static void onStep(ExecutionEvent step) throws IOException {
        if (step.getType() == ExecutionEvent.Type.MojoSucceeded || step.getType() == ExecutionEvent.Type.MojoFailed) {
            Surefire.ended(step);
        } else if (step.getType() == ExecutionEvent.Type.ProjectSucceeded) {
            Surefire.checkItRan(step.getProject());
        } else if (step.getType() == ExecutionEvent.Type.ProjectSkipped) {
            REPORT.emit("suite", "id", "the module " + step.getProject().getArtifactId());
        }
    }

    private static void explain(Throwable failure) {
        boolean isTold = false;
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            isTold |= Surefire.isReported(cause);
            for (Matcher absent = ABSENT.matcher(String.valueOf(cause.getMessage())); absent.find(); isTold = true) {
                String advice = IS_TYPED ? "run Maven once without --offline" : "install its package, "
                        + "or run `mvn test` once online and name the repository that it fills in MAVEN_REPO_LOCAL";
                REPORT.emit("missing", "id", absent.group(1) + " is not in the offline repository; " + advice);
            }
        }
        if (!isTold) {
            REPORT.emit("unbuilt", "id", "Maven's build failed", "text", Report.text(failure.getMessage()));
        }
    }

    @Override
    public void init(Context context) {}

    @Override
    public void close() {}
}
