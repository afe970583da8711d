package io.shardfold.internal.exec.rows;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Large rows on their way to being divided among the nodes. A chunk is divided once, by the first thread that needs it,
 * so that the nodes receive the early chunks while the client works on the later ones.
 */
final class Division {
    /** Gives one chunk for each node. */
    interface Divider {
        List<TextChunk> divide(TextChunk chunk) throws SQLException;
    }

    /** One chunk, and its pieces once they are made. */
    private final class Part {
        private final ReentrantLock dividing = new ReentrantLock();
        private final KeptChunk whole;
        private volatile @Nullable List<KeptChunk> pieces;

        Part(KeptChunk whole) {
            this.whole = whole;
        }

        List<KeptChunk> pieces() throws SQLException {
            dividing.lock();
            try {
                List<KeptChunk> made = pieces;
                if (made == null) {
                    made = new ArrayList<>();
                    for (TextChunk piece : divider.divide(whole.read())) {
                        made.add(all.budget.keep(piece));
                    }
                    pieces = made;
                }
                return made;
            } finally {
                dividing.unlock();
            }
        }
    }

    private final ChunkedRows all;
    private final int shares;
    private final Divider divider;
    private final List<Part> parts;

    Division(ChunkedRows all, int shares, Divider divider) {
        this.all = all;
        this.shares = shares;
        this.divider = divider;
        this.parts = all.chunks.stream().map(Part::new).toList();
    }

    ChunkedRows share(int share) {
        List<KeptChunk> chunks = IntStream.range(0, parts.size())
                .<KeptChunk>mapToObj(index -> () -> read(index, share))
                .toList();
        return new ChunkedRows(chunks, all.rows / shares, 0, all.budget);
    }

    /** Rather than wait for another thread, it divides a later chunk. */
    private TextChunk read(int index, int share) throws SQLException {
        Part wanted = parts.get(index);
        for (int ahead = index + 1;
                ahead < parts.size() && wanted.pieces == null && wanted.dividing.isLocked();
                ahead++) {
            if (!parts.get(ahead).dividing.isLocked()) {
                parts.get(ahead).pieces();
            }
        }
        return wanted.pieces().get(share).read();
    }
}
