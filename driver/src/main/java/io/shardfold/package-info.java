/** The driver's public classes. Most applications need none of them, only a {@code jdbc:shardfold:} URL. */
@NullMarked
package io.shardfold;

import org.jspecify.annotations.NullMarked;
