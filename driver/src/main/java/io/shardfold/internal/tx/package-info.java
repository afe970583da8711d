/**
 * Makes connections to several servers behave as one session: its settings, its transactions, and a map that is never
 * out of date. Internal.
 *
 * <p>{@link io.shardfold.internal.tx.Session} is the way in. What the sessions of one JVM share, and the work that they
 * do in the background, hangs from {@code Cluster}.
 */
@NullMarked
package io.shardfold.internal.tx;

import org.jspecify.annotations.NullMarked;
