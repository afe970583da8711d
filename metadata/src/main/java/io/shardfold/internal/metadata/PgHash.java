package io.shardfold.internal.metadata;

/** PostgreSQL's hash functions as a little-endian server computes them: Bob Jenkins's lookup3, with its own seed. */
final class PgHash {
    private static final int SEED = 0x9e3779b9 + 3923095;

    private PgHash() {}

    /** {@code hashint8}, which agrees with {@code hashint4} and {@code hashint2} wherever they apply. */
    static int ofInteger(long value) {
        int high = (int) (value >>> 32);
        int folded = (int) value ^ (value >= 0 ? high : ~high);
        int start = SEED + Integer.BYTES;
        return finish(start + folded, start, start);
    }

    /** {@code hash_any}, which is behind {@code hashtext} and {@code uuid_hash}. */
    static int ofBytes(byte[] bytes) {
        int a = SEED + bytes.length;
        int b = a;
        int c = a;
        int at = 0;
        for (; bytes.length - at >= 12; at += 12) {
            a += word(bytes, at);
            b += word(bytes, at + 4);
            c += word(bytes, at + 8);
            a = (a - c) ^ Integer.rotateLeft(c, 4);
            c += b;
            b = (b - a) ^ Integer.rotateLeft(a, 6);
            a += c;
            c = (c - b) ^ Integer.rotateLeft(b, 8);
            b += a;
            a = (a - c) ^ Integer.rotateLeft(c, 16);
            c += b;
            b = (b - a) ^ Integer.rotateLeft(a, 19);
            a += c;
            c = (c - b) ^ Integer.rotateLeft(b, 4);
            b += a;
        }
        // The tail leaves the lowest byte of c alone.
        return finish(a + word(bytes, at), b + word(bytes, at + 4), c + (word(bytes, at + 8) << 8));
    }

    /** Four bytes, lowest first, with zeros past the end. */
    private static int word(byte[] bytes, int at) {
        int word = 0;
        for (int i = Math.min(at + 4, bytes.length) - 1; i >= at; i--) {
            word = (word << 8) | (bytes[i] & 0xff);
        }
        return word;
    }

    private static int finish(int a, int b, int c) {
        c = (c ^ b) - Integer.rotateLeft(b, 14);
        a = (a ^ c) - Integer.rotateLeft(c, 11);
        b = (b ^ a) - Integer.rotateLeft(a, 25);
        c = (c ^ b) - Integer.rotateLeft(b, 16);
        a = (a ^ c) - Integer.rotateLeft(c, 4);
        b = (b ^ a) - Integer.rotateLeft(a, 14);
        return (c ^ b) - Integer.rotateLeft(b, 24);
    }
}
