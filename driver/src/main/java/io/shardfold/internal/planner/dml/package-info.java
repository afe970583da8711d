/** Rules for writes that leave their rows where they are, and for WITH entries that write. */
@NullMarked
package io.shardfold.internal.planner.dml;

import org.jspecify.annotations.NullMarked;
