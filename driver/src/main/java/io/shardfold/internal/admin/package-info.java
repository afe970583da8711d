/** The admin functions: finds their calls in a statement, checks the arguments, and carries them out. Internal. */
@NullMarked
package io.shardfold.internal.admin;

import org.jspecify.annotations.NullMarked;
