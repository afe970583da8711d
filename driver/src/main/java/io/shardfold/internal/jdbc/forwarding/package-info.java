/** Generates the methods of the {@code java.sql} objects that only pass a call on. */
@NullMarked
package io.shardfold.internal.jdbc.forwarding;

import org.jspecify.annotations.NullMarked;
