package io.shardfold.internal.schema.blueprint;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * The kinds of object that nodes hold, in the order in which they are made unless a dependency says otherwise. Each is
 * read by the query of its name in {@code objects/}.
 */
public enum ObjectKind {
    DATABASE(null, null),
    SCHEMA("pg_namespace", "SCHEMA"),
    EXTENSION("pg_extension", "EXTENSION"),
    COLLATION("pg_collation", "COLLATION"),
    TYPE("pg_type", "TYPE"),
    LABEL(null, null),
    ATTRIBUTE(null, null),
    DOMAIN_CONSTRAINT("pg_constraint", null),
    ROUTINE("pg_proc", "ROUTINE"),
    AGGREGATE("pg_proc", "ROUTINE"),
    OPERATOR("pg_operator", "OPERATOR"),
    CAST("pg_cast", "CAST"),
    DICTIONARY("pg_ts_dict", "TEXT SEARCH DICTIONARY"),
    CONFIGURATION("pg_ts_config", "TEXT SEARCH CONFIGURATION"),
    SEQUENCE("pg_class", "SEQUENCE"),
    TABLE("pg_class", "TABLE"),
    COLUMN(null, null),
    // Rows are loaded here.
    GENERATION(null, null),
    IDENTITY(null, null),
    IDENTITY_SEQUENCE("pg_class", "SEQUENCE"),
    DEFAULT("pg_attrdef", null),
    CONSTRAINT("pg_constraint", null),
    INDEX("pg_class", "INDEX"),
    FOREIGN_KEY("pg_constraint", null),
    STATISTICS("pg_statistic_ext", "STATISTICS"),
    VIEW("pg_class", "VIEW"),
    VIEW_COLUMN(null, null),
    TRIGGER("pg_trigger", null),
    KEY_TRIGGERS(null, null),
    RULE("pg_rewrite", null),
    POLICY("pg_policy", null),
    ROW_SECURITY(null, null);

    private final @Nullable String catalog;
    private final @Nullable String keyword;

    ObjectKind(@Nullable String catalog, @Nullable String keyword) {
        this.catalog = catalog;
        this.keyword = keyword;
    }

    /** The system catalog under which {@code pg_depend} knows it, if it does. */
    public @Nullable String catalog() {
        return catalog;
    }

    /** What ALTER and DROP call it, if it has a name of its own and not just one within its parent. */
    public @Nullable String keyword() {
        return keyword;
    }

    /** Whether the statement that makes its parent makes it too. */
    public boolean isMember() {
        return this == LABEL || this == ATTRIBUTE || this == COLUMN || this == VIEW_COLUMN;
    }

    /** Whether its parent is a type; any other parent is a relation. */
    boolean belongsToType() {
        return this == LABEL || this == ATTRIBUTE || this == DOMAIN_CONSTRAINT;
    }

    /** Whether its query reads only the objects in the scope, and their parts. */
    boolean isScoped() {
        return (compareTo(TYPE) >= 0 && compareTo(AGGREGATE) <= 0) || compareTo(SEQUENCE) >= 0;
    }

    String noun() {
        return name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }
}
