package probate;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Objects;

/** A plugin's goal, whose class is not on this extension's class path. */
final class Mojo {
    private final Object target;

    Mojo(Object target) {
        this.target = target;
    }

    /** Null if this version of the plugin has no such method. */
    Object get(String name) throws ReflectiveOperationException {
        for (Class<?> type = target.getClass(); type != null; type = type.getSuperclass()) {
            for (Method method : type.getDeclaredMethods()) {
                if (method.getName().equals(name) && method.getParameterCount() == 0) {
                    method.setAccessible(true);
                    return method.invoke(target);
                }
            }
        }
        return null;
    }

    boolean is(String name) throws ReflectiveOperationException {
        return Boolean.TRUE.equals(get(name));
    }

    String text(String name) throws ReflectiveOperationException {
        return Objects.toString(get(name), "").trim();
    }

    Collection<?> list(String name) throws ReflectiveOperationException {
        Object value = get(name);
        if (value instanceof Object[]) {
            return Arrays.asList((Object[]) value);
        }
        return value instanceof Collection ? (Collection<?>) value : value == null ? Collections.emptyList() : Collections.singleton(value);
    }

    /** As it was configured, which a getter may not show. */
    String parameter(String name) throws ReflectiveOperationException {
        return Objects.toString(field(name).get(target), "").trim();
    }

    /** A parameter keeps its name from version to version. Its setter comes and goes. */
    void set(String name, Object value) throws ReflectiveOperationException {
        field(name).set(target, value);
    }

    private Field field(String name) throws NoSuchFieldException {
        for (Class<?> type = target.getClass(); type != null; type = type.getSuperclass()) {
            for (Field field : type.getDeclaredFields()) {
                if (field.getName().equals(name)) {
                    field.setAccessible(true);
                    return field;
                }
            }
        }
        throw new NoSuchFieldException(name);
    }
}
