package io.shardfold.internal.plan.keys;

import io.shardfold.internal.plan.bind.Block;

/** An output of a block, as a place that facts about keys pass through. */
record Port(Block block, int position) {}
