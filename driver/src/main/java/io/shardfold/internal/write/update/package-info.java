/** UPDATE and DELETE where rows change their node, or must be found before they are written. */
@NullMarked
package io.shardfold.internal.write.update;

import org.jspecify.annotations.NullMarked;
