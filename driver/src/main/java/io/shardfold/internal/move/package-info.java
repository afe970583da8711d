/** Moves rows between servers: from home to the nodes and back, and from node to node while clients work. Internal. */
@NullMarked
package io.shardfold.internal.move;

import org.jspecify.annotations.NullMarked;
