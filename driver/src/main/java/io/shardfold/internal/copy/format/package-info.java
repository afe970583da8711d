/** COPY's statement and its text, CSV and binary formats. */
@NullMarked
package io.shardfold.internal.copy.format;

import org.jspecify.annotations.NullMarked;
