/** Splits an application's text into statements and hands each to the part of the driver that runs its kind. */
@NullMarked
package io.shardfold.internal.engine;

import org.jspecify.annotations.NullMarked;
