package probate;

import static probate.Build.REPORT;

import java.io.File;
import java.io.IOException;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.zip.ZipFile;

/** The pinned source, and the jars from elsewhere that stand in for a part of it. */
final class Pinned {
    private static final String MAIN = "src/main/java/";
    private static final List<Path> FILES = new ArrayList<>();
    /** By the name of its class file. */
    private static final Map<String, Path> MAIN_SOURCE = new HashMap<>();
    /** For each jar that was looked into, its class files that have pinned source. */
    private static final Map<File, List<String>> COPIES = new HashMap<>();
    private static final Map<List<Object>, Boolean> COMPARED = new HashMap<>();

    private Pinned() {}

    private static void read() throws IOException {
        if (FILES.isEmpty()) {
            for (String name : Report.listed("pinned")) {
                Path file = Paths.get(System.getenv("PROBATE_ROOT"), name);
                FILES.add(file);
                if (name.contains(MAIN) && name.endsWith(".java")) {
                    MAIN_SOURCE.put(name.substring(name.lastIndexOf(MAIN) + MAIN.length()).replaceFirst("java$", "class"), file);
                }
            }
        }
    }

    /** For a project whose plugin keeps source sets of its own, as Android's does. */
    static synchronized List<Path> beneath(Path folder) throws IOException {
        read();
        return FILES.stream().filter(file -> file.startsWith(folder)).collect(Collectors.toList());
    }

    static synchronized void compareWith(Collection<File> classPath, String task) throws IOException {
        read();
        List<Path> earlier = new ArrayList<>();
        for (File entry : classPath) {
            if (entry.isFile() && entry.getName().endsWith(".jar") && !Module.isBuilt(entry.toPath()) && !copiesIn(entry).isEmpty()) {
                try (URLClassLoader before = Copies.open(earlier)) {
                    List<String> used = copiesIn(entry).stream().filter(name -> before.findResource(name) == null).collect(Collectors.toList());
                    if (!used.isEmpty() && !isBuiltFromPins(entry, used, classPath)) {
                        REPORT.problem("OTHER_SOURCE", task + " is tested against " + entry.getName() + ", whose "
                                + used.get(0) + " is not of the pinned source; depend on the project instead", "");
                    }
                }
            }
            earlier.add(entry.toPath());
        }
    }

    private static List<String> copiesIn(File jar) throws IOException {
        if (!COPIES.containsKey(jar)) {
            try (ZipFile zip = new ZipFile(jar)) {
                COPIES.put(jar, zip.stream().map(Object::toString).filter(MAIN_SOURCE::containsKey).collect(Collectors.toList()));
            }
        }
        return COPIES.get(jar);
    }

    private static boolean isBuiltFromPins(File jar, List<String> names, Collection<File> classPath) throws IOException {
        List<Object> key = Arrays.asList(jar, names);
        if (!COMPARED.containsKey(key)) {
            try (URLClassLoader copy = Copies.open(Arrays.asList(jar.toPath()))) {
                int release = Copies.find(copy, names.get(0).replaceFirst("\\.class$", "")).release();
                String path = classPath.stream().map(File::getPath).collect(Collectors.joining(File.pathSeparator));
                COMPARED.put(key, Copies.areBuiltFrom(names.stream().map(MAIN_SOURCE::get).collect(Collectors.toList()), copy, release, path));
            }
        }
        return COMPARED.get(key);
    }
}
