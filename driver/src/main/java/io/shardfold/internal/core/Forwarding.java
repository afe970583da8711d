package io.shardfold.internal.core;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/**
 * Makes instances of an abstract class that implements a wide interface, and passes many of its methods on to another
 * object. The class says which with {@link Receives}. Given {@code @Receives("getInt") ResultSet row()}, a subclass is
 * generated, once, that has <code>int getInt(int column) { return row().getInt(column); }</code>. Unlike a call through a
 * proxy, that boxes nothing and uses no reflection.
 */
public record Forwarding<T>(Class<T> type, MethodHandle constructor) {
    /** Marks a method without parameters, whose result receives the calls of some methods that are still abstract. */
    @Retention(RetentionPolicy.RUNTIME)
    @Target(ElementType.METHOD)
    public @interface Receives {
        /** Their names, or patterns for them, with white space between. */
        String value();
    }

    /** The class must have one constructor. */
    public static <T> Forwarding<T> of(Class<T> type) {
        MethodType signature = MethodType.methodType(void.class, type.getDeclaredConstructors()[0].getParameterTypes());
        try {
            String parent = Type.getInternalName(type);
            ClassWriter subclass = new ClassWriter(ClassWriter.COMPUTE_MAXS);
            subclass.visit(Opcodes.V17, Opcodes.ACC_PUBLIC, parent + "$Generated", null, parent, null);
            addCall(subclass, parent, "<init>", signature, null);
            List<Method> missing = new ArrayList<>(List.of(type.getMethods()));
            missing.removeIf(method -> !Modifier.isAbstract(method.getModifiers()));
            for (Method receiver : receivers(type)) {
                String listed = receiver.getAnnotation(Receives.class).value();
                Pattern names = Pattern.compile(listed.strip().replaceAll("\\s+", "|"));
                for (Method method : List.copyOf(missing)) {
                    if (method.getDeclaringClass().isAssignableFrom(receiver.getReturnType())
                            && names.matcher(method.getName()).matches()) {
                        MethodType own = MethodType.methodType(method.getReturnType(), method.getParameterTypes());
                        addCall(subclass, parent, method.getName(), own, receiver);
                        missing.remove(method);
                    }
                }
            }
            MethodHandles.Lookup lookup = MethodHandles.privateLookupIn(type, MethodHandles.lookup());
            MethodHandle constructor = lookup.findConstructor(lookup.defineClass(subclass.toByteArray()), signature)
                    .asType(signature.generic());
            return new Forwarding<>(type, constructor.asSpreader(Object[].class, signature.parameterCount()));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("cannot generate the subclass of " + type.getName(), e);
        }
    }

    /** Adds a method that calls its namesake: on what the receiver gives, or without one in the parent class. */
    private static void addCall(
            ClassWriter subclass, String parent, String name, MethodType signature, @Nullable Method receiver) {
        String descriptor = signature.toMethodDescriptorString();
        MethodVisitor code = subclass.visitMethod(Opcodes.ACC_PUBLIC, name, descriptor, null, null);
        code.visitVarInsn(Opcodes.ALOAD, 0);
        if (receiver != null) {
            code.visitMethodInsn(
                    Opcodes.INVOKEVIRTUAL, parent, receiver.getName(), Type.getMethodDescriptor(receiver), false);
        }
        int slot = 1;
        for (Type argument : Type.getArgumentTypes(descriptor)) {
            code.visitVarInsn(argument.getOpcode(Opcodes.ILOAD), slot);
            slot += argument.getSize();
        }
        if (receiver == null) {
            code.visitMethodInsn(Opcodes.INVOKESPECIAL, parent, name, descriptor, false);
        } else {
            code.visitMethodInsn(
                    Opcodes.INVOKEINTERFACE, Type.getInternalName(receiver.getReturnType()), name, descriptor, true);
        }
        code.visitInsn(Type.getReturnType(descriptor).getOpcode(Opcodes.IRETURN));
        code.visitMaxs(0, 0);
    }

    /** Those of a superclass come first. */
    private static List<Method> receivers(Class<?> type) {
        List<Method> receivers = type == Object.class ? new ArrayList<>() : receivers(type.getSuperclass());
        Stream.of(type.getDeclaredMethods())
                .filter(method -> method.isAnnotationPresent(Receives.class))
                .forEach(receivers::add);
        return receivers;
    }

    public T create(Object... arguments) throws SQLException {
        try {
            return type.cast((Object) constructor.invokeExact(arguments));
        } catch (SQLException | RuntimeException | Error e) {
            throw e;
        } catch (Throwable undeclared) {
            throw new IllegalStateException(undeclared);
        }
    }
}
