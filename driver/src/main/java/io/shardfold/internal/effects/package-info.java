/** Makes a write atomic with what follows from it: copies of reference rows, and claims. */
@NullMarked
package io.shardfold.internal.effects;

import org.jspecify.annotations.NullMarked;
