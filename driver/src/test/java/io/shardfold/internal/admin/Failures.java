package io.shardfold.internal.admin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardfold.harness.Database;
import java.sql.SQLException;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

final class Failures {
    private Failures() {}

    static void assertFails(ThrowingCallable call, String state, String... words) {
        assertThatThrownBy(call).isInstanceOfSatisfying(SQLException.class, error -> {
            assertThat(error.getSQLState()).as(error.getMessage()).isEqualTo(state);
            assertThat(error.getMessage()).contains(words);
        });
    }

    /** The arguments that name a node. */
    static String at(Database node) {
        return "'%s', %d, '%s'".formatted(node.host(), node.port(), node.name());
    }
}
