/** Gives whole tables a new placement while clients use them. */
@NullMarked
package io.shardfold.internal.relocate;

import org.jspecify.annotations.NullMarked;
