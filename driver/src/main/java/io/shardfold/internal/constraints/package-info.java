/** Constraint DDL that PostgreSQL lacks: the qualifiers ENABLED, RELY and ENFORCED, and constraints that nothing checks. */
@NullMarked
package io.shardfold.internal.constraints;

import org.jspecify.annotations.NullMarked;
