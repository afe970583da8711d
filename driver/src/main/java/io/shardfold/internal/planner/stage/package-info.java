/** Rules that run a part of a statement first, and pass its rows on. */
@NullMarked
package io.shardfold.internal.planner.stage;

import org.jspecify.annotations.NullMarked;
