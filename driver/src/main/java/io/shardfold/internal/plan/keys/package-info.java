/** What the planner can prove about shard keys and unique keys. Each property is defined once, here. Internal. */
@NullMarked
package io.shardfold.internal.plan.keys;

import org.jspecify.annotations.NullMarked;
