/** Fires the triggers that no one server can. */
@NullMarked
package io.shardfold.internal.routine.trigger;

import org.jspecify.annotations.NullMarked;
