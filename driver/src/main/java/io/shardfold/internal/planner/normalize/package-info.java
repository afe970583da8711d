/** Rules that put a statement into a simpler form with the same result. */
@NullMarked
package io.shardfold.internal.planner.normalize;

import org.jspecify.annotations.NullMarked;
