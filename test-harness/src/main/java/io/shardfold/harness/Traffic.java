package io.shardfold.harness;

import io.shardfold.harness.CaseScript.Note;
import io.shardfold.harness.CaseScript.Step;
import java.util.HashSet;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Checks the notes that limit what a statement may send to the nodes and pull from them. */
final class Traffic {
    private static final Pattern WORD = Pattern.compile("\\w+");

    private final TestCluster cluster;
    private final Set<String> relations = new HashSet<>();

    Traffic(TestCluster cluster) {
        this.cluster = cluster;
    }

    /** Only SQL that names a watched relation counts as reaching a node: the driver has housekeeping of its own. */
    void watch(String relation) {
        relations.add(relation.toLowerCase(Locale.ROOT));
    }

    void startRecording(Step step) {
        if (Stream.of(Note.NODES, Note.ROWS, Note.UNSENT).anyMatch(step.notes()::containsKey)) {
            cluster.resetTraffic();
        }
    }

    Optional<String> excess(Step step) {
        return step.note(Note.NODES)
                .map(Long::parseLong)
                .flatMap(this::tooManyNodes)
                .or(() -> step.note(Note.ROWS).map(Long::parseLong).flatMap(this::tooManyRows))
                .or(() -> step.note(Note.UNSENT).flatMap(this::sent));
    }

    private Optional<String> tooManyNodes(long limit) {
        long reached = proxies()
                .filter(proxy -> proxy.statements().stream().anyMatch(this::namesRelation))
                .count();
        return reached > limit ? Optional.of("reached " + reached + " nodes, not at most " + limit) : Optional.empty();
    }

    private Optional<String> tooManyRows(long limit) {
        long rows = proxies().mapToLong(WireProxy::rows).sum();
        if (rows <= limit) {
            return Optional.empty();
        }
        return Optional.of("pulled %d rows, not at most %d, with %s"
                .formatted(rows, limit, statements().distinct().toList()));
    }

    private Optional<String> sent(String text) {
        return statements()
                .filter(sql -> sql.toLowerCase(Locale.ROOT).contains(text.toLowerCase(Locale.ROOT)))
                .findFirst()
                .map(sql -> "sent '" + text + "' to a node in " + sql);
    }

    private boolean namesRelation(String sql) {
        return WORD.matcher(sql.toLowerCase(Locale.ROOT)).results().anyMatch(word -> relations.contains(word.group()));
    }

    private Stream<String> statements() {
        return proxies().flatMap(proxy -> proxy.statements().stream());
    }

    private Stream<WireProxy> proxies() {
        return cluster.nodes().stream().map(Database::proxy);
    }
}
