/** Makes a write atomic with what follows from it: copies of the reference rows that it changed, and its claims. */
@NullMarked
package io.shardfold.internal.capture;

import org.jspecify.annotations.NullMarked;
