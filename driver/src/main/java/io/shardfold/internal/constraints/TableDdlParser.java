package io.shardfold.internal.constraints;

import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.parse.TokenCursor;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Finds our syntax in CREATE TABLE and ALTER TABLE. It reads only as much as that takes; the rest is for PostgreSQL. */
final class TableDdlParser {
    /** Whether a declaration must stand in for a foreign key between these tables. */
    interface StandInTest {
        boolean isNeeded(List<String> child, List<String> parent) throws SQLException;
    }

    private final StandInTest standsIn;
    private final String text;
    private final TokenCursor tokens;
    private final Splice edits;
    private final List<String> plain = new ArrayList<>();
    private final List<TableDdl.ConstraintAction> actions = new ArrayList<>();
    private final List<ConstraintParser> definitions = new ArrayList<>();
    private boolean changesColumn;

    /** The table that is altered; empty for a new one. */
    private List<String> altered = List.of();

    private TableDdlParser(Source source, StandInTest standsIn) {
        this.standsIn = standsIn;
        this.text = source.canonical();
        this.tokens = source.cursor();
        this.edits = new Splice(text);
    }

    /** Empty if the statement is of no concern to our constraints. */
    static Optional<TableDdl> parse(Source source, StandInTest standsIn) throws SQLException {
        TableDdlParser parser = new TableDdlParser(source, standsIn);
        try {
            return parser.statement().filter(ddl -> !ddl.actions().isEmpty());
        } catch (SQLException syntaxError) {
            if (parser.sawOurSyntax()) {
                throw syntaxError;
            }
            // It is a form that we do not know, or an error that PostgreSQL will describe better.
            return Optional.empty();
        }
    }

    private boolean sawOurSyntax() {
        return changesColumn
                || definitions.stream()
                        .anyMatch(parser -> !parser.qualifierSpans().isEmpty());
    }

    private Optional<TableDdl> statement() throws SQLException {
        if (tokens.accept("alter", "table")) {
            return Optional.of(alterTable());
        }
        if (!tokens.accept("create")) {
            return Optional.empty();
        }
        tokens.acceptAny("global", "local", "unlogged");
        TableDdl.Verb kind =
                tokens.acceptAny("temp", "temporary") ? TableDdl.Verb.CREATE_TEMPORARY : TableDdl.Verb.CREATE;
        return tokens.accept("table") ? createTable(kind) : Optional.empty();
    }

    private Optional<TableDdl> createTable(TableDdl.Verb kind) throws SQLException {
        tokens.accept("if", "not", "exists");
        List<String> name = tokens.qualifiedName();
        if (tokens.accept("of") || tokens.accept("partition", "of")) {
            tokens.qualifiedName();
        }
        if (!tokens.accept("(") || tokens.at(")")) {
            return Optional.empty();
        }
        String head = tokens.textFrom(0);
        do {
            int start = tokens.offset();
            keepIf(element(false), start);
        } while (tokens.accept(","));
        String tail = text.substring(tokens.offset());
        return Optional.of(new TableDdl(kind, name, head, plain, tail, actions)).filter(ddl -> sawOurSyntax());
    }

    private TableDdl alterTable() throws SQLException {
        tokens.accept("if", "exists");
        tokens.accept("only");
        List<String> name = tokens.qualifiedName();
        altered = name;
        tokens.accept("*");
        String head = tokens.textFrom(0);
        do {
            int start = tokens.offset();
            keepIf(action(start), start);
        } while (tokens.accept(","));
        if (!tokens.atEnd()) {
            throw tokens.syntaxError();
        }
        return new TableDdl(TableDdl.Verb.ALTER, name, head, plain, "", actions);
    }

    /** Ends a column or an action. One that is not kept must have been read whole, or its mistakes would be lost. */
    private void keepIf(boolean keep, int start) throws SQLException {
        if (keep) {
            tokens.skipTo(",");
            plain.add(edits.text(tokens.spanFrom(start)));
        } else if (!(tokens.atEnd() || tokens.at(",") || tokens.at(")"))) {
            throw tokens.syntaxError();
        }
    }

    /** This and {@link #element} say whether any of the text is left for PostgreSQL. */
    private boolean action(int start) throws SQLException {
        if (tokens.accept("add")) {
            tokens.accept("column");
            return element(tokens.accept("if", "not", "exists"));
        }
        if (tokens.accept("alter", "constraint")) {
            String name = tokens.name();
            Qualifiers qualifiers = constraintParser().qualifiers();
            if (qualifiers.equals(Qualifiers.NONE)) {
                int timingStart = tokens.offset();
                tokens.skipTo(",");
                String timing = tokens.offset() > timingStart ? tokens.textFrom(timingStart) : "";
                String written = tokens.textFrom(start);
                actions.add(change -> change.retime(name, timing, written));
            } else {
                actions.add(change -> change.qualify(name, qualifiers));
            }
        } else if (tokens.accept("change")) {
            changeColumn();
        } else if (tokens.accept("drop", "constraint")) {
            boolean ifExists = tokens.accept("if", "exists");
            String name = tokens.identifier();
            tokens.acceptAny("cascade", "restrict");
            String written = tokens.textFrom(start);
            actions.add(change -> change.drop(name, ifExists, written));
        } else if (tokens.accept("rename", "constraint")) {
            String name = tokens.identifier();
            tokens.expect("to");
            String newName = tokens.identifier();
            actions.add(change -> change.rename(name, newName));
        } else if (tokens.accept("validate", "constraint")) {
            String name = tokens.identifier();
            actions.add(change -> change.validate(name));
        } else {
            if (tokens.accept("alter")) {
                tokens.accept("column");
                String column = tokens.name();
                if (tokens.accept("drop", "not", "null")) {
                    actions.add(change -> change.dropNotNullDeclarations(column));
                }
            }
            return true;
        }
        return false;
    }

    private void changeColumn() throws SQLException {
        changesColumn = true;
        tokens.accept("column");
        String column = tokens.identifier();
        String name = constraintName();
        tokens.expect("not", "null");
        ConstraintSpec notNull =
                ConstraintSpec.notNull(name, column, constraintParser().qualifiers());
        actions.add(change -> change.replaceNotNull(notNull));
    }

    private boolean element(boolean ifNotExists) throws SQLException {
        int start = tokens.offset();
        String name = constraintName();
        ConstraintParser parser = constraintParser();
        Optional<ConstraintSpec> constraint = parser.ofTable(name);
        if (constraint.isEmpty()) {
            if (name == null && !tokens.at("like")) {
                columnDefinition(ifNotExists);
            }
            return true;
        }
        ConstraintSpec definition = constraint.get();
        if (definition.type() == ConstraintType.NOT_NULL
                && !definition.qualifiers().equals(Qualifiers.NONE)) {
            // PostgreSQL has had this form only since version 18.
            actions.add(change -> change.add(definition, false, null));
            return false;
        }
        return add(definition, parser, start, null);
    }

    private void columnDefinition(boolean ifNotExists) throws SQLException {
        String column = tokens.name();
        while (!(tokens.atEnd() || tokens.at(",") || tokens.at(")"))) {
            int start = tokens.offset();
            ConstraintParser parser = constraintParser();
            Optional<ConstraintSpec> constraint = parser.ofColumn(constraintName(), column);
            if (constraint.isPresent()) {
                add(constraint.get(), parser, start, ifNotExists ? column : null);
            } else {
                tokens.skip();
            }
        }
    }

    /** Takes the qualifiers out of the text, or the whole constraint, and says whether it stays. */
    private boolean add(ConstraintSpec definition, ConstraintParser parser, int start, @Nullable String newColumn)
            throws SQLException {
        Qualifiers qualifiers = definition.qualifiers();
        if (qualifiers.isChecked()
                && !altered.isEmpty()
                && definition.type() == ConstraintType.FOREIGN_KEY
                && standsIn.isNeeded(altered, definition.parentName())) {
            edits.remove(tokens.spanFrom(start));
            ConstraintSpec standIn =
                    parser.saidNotValid() ? definition.withOptions(definition.options() + " NOT VALID") : definition;
            actions.add(change -> change.add(standIn, false, newColumn));
            return false;
        }
        // A CHECK without a name could not be told from its siblings afterwards, to be marked NOT RELY.
        boolean anonymous = definition.type() == ConstraintType.CHECK && definition.name() == null;
        boolean inPlain = qualifiers.isChecked() && (qualifiers.isRely() || !anonymous);
        if (inPlain) {
            parser.qualifierSpans().forEach(edits::remove);
        } else {
            edits.remove(tokens.spanFrom(start));
        }
        // Even a plain primary key needs a look at the catalog, in case the table has an unchecked one.
        if (!qualifiers.equals(Qualifiers.NONE) || definition.type() == ConstraintType.PRIMARY_KEY) {
            actions.add(change -> change.add(definition, inPlain, newColumn));
        }
        return inPlain;
    }

    private @Nullable String constraintName() throws SQLException {
        return tokens.accept("constraint") ? tokens.identifier() : null;
    }

    private ConstraintParser constraintParser() {
        ConstraintParser parser = new ConstraintParser(tokens);
        definitions.add(parser);
        return parser;
    }
}
