/** Finds what SQL and stored code use, and follows that through functions, views and triggers. */
@NullMarked
package io.shardfold.internal.metadata.code;

import org.jspecify.annotations.NullMarked;
