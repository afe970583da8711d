/** The text of a statement: splitting it off, what it calls, and rewriting it by offset. Internal. */
@NullMarked
package io.shardfold.internal.sql;

import org.jspecify.annotations.NullMarked;
