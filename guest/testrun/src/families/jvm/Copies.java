package probate;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import javax.tools.JavaCompiler;
import javax.tools.ToolProvider;

/** Says whether classes that were built elsewhere, such as an installed jar's, are those of the pinned source. */
final class Copies {
    private Copies() {}

    /** Whether each class in `folder` has the same instructions in `copy`. An empty folder shows nothing. */
    static boolean match(Path folder, URLClassLoader copy) throws IOException {
        boolean hasAny = false;
        for (Path file : Report.files(folder)) {
            ClassFile own = TestClasses.read(file);
            if (own != null && !own.name.endsWith("-info")) {
                ClassFile other = find(copy, own.name);
                if (other == null || !meaning(own).equals(meaning(other))) {
                    return false;
                }
                hasAny = true;
            }
        }
        return hasAny;
    }

    /** Compiles the source for the copy's release of Java, and compares. Source that does not compile is not the copy's. */
    static boolean areBuiltFrom(List<Path> sources, URLClassLoader copy, int release, String classPath) throws IOException {
        JavaCompiler javac = ToolProvider.getSystemJavaCompiler();
        if (javac == null) {
            return false;
        }
        Path folder = Files.createTempDirectory(Report.FOLDER.resolve("tmp"), "copy");
        List<String> arguments = new ArrayList<>(Arrays.asList("-proc:none", "-implicit:none", "-encoding", "UTF-8"));
        arguments.addAll(Arrays.asList("-d", folder.toString(), "-sourcepath", folder.toString(), "-cp", classPath));
        if (javac.isSupportedOption("--release") >= 0) {
            arguments.addAll(Arrays.asList("--release", String.valueOf(Math.max(release, 8))));
        }
        sources.stream().map(Path::toString).filter(it -> it.endsWith(".java") && !it.endsWith("-info.java")).forEach(arguments::add);
        ByteArrayOutputStream unread = new ByteArrayOutputStream();
        return javac.run(null, unread, unread, arguments.toArray(new String[0])) == 0 && match(folder, copy);
    }

    static URLClassLoader open(List<Path> places) throws IOException {
        List<URL> urls = new ArrayList<>();
        for (Path place : places) {
            urls.add(place.toUri().toURL());
        }
        return new URLClassLoader(urls.toArray(new URL[0]), null);
    }

    static ClassFile find(URLClassLoader copy, String name) throws IOException {
        URL place = copy.findResource(name.replace('.', '/') + ".class");
        if (place == null) {
            return null;
        }
        try (InputStream in = place.openStream()) {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            byte[] piece = new byte[8192];
            for (int size; (size = in.read(piece)) > 0; ) {
                bytes.write(piece, 0, size);
            }
            return new ClassFile(bytes.toByteArray());
        }
    }

    /** What a class does, without its lines, the names of its variables, or the order of its pool. */
    private static Set<String> meaning(ClassFile type) {
        Set<String> parts = type.constants();
        parts.add(type.self.flags + type.parent + type.interfaces + type.self.annotations);
        type.fields.forEach(field -> parts.add(field.flags + field.name + field.descriptor + field.annotations));
        for (ClassFile.Member method : type.methods) {
            StringBuilder text = new StringBuilder(method.flags + method.name + method.descriptor + method.annotations);
            type.walk(method, (opcode, operand) -> text.append('\n').append(opcode).append(' ').append(operand));
            parts.add(text.toString());
        }
        return parts;
    }
}
