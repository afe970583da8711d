/** Runs the body of one routine or DO block. */
@NullMarked
package io.shardfold.internal.routine.interpreter;

import org.jspecify.annotations.NullMarked;
