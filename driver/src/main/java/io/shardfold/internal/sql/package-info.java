/** Reads SQL text: the lexer, the parser, the immutable tree, and splicing by offset. Internal. */
@NullMarked
package io.shardfold.internal.sql;

import org.jspecify.annotations.NullMarked;
