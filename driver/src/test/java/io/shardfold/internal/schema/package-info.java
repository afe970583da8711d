/** Checks that the nodes' definitions follow home's, and what a node shows to other clients. */
@NullMarked
package io.shardfold.internal.schema;

import org.jspecify.annotations.NullMarked;
