/** Runs INSERT, UPDATE, DELETE and MERGE, singly and in batches, and sees that each row lands on the node that owns it. */
@NullMarked
package io.shardfold.internal.write;

import org.jspecify.annotations.NullMarked;
