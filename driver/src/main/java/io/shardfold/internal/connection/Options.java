package io.shardfold.internal.connection;

import io.shardfold.internal.core.threads.Parallel;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What an application has set on its connection for pgjdbc itself to heed, such as the network timeout. It is immutable. */
final class Options {
    static final Options NONE = new Options(Map.of(), Map.of());

    private final Map<String, Optional<Object>> values;
    private final Map<String, Parallel.Action<Connection>> changes;
    private final Set<String> names;

    private Options(Map<String, Optional<Object>> values, Map<String, Parallel.Action<Connection>> changes) {
        this.values = values;
        this.changes = changes;
        this.names = Set.copyOf(changes.keySet());
    }

    Options with(String name, @Nullable Object value, Parallel.Action<Connection> change) {
        Map<String, Optional<Object>> newValues = new HashMap<>(values);
        Map<String, Parallel.Action<Connection>> newChanges = new LinkedHashMap<>(changes);
        newValues.put(name, Optional.ofNullable(value));
        newChanges.put(name, change);
        return new Options(newValues, newChanges);
    }

    Set<String> names() {
        return names;
    }

    /** For a connection that has the others, whose names must all be among ours. It costs no round trip. */
    void applyTo(Connection connection, Options others) throws SQLException {
        if (!values.equals(others.values)) {
            for (Parallel.Action<Connection> change : changes.values()) {
                change.run(connection);
            }
        }
    }
}
