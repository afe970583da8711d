package io.shardfold.internal.routine.trigger;

import io.shardfold.internal.metadata.Trigger;
import io.shardfold.internal.routine.value.HeldValues;
import java.util.Map;

/** One trigger for one change, with the rows that it knows by the names of its transition tables. */
record Firing(Trigger trigger, Change change, Map<String, HeldValues> transitionTables) {}
