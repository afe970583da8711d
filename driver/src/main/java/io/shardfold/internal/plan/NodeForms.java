package io.shardfold.internal.plan;

import io.shardfold.internal.sql.Source;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/**
 * Chooses among texts that give each node's same rows. The forms are ones that PostgreSQL does not try by itself, and each
 * can also be far slower than the text as it stands. A node's planner knows which, so it is asked for their costs.
 */
final class NodeForms {
    /** PostgreSQL rates a join's work low: an estimate that falls to 0.95 can mean a quarter less time. */
    private static final double WORTHWHILE = 0.97;

    private NodeForms() {}

    /** The cheapest form of a step that all nodes run. {@code draft} is its text. */
    static Plan.Fanout cheapest(Draft draft, Plan.Fanout step) throws SQLException {
        List<Source> forms = new ArrayList<>(step.merge() == null ? Regroup.forms(draft) : List.of());
        SampledBound.form(draft).ifPresent(forms::add);
        Source best = step.sql();
        double least = forms.isEmpty() ? 0 : WORTHWHILE * draft.planner.costOnNode(best);
        for (Source form : forms) {
            double cost = draft.planner.costOnNode(form);
            if (cost < least) {
                best = form;
                least = cost;
            }
        }
        return step.sending(best);
    }
}
