package io.shardfold.internal.schema;

import java.util.Optional;

/** An object as {@code pg_depend} knows it: by its system catalog and its OID there. */
record ObjectAddress(String catalog, long oid) {
    static Optional<ObjectAddress> of(SchemaObject object) {
        String catalog = object.kind().catalog();
        return catalog == null || object.id().sub() != 0
                ? Optional.empty()
                : Optional.of(new ObjectAddress(catalog, object.id().oid()));
    }

    static ObjectAddress parentOf(SchemaObject part) {
        return new ObjectAddress(part.kind().belongsToType() ? "pg_type" : "pg_class", part.parent());
    }
}
