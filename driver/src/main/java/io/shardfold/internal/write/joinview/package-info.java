/** Writes through views that join colocated tables. */
@NullMarked
package io.shardfold.internal.write.joinview;

import org.jspecify.annotations.NullMarked;
