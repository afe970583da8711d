package io.shardfold.internal.copy.format;

import java.util.Arrays;

/** A growing buffer for one thread. {@code ByteArrayOutputStream} would take a lock several times for each row. */
public final class ByteBuilder {
    private byte[] array = new byte[256];
    private int size;

    public void add(int oneByte) {
        reserve(1);
        array[size++] = (byte) oneByte;
    }

    void add(byte[] bytes) {
        add(bytes, 0, bytes.length);
    }

    public void add(byte[] bytes, int offset, int length) {
        reserve(length);
        System.arraycopy(bytes, offset, array, size, length);
        size += length;
    }

    private void reserve(int more) {
        if (more > array.length - size) {
            array = Arrays.copyOf(array, Math.max(Math.addExact(size, more), 2 * array.length));
        }
    }

    public int size() {
        return size;
    }

    /** Gives what it holds, and is then empty. */
    public byte[] take() {
        byte[] held = Arrays.copyOf(array, size);
        size = 0;
        return held;
    }
}
