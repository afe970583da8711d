package io.shardfold.internal.schema;

import java.util.Optional;

/** An object as {@code pg_depend} knows it: by its system catalog and its OID there. */
record Address(String catalog, long oid) {
    static Optional<Address> of(SchemaObject object) {
        String catalog = object.kind().catalog();
        return catalog == null || object.id().sub() != 0
                ? Optional.empty()
                : Optional.of(new Address(catalog, object.id().oid()));
    }

    static Address parentOf(SchemaObject part) {
        return new Address(part.kind().belongsToType() ? "pg_type" : "pg_class", part.parent());
    }
}
