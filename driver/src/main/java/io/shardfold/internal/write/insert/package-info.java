/** Sends each new row to the node of its key. */
@NullMarked
package io.shardfold.internal.write.insert;

import org.jspecify.annotations.NullMarked;
