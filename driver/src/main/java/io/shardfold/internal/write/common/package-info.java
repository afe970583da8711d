/** What all kinds of write share: the bound statement, its context, defaults and the routing of keys. */
@NullMarked
package io.shardfold.internal.write.common;

import org.jspecify.annotations.NullMarked;
