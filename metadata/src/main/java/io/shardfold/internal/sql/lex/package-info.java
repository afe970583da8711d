/** Cuts SQL text into tokens, as PostgreSQL does. It is in this module because stored code is read here. Internal. */
@NullMarked
package io.shardfold.internal.sql.lex;

import org.jspecify.annotations.NullMarked;
