/** Writes through views that join colocated tables, which PostgreSQL itself cannot do without a trigger. Internal. */
@NullMarked
package io.shardfold.internal.view;

import org.jspecify.annotations.NullMarked;
