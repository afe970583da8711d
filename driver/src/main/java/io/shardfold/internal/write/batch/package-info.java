/** JDBC batches, sent to all their nodes at once. */
@NullMarked
package io.shardfold.internal.write.batch;

import org.jspecify.annotations.NullMarked;
