package io.shardfold.internal.schema.blueprint;

import io.shardfold.internal.sql.lex.Lexer;
import io.shardfold.internal.sql.lex.Token;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One definition, as the statements that give it to another server. All names in it are quoted and qualified.
 *
 * @param parent the OID of the table, view or type that it is part of, or 0
 * @param schema the OID of its schema if it can be moved to another, or 0
 * @param name what RENAME changes
 * @param target its full name if its kind has a {@link ObjectKind#keyword() keyword}, otherwise its parent's
 * @param definition makes it; null if something else does
 * @param alteration makes an object of the same name equal to it; null if it cannot change
 * @param properties how it differs from an object that was just made
 */
public record SchemaObject(
        ObjectId id,
        long parent,
        long schema,
        String name,
        String target,
        @Nullable String definition,
        @Nullable String alteration,
        List<Property> properties) {

    /** Tells objects apart on one server, through renames. {@code sub} is a column's number, or 0. */
    public record ObjectId(ObjectKind kind, long oid, int sub) {}

    /** Tells objects apart across servers. */
    public record FullName(ObjectKind kind, String target, String name) {}

    /** An object as {@code pg_depend} knows it: by its system catalog and its OID there. */
    record ObjectAddress(String catalog, long oid) {}

    /** An owner, a grant or an option. {@code undo} is null where some other property always takes its place. */
    public record Property(String set, @Nullable String undo) {}

    public ObjectKind kind() {
        return id.kind();
    }

    public FullName fullName() {
        return new FullName(kind(), target, name);
    }

    Optional<ObjectAddress> address() {
        return Optional.ofNullable(id.sub() == 0 ? kind().catalog() : null)
                .map(catalog -> new ObjectAddress(catalog, id.oid()));
    }

    ObjectAddress parentAddress() {
        return new ObjectAddress(kind().belongsToType() ? "pg_type" : "pg_class", parent);
    }

    public String plainName() {
        return Lexer.lex(name).get(0).value();
    }

    public boolean isPart() {
        return parent != 0;
    }

    /** The same object under another name. A function's target goes on with its arguments. */
    public SchemaObject named(String other) {
        String full = target;
        if (kind().keyword() != null) {
            Token last = Lexer.lex(target).get(kind() == ObjectKind.SCHEMA ? 0 : 2);
            full = target.substring(0, last.start()) + other + target.substring(last.end());
        }
        return at(other, full);
    }

    public SchemaObject at(String otherName, String otherTarget) {
        return new SchemaObject(id, parent, schema, otherName, otherTarget, definition, alteration, properties);
    }

    SchemaObject withDefinition(String other) {
        return new SchemaObject(id, parent, schema, name, target, other, alteration, properties);
    }

    /**
     * Empty if it goes with something else. Only what cannot be the type of a column is dropped with CASCADE, which is
     * there for what the nodes alone have: their guards, and objects made by {@code run_command_on_workers}.
     */
    public Optional<String> drop() {
        if (isInherited()) {
            return Optional.empty();
        }
        String table = "ALTER TABLE IF EXISTS ";
        return Optional.ofNullable(
                switch (kind()) {
                    case DATABASE, LABEL, VIEW_COLUMN, IDENTITY_SEQUENCE, KEY_TRIGGERS, ROW_SECURITY -> null;
                    case TYPE, COLLATION, EXTENSION -> "DROP %s IF EXISTS %s".formatted(kind().keyword(), target);
                    case COLUMN -> table + "%s DROP COLUMN IF EXISTS %s CASCADE".formatted(target, name);
                    case ATTRIBUTE -> "ALTER TYPE %s DROP ATTRIBUTE IF EXISTS %s".formatted(target, name);
                    case GENERATION -> table + "%s ALTER COLUMN %s DROP EXPRESSION IF EXISTS".formatted(target, name);
                    case IDENTITY -> table + "%s ALTER COLUMN %s DROP IDENTITY IF EXISTS".formatted(target, name);
                    case DEFAULT -> table + "ONLY %s ALTER COLUMN %s DROP DEFAULT".formatted(target, name);
                    case CONSTRAINT, FOREIGN_KEY ->
                        table + "%s DROP CONSTRAINT IF EXISTS %s CASCADE".formatted(target, name);
                    case DOMAIN_CONSTRAINT -> "ALTER DOMAIN %s DROP CONSTRAINT IF EXISTS %s".formatted(target, name);
                    case TRIGGER, RULE, POLICY -> "DROP %s IF EXISTS %s ON %s".formatted(kind(), name, target);
                    default -> "DROP %s IF EXISTS %s CASCADE".formatted(kind().keyword(), target);
                });
    }

    /** Empty if its name follows that of something else. */
    public Optional<String> renameTo(String other) {
        String form =
                switch (kind()) {
                    case DATABASE,
                            GENERATION,
                            IDENTITY,
                            DEFAULT,
                            KEY_TRIGGERS,
                            ROW_SECURITY,
                            OPERATOR,
                            CAST,
                            EXTENSION -> null;
                    case COLUMN -> "ALTER TABLE %s RENAME COLUMN %s TO %s";
                    case VIEW_COLUMN -> "ALTER VIEW %s RENAME COLUMN %s TO %s";
                    case LABEL -> "ALTER TYPE %s RENAME VALUE %s TO %s";
                    case ATTRIBUTE -> "ALTER TYPE %s RENAME ATTRIBUTE %s TO %s";
                    case CONSTRAINT, FOREIGN_KEY -> "ALTER TABLE %s RENAME CONSTRAINT %s TO %s";
                    case DOMAIN_CONSTRAINT -> "ALTER DOMAIN %s RENAME CONSTRAINT %s TO %s";
                    case TRIGGER, RULE, POLICY -> "ALTER " + kind() + " %2$s ON %1$s RENAME TO %3$s";
                    default -> "ALTER " + kind().keyword() + " %1$s RENAME TO %3$s";
                };
        return Optional.ofNullable(isInherited() ? null : form).map(text -> text.formatted(target, name, other));
    }

    /** Whether this is a column, check or trigger that a partition has from its parent. */
    private boolean isInherited() {
        return definition == null
                && (kind() == ObjectKind.COLUMN || kind() == ObjectKind.CONSTRAINT || kind() == ObjectKind.TRIGGER);
    }

    @Override
    public String toString() {
        if (kind() == ObjectKind.DATABASE) {
            return "the settings and grants of the database";
        }
        return kind().keyword() != null || name.isEmpty()
                ? kind().noun() + " " + target
                : "%s %s of %s".formatted(kind().noun(), name, target);
    }
}
