/** Where a statement runs and with what SQL, as values that connections share. */
@NullMarked
package io.shardfold.internal.plan;

import org.jspecify.annotations.NullMarked;
