package io.shardfold.harness;

import java.util.Optional;

/** What a user can tell the harness, as a system property or as an environment variable. */
enum Setting {
    /** The folder that holds initdb, pg_ctl and postgres. */
    PG_BIN("shardfold.test.pgBin", "SHARDFOLD_PG_BIN"),
    /** One of {@code installed}, {@code docker} and {@code embedded}, to skip the search. */
    SOURCE("shardfold.test.source", "SHARDFOLD_PG_SOURCE"),
    /** The image for Testcontainers. */
    IMAGE("shardfold.test.image", "SHARDFOLD_PG_IMAGE"),
    /** Five running servers that trust the user postgres, as {@code host:port,...}: home, three nodes, the oracle. */
    SERVERS("shardfold.test.servers", "SHARDFOLD_TEST_SERVERS");

    private final String property;
    private final String variable;

    Setting(String property, String variable) {
        this.property = property;
        this.variable = variable;
    }

    Optional<String> value() {
        return Optional.ofNullable(System.getProperty(property, System.getenv(variable)))
                .filter(value -> !value.isBlank());
    }

    @Override
    public String toString() {
        return property + " (or " + variable + ")";
    }
}
