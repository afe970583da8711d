/** Resolves the names in a parsed statement, with views and WITH entries opened up. */
@NullMarked
package io.shardfold.internal.planner.bind;

import org.jspecify.annotations.NullMarked;
