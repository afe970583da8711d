/** Reads a server's definitions from its system catalogs, and works out from home's which a node should hold. Internal. */
@NullMarked
package io.shardfold.internal.schema.blueprint;

import org.jspecify.annotations.NullMarked;
