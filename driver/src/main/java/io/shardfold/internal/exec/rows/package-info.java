/** Rows on their way through the client: as text, as arrays for the next step, or merged in order. */
@NullMarked
package io.shardfold.internal.exec.rows;

import org.jspecify.annotations.NullMarked;
