/** The immutable syntax tree of queries and writes, and a way to walk it. Internal. */
@NullMarked
package io.shardfold.internal.sql.tree;

import org.jspecify.annotations.NullMarked;
