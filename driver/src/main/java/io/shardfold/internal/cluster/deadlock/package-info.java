/** Finds the deadlocks that no single server can see. */
@NullMarked
package io.shardfold.internal.cluster.deadlock;

import org.jspecify.annotations.NullMarked;
