/**
 * Makes the nodes hold the definitions that home has, and guards the tables on both. Internal.
 *
 * <p>No DDL is replayed. A {@code NodeBlueprint} says what a node should hold, and is read from home's system catalogs. A
 * change is the difference between the blueprints before and after it, however the statement was written.
 */
@NullMarked
package io.shardfold.internal.schema;

import org.jspecify.annotations.NullMarked;
