/** The {@code java.sql} objects that an application holds; they keep JDBC's state and leave the SQL to the engine. */
@NullMarked
package io.shardfold.internal.jdbc;

import org.jspecify.annotations.NullMarked;
