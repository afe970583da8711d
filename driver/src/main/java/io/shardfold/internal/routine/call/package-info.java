/** Finds the calls in a statement that the driver must make, makes them, and puts their results in their place. */
@NullMarked
package io.shardfold.internal.routine.call;

import org.jspecify.annotations.NullMarked;
