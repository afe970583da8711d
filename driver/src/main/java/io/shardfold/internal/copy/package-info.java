/** COPY into and out of the cluster, behind pgjdbc's CopyManager. Internal. */
@NullMarked
package io.shardfold.internal.copy;

import org.jspecify.annotations.NullMarked;
