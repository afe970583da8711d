package io.shardfold.internal.sql.lex;

import java.util.AbstractList;
import java.util.List;
import java.util.Objects;
import java.util.RandomAccess;
import java.util.function.Function;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * A long list that holds only a few of its elements, and makes the others again, a block at a time, when they are asked
 * for. It is how a statement of many megabytes takes little more memory than its text. Threads can share it.
 */
public final class LazyList<T> extends AbstractList<T> implements RandomAccess {
    /** The number of elements in each block but the last. */
    public static final int BLOCK = 256;

    private record Block<T>(int number, List<T> elements) {}

    private final int size;
    private final IntFunction<List<T>> blocks;

    // Two, for a reader that looks both ways across a border. They are immutable, so threads that race do no harm.
    private @Nullable Block<T> even;
    private @Nullable Block<T> odd;

    /** {@code blocks} makes a block from its number, with equal elements each time. */
    public LazyList(int size, IntFunction<List<T>> blocks) {
        this.size = size;
        this.blocks = blocks;
    }

    /** What a function makes of each element. It is applied again and again if the list is lazy, and otherwise once. */
    public static <S, T> List<T> map(List<S> source, Function<S, T> function) {
        if (!(source instanceof LazyList)) {
            return source.stream().map(function).toList();
        }
        return new LazyList<>(
                source.size(),
                number -> source.subList(number * BLOCK, Math.min(source.size(), (number + 1) * BLOCK)).stream()
                        .map(function)
                        .toList());
    }

    @Override
    public T get(int index) {
        int number = Objects.checkIndex(index, size) / BLOCK;
        Block<T> block = number % 2 == 0 ? even : odd;
        if (block == null || block.number != number) {
            block = new Block<>(number, blocks.apply(number));
            if (number % 2 == 0) {
                even = block;
            } else {
                odd = block;
            }
        }
        return block.elements.get(index % BLOCK);
    }

    @Override
    public int size() {
        return size;
    }
}
