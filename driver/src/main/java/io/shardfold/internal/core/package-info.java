/** What every layer of the driver shares: errors, settings, parameters and results. Internal. */
@NullMarked
package io.shardfold.internal.core;

import org.jspecify.annotations.NullMarked;
