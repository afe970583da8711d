/** Counts, times and logs statements by the route that they took. */
@NullMarked
package io.shardfold.internal.metrics;

import org.jspecify.annotations.NullMarked;
