/** Teaches frameworks the driver's URL; each class is loaded only by its own framework, so all of them are optional. */
@NullMarked
package io.shardfold.internal.frameworks;

import org.jspecify.annotations.NullMarked;
