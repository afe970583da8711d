/** What the planner can prove about shard keys and unique keys. Each property is defined once, here. */
@NullMarked
package io.shardfold.internal.planner.keys;

import org.jspecify.annotations.NullMarked;
