package io.shardfold.internal.schema.blueprint;

import io.shardfold.internal.metadata.CatalogMemory;
import io.shardfold.internal.metadata.CatalogScope;
import io.shardfold.internal.metadata.CatalogVersions;
import io.shardfold.internal.metadata.KeptQuery;
import io.shardfold.internal.schema.blueprint.SchemaObject.ObjectId;
import io.shardfold.internal.schema.blueprint.SchemaObject.Property;
import java.sql.Array;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads definitions from a server's system catalogs. Home and nodes are read alike, so that they can be compared. */
public final class ObjectReader {
    private static final KeptQuery IN_SCOPE = query(ObjectKind::isScoped);
    private static final KeptQuery IN_FULL = query(kind -> !kind.isScoped());
    private static final KeptQuery ACCESS = SchemaSql.scoped("access");
    private static final CatalogMemory<Map<Long, List<SchemaObject>>> MEMORY = new CatalogMemory<>();

    /** Labels, and the objects that are read in full each time, keep the query's order. */
    private static final Comparator<SchemaObject> ORDER = Comparator.comparing(SchemaObject::kind)
            .thenComparingInt(object -> object.id().sub())
            .thenComparingLong(object ->
                    object.kind() == ObjectKind.LABEL || !object.kind().isScoped()
                            ? readWith(object)
                            : object.id().oid());

    private record Holder(String catalog, long oid, int sub) {}

    /** A privilege that a new object lacks and this one has, or the reverse. */
    private record Privilege(boolean granted, String name, String grantee, boolean grantable) {}

    /** A row of {@code access.sql}. */
    private record Rights(
            Holder holder, @Nullable String owner, @Nullable Privilege privilege) {}

    private final Map<Holder, List<Rights>> rights;

    private ObjectReader(Connection server) throws SQLException {
        this.rights = ACCESS.records(server, Rights.class).stream().collect(Collectors.groupingBy(Rights::holder));
    }

    /** The wanted objects, in the order of their kinds. It needs a transaction. */
    public static List<SchemaObject> read(Connection server, Predicate<SchemaObject> wanted) throws SQLException {
        CatalogVersions now = CatalogVersions.read(server);
        Map<Long, List<SchemaObject>> all = MEMORY.recall(now).orElse(null);
        if (all == null) {
            all = SchemaSql.readingCatalogs(
                    server,
                    () -> MEMORY.read(
                            server, now, earlier -> earlier.with(inScope(server, earlier.scope()), known -> known)));
        }
        return select(all.values(), wanted);
    }

    /** The objects in the scope and those that no scope covers, by the object that each is read with. */
    static Map<Long, List<SchemaObject>> inScope(Connection server, Set<Long> scope) throws SQLException {
        ObjectReader reader = new ObjectReader(server);
        List<SchemaObject> fresh = new ArrayList<>(IN_FULL.rows(server, reader::object));
        if (!scope.isEmpty()) {
            fresh.addAll(IN_SCOPE.rows(server, reader::object));
        }
        return fresh.stream().collect(Collectors.groupingBy(ObjectReader::readWith));
    }

    static List<SchemaObject> select(Collection<List<SchemaObject>> groups, Predicate<SchemaObject> wanted) {
        List<SchemaObject> selected = new ArrayList<>();
        for (List<SchemaObject> group : groups) {
            for (SchemaObject object : group) {
                if (wanted.test(object)) {
                    selected.add(object);
                }
            }
        }
        selected.sort(ORDER);
        return selected;
    }

    /** The object whose presence in the scope has this one read. */
    private static long readWith(SchemaObject object) {
        if (!object.kind().isScoped()) {
            return CatalogMemory.DATABASE;
        }
        return object.isPart() ? object.parent() : object.id().oid();
    }

    private static KeptQuery query(Predicate<ObjectKind> wanted) {
        String frame = """
                SELECT %d AS kind, oid, sub::int, parent, schema, name, target, definition::text, alteration::text, properties
                FROM (%s) o (oid, sub, parent, schema, name, target, definition, alteration, properties)
                """;
        List<ObjectKind> kinds = List.of(ObjectKind.values());
        return CatalogScope.query(kinds.stream()
                .filter(wanted)
                .map(kind -> frame.formatted(
                        kinds.indexOf(kind),
                        SchemaSql.file("objects/" + kind.noun().replace(' ', '-'))))
                .collect(Collectors.joining("UNION ALL\n", SchemaSql.file("objects"), "ORDER BY kind, sub, oid")));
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
