package io.shardfold.internal.jdbc.forwarding;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.List;

/**
 * Writes the class file for {@link Forwarding}, as chapter 4 of the JVM Specification lays it out. Its methods have no
 * branches, so it needs none of the analysis for which the driver would otherwise bring a bytecode library.
 */
final class SubclassWriter {
    private static final int JAVA_17 = 61;
    private static final int UTF8 = 1;
    private static final int CLASS = 7;
    private static final int METHOD = 10;
    private static final int INTERFACE_METHOD = 11;
    private static final int NAME_AND_TYPE = 12;

    private static final int ILOAD = 0x15;
    private static final int ALOAD_0 = 0x2a;
    private static final int IRETURN = 0xac;
    private static final int INVOKEVIRTUAL = 0xb6;
    private static final int INVOKESPECIAL = 0xb7;
    private static final int INVOKEINTERFACE = 0xb9;

    /** The instructions that load or return these types follow, in this order, the one for an int. */
    private static final List<Class<?>> AFTER_INT =
            List.of(long.class, float.class, double.class, Object.class, void.class);

    /** A part of the file, which counts its entries. */
    private static final class Section extends DataOutputStream {
        int entries;

        Section() {
            super(new ByteArrayOutputStream());
        }

        void writeShorts(int... values) throws IOException {
            for (int value : values) {
                writeShort(value);
            }
        }

        byte[] bytes() {
            return ((ByteArrayOutputStream) out).toByteArray();
        }
    }

    private final Section constants = new Section();
    private final Section methods = new Section();
    private final Class<?> parent;

    /** The subclass gets a constructor that calls the parent's of this signature. */
    SubclassWriter(Class<?> parent, MethodType constructor) throws IOException {
        this.parent = parent;
        Section code = new Section();
        code.write(ALOAD_0);
        int slots = loadArguments(code, constructor);
        code.write(INVOKESPECIAL);
        code.writeShort(member(METHOD, parent, "<init>", constructor));
        addMethod("<init>", constructor, code, slots);
    }

    /** Adds the method, as {@code return receiver().method(arguments)}. */
    void forward(Method method, Method receiver) throws IOException {
        MethodType signature = MethodType.methodType(method.getReturnType(), method.getParameterTypes());
        Section code = new Section();
        code.write(ALOAD_0);
        code.write(INVOKEVIRTUAL);
        code.writeShort(member(METHOD, parent, receiver.getName(), MethodType.methodType(receiver.getReturnType())));
        int slots = loadArguments(code, signature);
        code.write(INVOKEINTERFACE);
        code.writeShort(member(INTERFACE_METHOD, receiver.getReturnType(), method.getName(), signature));
        code.write(new byte[] {(byte) slots, 0});
        addMethod(method.getName(), signature, code, slots);
    }

    byte[] toBytes() throws IOException {
        int self = classNamed(parent.getName() + "$Generated");
        int superclass = classNamed(parent.getName());
        Section file = new Section();
        file.writeShorts(0xCAFE, 0xBABE, 0, JAVA_17, constants.entries + 1);
        file.write(constants.bytes());
        file.writeShorts(Modifier.PUBLIC | Modifier.FINAL, self, superclass);
        file.writeShorts(0, 0, methods.entries); // no interfaces or fields of its own
        file.write(methods.bytes());
        file.writeShort(0); // no attributes
        return file.bytes();
    }

    /** Gives the slots that {@code this} and the arguments take. */
    private static int loadArguments(Section code, MethodType signature) throws IOException {
        int slot = 1;
        for (Class<?> type : signature.parameterList()) {
            code.write(forType(ILOAD, type));
            code.write(slot);
            slot += type == long.class || type == double.class ? 2 : 1;
        }
        return slot;
    }

    private static int forType(int instructionForInt, Class<?> type) {
        return instructionForInt + 1 + AFTER_INT.indexOf(type.isPrimitive() ? type : Object.class);
    }

    private void addMethod(String name, MethodType signature, Section code, int slots) throws IOException {
        code.write(forType(IRETURN, signature.returnType()));
        methods.entries++;
        methods.writeShorts(Modifier.PUBLIC, text(name), text(signature.toMethodDescriptorString()), 1, text("Code"));
        methods.writeInt(code.size() + 12); // with the fields around it
        methods.writeShorts(slots + 1, slots); // the sizes of the stack, where a result may take two, and of the locals
        methods.writeInt(code.size());
        methods.write(code.bytes());
        methods.writeShorts(0, 0); // no handlers or attributes
    }

    private int member(int kind, Class<?> owner, String name, MethodType signature) throws IOException {
        int nameAndType = constant(NAME_AND_TYPE, text(name), text(signature.toMethodDescriptorString()));
        return constant(kind, classNamed(owner.getName()), nameAndType);
    }

    private int classNamed(String name) throws IOException {
        return constant(CLASS, text(name.replace('.', '/')));
    }

    private int text(String text) throws IOException {
        int index = constant(UTF8);
        constants.writeUTF(text);
        return index;
    }

    /** Adds a constant that refers to earlier ones, and gives its index. */
    private int constant(int kind, int... parts) throws IOException {
        constants.write(kind);
        constants.writeShorts(parts);
        return ++constants.entries;
    }
}
