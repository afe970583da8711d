/** What earlier statements have taught, and later ones can use. */
@NullMarked
package io.shardfold.internal.exec.cache;

import org.jspecify.annotations.NullMarked;
