/** Runs stored code that needs more than one server. The driver follows the control flow, and PostgreSQL evaluates all SQL. */
@NullMarked
package io.shardfold.internal.routine;

import org.jspecify.annotations.NullMarked;
