/** Plans the rest of a query anew when a stage has turned out to be large, so that all nodes share the work on it. */
@NullMarked
package io.shardfold.internal.planner.repartition;

import org.jspecify.annotations.NullMarked;
