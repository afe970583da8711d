/** Opens the views that PostgreSQL can write by itself. */
@NullMarked
package io.shardfold.internal.write.view;

import org.jspecify.annotations.NullMarked;
