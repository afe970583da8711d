/** Turns tokens into a syntax tree, by recursive descent. Internal. */
@NullMarked
package io.shardfold.internal.sql.parse;

import org.jspecify.annotations.NullMarked;
