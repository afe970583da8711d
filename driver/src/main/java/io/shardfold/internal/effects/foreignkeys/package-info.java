/** Foreign keys whose rows and parents can be on different servers. */
@NullMarked
package io.shardfold.internal.effects.foreignkeys;

import org.jspecify.annotations.NullMarked;
