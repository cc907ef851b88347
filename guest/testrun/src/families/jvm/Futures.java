package probate;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.reflect.Modifier;
import java.security.ProtectionDomain;
import java.util.Arrays;
import java.util.List;
import probate.ClassFile.Member;

/**
 * Has the JDK's two kinds of future tell {@link Watcher} when they take in a failure, and when they hand one out.
 * Each such method is renamed, and a wrapper takes its name: that needs no branch, and so no stack map.
 */
final class Futures implements ClassFileTransformer {
    private static final String TASK = "java/util/concurrent/FutureTask";
    private static final String PROMISE = "java/util/concurrent/CompletableFuture";
    private static final List<String> TASK_ASKS = Arrays.asList("report", "exceptionNow");
    /** The first argument of these is the outcome; in Java 8, for some, the future that has it. */
    private static final List<String> GIVEN_OUTCOME =
            Arrays.asList("reportGet", "reportJoin", "uniHandle", "uniExceptionally", "uniWhenComplete");
    private static final List<String> PROMISE_ASKS = Arrays.asList("isCompletedExceptionally", "exceptionNow");

    private static final int ILOAD = 21;
    private static final int ALOAD = 25;
    private static final int DUP = 89;
    private static final int IRETURN = 172;
    private static final int ARETURN = 176;
    private static final int RETURN = 177;
    private static final int GETFIELD = 180;
    private static final int INVOKESPECIAL = 183;
    private static final int INVOKESTATIC = 184;
    private static final int FIELD = 9;
    private static final int METHOD = 10;

    private final ByteArrayOutputStream pool = new ByteArrayOutputStream();
    private final ByteArrayOutputStream code = new ByteArrayOutputStream();
    private int constants;

    /** While a transformer is there, every class loads more slowly. */
    static void patch(Instrumentation jvm) throws ClassNotFoundException {
        Futures transformer = new Futures();
        jvm.addTransformer(transformer);
        Class.forName(TASK.replace('/', '.'), false, null);
        Class.forName(PROMISE.replace('/', '.'), false, null);
        jvm.removeTransformer(transformer);
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
        try {
            return TASK.equals(name) || PROMISE.equals(name) ? new Futures().rewrite(name, new ClassFile(bytes.clone())) : null;
        } catch (IOException error) {
            throw new IllegalStateException(error);
        }
    }

    private byte[] rewrite(String owner, ClassFile type) throws IOException {
        constants = type.u2(8);
        ByteArrayOutputStream wrappers = new ByteArrayOutputStream();
        int count = type.methods.size();
        for (Member method : type.methods) {
            code.reset();
            boolean isStatic = Modifier.isStatic(method.flags);
            boolean encodes = method.name.equals("encodeThrowable");
            if (method.name.equals("setException")) {
                code.write(new byte[] {ALOAD, 0, ALOAD, 1});
                tell("stored");
            } else if (owner.equals(TASK) && TASK_ASKS.contains(method.name)) {
                code.write(new byte[] {ALOAD, 0});
                tell("asked");
            } else if (GIVEN_OUTCOME.contains(method.name) || PROMISE_ASKS.contains(method.name)) {
                boolean isGiven = GIVEN_OUTCOME.contains(method.name);
                code.write(new byte[] {ALOAD, (byte) (isGiven && !isStatic ? 1 : 0)});
                if (!isGiven) {
                    refer(GETFIELD, FIELD, PROMISE, "result", "Ljava/lang/Object;");
                }
                tell(isGiven && !method.descriptor.startsWith("(Ljava/lang/Object;") ? "askedOf" : "asked");
            } else if (!encodes) {
                continue;
            }
            String renamed = method.name + "$probate";
            int slots = loadArguments(method);
            refer(isStatic ? INVOKESTATIC : INVOKESPECIAL, METHOD, owner, renamed, method.descriptor);
            if (encodes) {
                code.write(new byte[] {DUP, ALOAD, 0});
                tell("stored");
            }
            code.write(method.descriptor.endsWith(";") ? ARETURN : method.descriptor.endsWith("V") ? RETURN : IRETURN);
            shorts(wrappers, method.flags, type.u2(method.start + 2), type.u2(method.start + 4), 1);
            shorts(wrappers, text("Code"), 0, 12 + code.size(), slots + 3, slots, 0, code.size());
            code.writeTo(wrappers);
            shorts(wrappers, 0, 0);
            put(type.bytes, method.start + 2, text(renamed));
            count++;
        }
        put(type.bytes, 8, constants);
        put(type.bytes, type.methodsStart, count);
        ByteArrayOutputStream whole = new ByteArrayOutputStream();
        whole.write(type.bytes, 0, type.poolEnd);
        pool.writeTo(whole);
        whole.write(type.bytes, type.poolEnd, type.methodsEnd - type.poolEnd);
        wrappers.writeTo(whole);
        whole.write(type.bytes, type.methodsEnd, type.bytes.length - type.methodsEnd);
        return whole.toByteArray();
    }

    /** Each is an object or an `int`. Returns how many there are. */
    private int loadArguments(Member method) {
        String types = (Modifier.isStatic(method.flags) ? "" : "L;") + method.descriptor.substring(1);
        int slots = 0;
        for (int at = 0; types.charAt(at) != ')'; at++) {
            code.write(types.charAt(at) == 'L' ? ALOAD : ILOAD);
            code.write(slots++);
            at = types.charAt(at) == 'L' ? types.indexOf(';', at) : at;
        }
        return slots;
    }

    private void tell(String what) throws IOException {
        String descriptor = what.equals("stored") ? "(Ljava/lang/Object;Ljava/lang/Throwable;)V" : "(Ljava/lang/Object;)V";
        refer(INVOKESTATIC, METHOD, "probate/Watcher", what, descriptor);
    }

    private void refer(int opcode, int tag, String owner, String name, String descriptor) throws IOException {
        code.write(opcode);
        shorts(code, entry(tag, entry(7, text(owner)), entry(12, text(name), text(descriptor))));
    }

    private int text(String text) throws IOException {
        pool.write(1);
        new DataOutputStream(pool).writeUTF(text);
        return constants++;
    }

    private int entry(int tag, int... parts) {
        pool.write(tag);
        shorts(pool, parts);
        return constants++;
    }

    private static void shorts(ByteArrayOutputStream out, int... values) {
        for (int value : values) {
            out.write(value >> 8);
            out.write(value);
        }
    }

    private static void put(byte[] bytes, int offset, int value) {
        bytes[offset] = (byte) (value >> 8);
        bytes[offset + 1] = (byte) value;
    }
}
