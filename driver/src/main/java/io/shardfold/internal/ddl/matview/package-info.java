/** Fills materialized views whose queries need the nodes. */
@NullMarked
package io.shardfold.internal.ddl.matview;

import org.jspecify.annotations.NullMarked;
