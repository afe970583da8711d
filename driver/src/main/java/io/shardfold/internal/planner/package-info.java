/** Decides where a statement runs, by small rewrites of its text that end in a plan. */
@NullMarked
package io.shardfold.internal.planner;

import org.jspecify.annotations.NullMarked;
