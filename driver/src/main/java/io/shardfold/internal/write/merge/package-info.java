/** MERGE, where a source row and its target may be on different nodes. */
@NullMarked
package io.shardfold.internal.write.merge;

import org.jspecify.annotations.NullMarked;
