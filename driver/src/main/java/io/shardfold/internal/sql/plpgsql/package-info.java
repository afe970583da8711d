/** Parses the bodies of PL/pgSQL and SQL routines. The SQL in them stays text. */
@NullMarked
package io.shardfold.internal.sql.plpgsql;

import org.jspecify.annotations.NullMarked;
