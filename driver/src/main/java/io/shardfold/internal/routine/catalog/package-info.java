/** Reads the definitions of routines from home, and tells which one a call means. */
@NullMarked
package io.shardfold.internal.routine.catalog;

import org.jspecify.annotations.NullMarked;
