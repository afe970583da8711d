/** Runs utility statements: on home first, so that PostgreSQL judges them, then on the nodes in the same commit. Internal. */
@NullMarked
package io.shardfold.internal.ddl;

import org.jspecify.annotations.NullMarked;
