/** Lets a reader open snapshots on several servers without seeing half of a commit. */
@NullMarked
package io.shardfold.internal.cluster.snapshot;

import org.jspecify.annotations.NullMarked;
