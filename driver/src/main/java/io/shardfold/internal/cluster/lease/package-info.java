/** Leases, which keep every client from acting on a shard map that has been replaced. */
@NullMarked
package io.shardfold.internal.cluster.lease;

import org.jspecify.annotations.NullMarked;
