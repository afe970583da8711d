package io.shardfold.internal.write.joinview;

import io.shardfold.internal.metadata.Relation.Event;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.tree.Write;
import java.sql.SQLException;
import java.util.List;

/** DELETE takes the matching rows from the many side of the join, or from every sharded table if there is none. */
final class JoinDelete extends JoinRewrite {
    JoinDelete(JoinView view, Source source, Write delete) throws SQLException {
        super(view, source, delete);
        List<Member> written = view.shape().manySide();
        if (Member.repeatsTable(written)) {
            throw ViewErrors.notWritable(
                    view.relation(), Event.DELETE, "It would delete from both sides of a self-join.");
        }
        for (Member member : written) {
            if (!view.shape().identifiesViewRow(member)) {
                forbid(
                        rowsBeyondThoseMatched(member),
                        "21000",
                        "DELETE on view \"%s\" would also remove rows that do not match".formatted(view.name()),
                        "They share a row of \"%s\" with rows that do. Delete from the tables themselves."
                                .formatted(member.relation().name()));
            }
            write(member, "DELETE FROM " + member.target() + " USING");
        }
    }

    /** Every matching view row holds a doomed row of the member, so any further one that does is a bystander. */
    private String rowsBeyondThoseMatched(Member member) {
        return "SELECT FROM %1$s WHERE %2$s AND (%3$s) IN (SELECT %4$s FROM %5$s) OFFSET (SELECT pg_catalog.count(*) FROM %5$s)"
                .formatted(view.scan(), view.filter(), member.address(), member.addressColumns(), MATCHED);
    }
}
