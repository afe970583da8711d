/** Decides where a statement runs, as small rewrites of its text that end in a {@link io.shardfold.internal.plan.Plan}. Internal. */
@NullMarked
package io.shardfold.internal.plan;

import org.jspecify.annotations.NullMarked;
