/** The values of variables, as text with a type, and the SQL that reads and yields them. */
@NullMarked
package io.shardfold.internal.routine.value;

import org.jspecify.annotations.NullMarked;
