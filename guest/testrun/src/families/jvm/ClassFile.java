package probate;

import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * A class as its file describes it (JVMS 4). To load it would need the tests' class path, and would run its code.
 * It is public because the agent has it loaded by another loader than the rest of this package.
 */
public final class ClassFile {
    public static final int LDC = 18;
    public static final int LDC_W = 19;
    public static final int NEW = 187;
    private static final int UTF8 = 1;
    /** By tag, the bytes of an entry in the constant pool. */
    private static final int[] CONSTANT_SIZES = {0, 0, 0, 4, 4, 8, 8, 2, 2, 4, 4, 4, 4, 0, 0, 3, 2, 4, 4, 2, 2};
    /** By opcode, the bytes of an instruction; 0 where that varies. */
    private static final String INSTRUCTION_SIZES = "1111111111111111232332222211111111111111111111111111112222211111"
            + "1111111111111111111111111111111111111111111111111111111111111111"
            + "11113111111111111111111113333333333333333200111111333333355323113311043355";

    public static final class Member {
        public int flags;
        public String name;
        public String descriptor;
        public final Set<String> annotations = new HashSet<>();
        /** One of them has an element `enabled`. */
        public boolean isSwitched;
        /** Of its first statement. */
        public int line;
        /** Where its entry starts in the file, and its instructions. */
        public int start;
        public int code;
        public int codeLength;
    }

    public interface Visitor {
        void instruction(int opcode, String operand);
    }

    public final byte[] bytes;
    /** With dots, as is every name of a class here. */
    public final String name;
    public final String parent;
    public final List<String> interfaces = new ArrayList<>();
    public final List<Member> fields = new ArrayList<>();
    public final List<Member> methods = new ArrayList<>();
    /** Its own flags and annotations. */
    public final Member self = new Member();
    /** The classes and the texts that its annotations name. */
    public final Set<String> mentioned = new HashSet<>();
    /** The class that it is a member of. */
    public String outer;
    public boolean isLocal;
    public String source = "";
    public final int poolEnd;
    public final int methodsStart;
    public final int methodsEnd;
    private final int[] pool;
    private int at;

    public ClassFile(byte[] bytes) {
        this.bytes = bytes;
        pool = new int[u2(8)];
        at = 10;
        for (int index = 1; index < pool.length; index++) {
            pool[index] = at;
            int tag = bytes[at];
            at += 1 + (tag == UTF8 ? 2 + u2(at + 1) : CONSTANT_SIZES[tag]);
            index += CONSTANT_SIZES[tag] == 8 ? 1 : 0;
        }
        poolEnd = at;
        self.flags = next();
        name = constant(next());
        parent = constant(next());
        for (int left = next(); left > 0; left--) {
            interfaces.add(constant(next()));
        }
        members(fields);
        methodsStart = at;
        members(methods);
        methodsEnd = at;
        attributes(self);
    }

    /** The release of Java that it was compiled for. */
    public int release() {
        return u2(6) - 44;
    }

    public int u2(int offset) {
        return (bytes[offset] & 255) << 8 | bytes[offset + 1] & 255;
    }

    private int u4(int offset) {
        return u2(offset) << 16 | u2(offset + 2);
    }

    private int next() {
        at += 2;
        return u2(at - 2);
    }

    /** An entry of the pool, as text that does not depend on the pool's order. */
    private String constant(int index) {
        int entry = pool[index] + 1;
        switch (index == 0 ? 0 : bytes[entry - 1]) {
            case UTF8:
                try {
                    return DataInputStream.readUTF(new DataInputStream(new ByteArrayInputStream(bytes, entry, bytes.length)));
                } catch (IOException error) {
                    throw new UncheckedIOException(error);
                }
            case 3: case 4:
                return String.valueOf(u4(entry));
            case 5: case 6:
                return u4(entry) + ":" + u4(entry + 4);
            case 7:
                return constant(u2(entry)).replace('/', '.');
            case 8:
                return constant(u2(entry));
            case 9: case 10: case 11: case 12:
                return constant(u2(entry)) + " " + constant(u2(entry + 2));
            case 17: case 18:
                return constant(u2(entry + 2));
            default:
                return "";
        }
    }

    /** Its numbers and texts, and the fields and methods that it refers to. */
    public Set<String> constants() {
        Set<String> found = new HashSet<>();
        for (int index = 1; index < pool.length; index++) {
            int tag = pool[index] == 0 ? 0 : bytes[pool[index]];
            if (tag >= 3 && tag <= 11 && tag != 7) {
                found.add(constant(index));
            }
        }
        return found;
    }

    public void walk(Member method, Visitor visitor) {
        for (int offset = 0, size; offset < method.codeLength; offset += size) {
            int here = method.code + offset;
            int opcode = bytes[here] & 255;
            int table = method.code + (offset + 4 & ~3);
            size = opcode == 170 ? table - here + 12 + 4 * (u4(table + 8) - u4(table + 4) + 1)
                    : opcode == 171 ? table - here + 8 + 8 * u4(table + 4)
                    : opcode == 196 ? (bytes[here + 1] == (byte) 132 ? 6 : 4) : INSTRUCTION_SIZES.charAt(opcode) - '0';
            StringBuilder operand = new StringBuilder();
            if (opcode == LDC) {
                operand.append(constant(bytes[here + 1] & 255));
            } else if (opcode == LDC_W || opcode == 20 || opcode >= 178 && opcode <= NEW
                    || opcode == 189 || opcode == 192 || opcode == 193 || opcode == 197) {
                operand.append(constant(u2(here + 1)));
            } else {
                for (int each = 1; each < size; each++) {
                    operand.append(bytes[here + each]).append(' ');
                }
            }
            visitor.instruction(opcode, operand.toString());
        }
    }

    private void members(List<Member> members) {
        for (int left = next(); left > 0; left--) {
            Member member = new Member();
            member.start = at;
            member.flags = next();
            member.name = constant(next());
            member.descriptor = constant(next());
            attributes(member);
            members.add(member);
        }
    }

    private void attributes(Member owner) {
        for (int left = next(); left > 0; left--) {
            String attribute = constant(next());
            int end = at + 4 + u4(at);
            at += 4;
            if (attribute.equals("RuntimeVisibleAnnotations")) {
                for (int count = next(); count > 0; count--) {
                    owner.annotations.add(annotation(owner));
                }
            } else if (attribute.equals("Code")) {
                owner.codeLength = u4(at + 4);
                owner.code = at + 8;
                at = owner.code + owner.codeLength;
                at += 2 + 8 * u2(at);
                attributes(owner);
            } else if (attribute.equals("LineNumberTable") && u2(at) > 0) {
                owner.line = u2(at + 4);
            } else if (attribute.equals("SourceFile")) {
                source = constant(next());
            } else if (attribute.equals("InnerClasses")) {
                for (int entry = at + 2; entry < end; entry += 8) {
                    if (constant(u2(entry)).equals(name)) {
                        isLocal = u2(entry + 2) == 0;
                        outer = isLocal ? null : constant(u2(entry + 2));
                        self.flags = u2(entry + 6);
                    }
                }
            }
            at = end;
        }
    }

    private String annotation(Member owner) {
        String type = typeName(constant(next()));
        for (int left = next(); left > 0; left--) {
            owner.isSwitched |= constant(next()).equals("enabled");
            value(owner);
        }
        return type;
    }

    private void value(Member owner) {
        int tag = bytes[at++];
        if (tag == '@') {
            annotation(owner);
        } else if (tag == '[') {
            for (int left = next(); left > 0; left--) {
                value(owner);
            }
        } else {
            String value = constant(next());
            mentioned.add(tag == 'c' ? typeName(value) : value);
            at += tag == 'e' ? 2 : 0;
        }
    }

    private static String typeName(String descriptor) {
        return descriptor.startsWith("L") ? descriptor.substring(1, descriptor.length() - 1).replace('/', '.') : descriptor;
    }
}
