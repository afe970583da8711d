package io.shardfold.internal.schema.blueprint;

import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.schema.blueprint.SchemaObject.ObjectId;
import io.shardfold.internal.schema.blueprint.SchemaObject.Property;
import java.sql.Array;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGStatement;

/** Reads definitions from a server's system catalogs. Home and nodes are read alike, so that they can be compared. */
public final class ObjectReader {
    private static final String COMMON = SchemaSql.file("objects");
    private static final String ACCESS = SchemaSql.file("access");
    private static final Map<ObjectKind, String> QUERIES = queries();

    private record Holder(String catalog, long oid, int sub) {}

    /** A privilege that a new object lacks and this one has, or the reverse. */
    private record Privilege(boolean granted, String name, String grantee, boolean grantable) {}

    /** A row of {@code access.sql}. */
    private record Rights(
            Holder holder, @Nullable String owner, @Nullable Privilege privilege) {}

    private final Map<Holder, List<Rights>> rights;

    private ObjectReader(Connection server) throws SQLException {
        this.rights =
                Rows.records(server, ACCESS, Rights.class).stream().collect(Collectors.groupingBy(Rights::holder));
    }

    /** The objects of these kinds, in the order of their kinds. Call it while {@link SchemaSql#readingCatalogs}. */
    public static List<SchemaObject> read(Connection server, Set<ObjectKind> kinds) throws SQLException {
        if (kinds.isEmpty()) {
            return List.of();
        }
        ObjectReader reader = new ObjectReader(server);
        String sql = kinds.stream()
                .sorted()
                .map(QUERIES::get)
                .collect(Collectors.joining("UNION ALL\n", COMMON, "ORDER BY kind, sub, oid"));
        try (PreparedStatement query = server.prepareStatement(sql)) {
            // Planning takes five times as long as running, and each change reads twice. A pooler's 0 is respected.
            PGStatement options = query.unwrap(PGStatement.class);
            options.setPrepareThreshold(Math.min(options.getPrepareThreshold(), 1));
            ResultSet rows = query.executeQuery();
            List<SchemaObject> objects = new ArrayList<>();
            while (rows.next()) {
                objects.add(reader.object(rows));
            }
            return objects;
        }
    }

    private static Map<ObjectKind, String> queries() {
        String frame = """
                SELECT %d AS kind, oid, sub::int, parent, schema, name, target, definition::text, alteration::text, properties
                FROM (%s) o (oid, sub, parent, schema, name, target, definition, alteration, properties)
                """;
        Map<ObjectKind, String> queries = new EnumMap<>(ObjectKind.class);
        List<ObjectKind> kinds = List.of(ObjectKind.values());
        for (ObjectKind kind : kinds) {
            queries.put(
                    kind,
                    frame.formatted(
                            kinds.indexOf(kind),
                            SchemaSql.file("objects/" + kind.noun().replace(' ', '-'))));
        }
        return queries;
    }

    private SchemaObject object(ResultSet row) throws SQLException {
        ObjectKind kind = ObjectKind.values()[row.getInt("kind")];
        // A label's sub is only its place in the order, which other labels change.
        ObjectId id = new ObjectId(kind, row.getLong("oid"), kind == ObjectKind.LABEL ? 0 : row.getInt("sub"));
        String name = row.getString("name");
        String target = row.getString("target");
        List<Property> properties = access(id, name, target);
        Array pairs = row.getArray("properties");
        if (pairs != null) {
            for (String[] pair : (String[][]) pairs.getArray()) {
                if (pair[0] != null) {
                    properties.add(new Property(pair[0], pair[1]));
                }
            }
        }
        return new SchemaObject(
                id,
                row.getLong("parent"),
                row.getLong("schema"),
                name,
                target,
                row.getString("definition"),
                row.getString("alteration"),
                List.copyOf(properties));
    }

    private List<Property> access(ObjectId id, String name, String target) {
        ObjectKind kind = id.kind();
        boolean column = kind == ObjectKind.COLUMN || kind == ObjectKind.VIEW_COLUMN;
        Holder holder = new Holder(column ? "pg_class" : String.valueOf(kind.catalog()), id.oid(), id.sub());
        List<Property> properties = new ArrayList<>();
        List<Rights> own = rights.getOrDefault(holder, List.of());
        String owner = own.isEmpty() ? null : own.get(0).owner();
        if (owner != null && kind != ObjectKind.IDENTITY_SEQUENCE) {
            properties.add(new Property("ALTER %s %s OWNER TO %s".formatted(kind.keyword(), target, owner), null));
        }
        String on = column
                ? "(%s) ON TABLE %s".formatted(name, target)
                : "ON %s %s".formatted(kind == ObjectKind.VIEW ? "TABLE" : kind.keyword(), target);
        for (Privilege privilege :
                own.stream().map(Rights::privilege).filter(Objects::nonNull).toList()) {
            String option = privilege.grantable() ? " WITH GRANT OPTION" : "";
            String grant = "GRANT %s %s TO %s%s".formatted(privilege.name(), on, privilege.grantee(), option);
            String revoke = "REVOKE %s %s FROM %s CASCADE".formatted(privilege.name(), on, privilege.grantee());
            properties.add(privilege.granted() ? new Property(grant, revoke) : new Property(revoke, grant));
        }
        return properties;
    }
}
