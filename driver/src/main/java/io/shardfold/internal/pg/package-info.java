/**
 * All that touches pgjdbc's internals, which are its packages {@code core} and {@code jdbc}. They change between its
 * versions, so the rest of the driver reaches them only through these classes.
 */
@NullMarked
package io.shardfold.internal.pg;

import org.jspecify.annotations.NullMarked;
