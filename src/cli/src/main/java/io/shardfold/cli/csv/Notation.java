package io.shardfold.cli.csv;

import java.math.BigDecimal;
import java.text.ParseException;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * How a file writes its values. A cell is turned into text that PostgreSQL reads in one way only.
 *
 * @param decimal the decimal mark, if the user named one
 * @param dateOrder the order of day and month, if the user named one
 * @param nulls what stands for NULL, besides an empty cell
 */
public record Notation(@Nullable Decimal decimal, @Nullable DateOrder dateOrder, Set<String> nulls) {
    /** A decimal mark, and the numbers that can be written with it. */
    public enum Decimal {
        POINT("\\.", "[,' ]"),
        COMMA(",", "[.' ]");

        private final String mark;
        private final String grouping;
        private final Pattern number;

        Decimal(String mark, String grouping) {
            this.mark = mark;
            this.grouping = grouping;
            this.number = Pattern.compile(
                    "[-+]?(\\d*|[1-9]\\d{0,2}(%s\\d{3})+)(%s\\d*)?([eE][-+]?\\d{1,4})?".formatted(grouping, mark));
        }

        private Optional<BigDecimal> read(String text) {
            if (!number.matcher(text).matches() || !text.matches("[^eE]*\\d.*")) {
                return Optional.empty();
            }
            return Optional.of(new BigDecimal(text.replaceAll(grouping, "").replaceAll(mark, ".")));
        }
    }

    /** Which comes first in a date such as 01/02/2024. */
    public enum DateOrder {
        DMY,
        MDY
    }

    private static final Pattern AMOUNT = Pattern.compile("(?:(?<!\\p{L})[.,])?\\d(?:.*\\d)?");
    private static final Pattern MAYBE_THOUSANDS = Pattern.compile("[-+]?[1-9]\\d{0,2}\\.\\d{3}");
    private static final Pattern YEAR_LAST = Pattern.compile("(\\d{1,2})[-/. ]+(\\d{1,2})[-/. ]+(\\d+)(.*)");

    @Nullable
    String read(String cell, TargetColumn column) throws ParseException {
        if (nulls.contains(cell)) {
            return null;
        }
        if (column.kind() == TargetColumn.Kind.TEXT) {
            return cell;
        }
        if (cell.isBlank()) {
            return null;
        }
        return switch (column.kind()) {
            case INTEGER -> integer(plain(cell), column);
            case NUMBER ->
                plain(cell).matches("(?i)nan|[-+]?inf(inity)?")
                        ? plain(cell)
                        : number(plain(cell), column).toPlainString();
            case MONEY -> money(plain(cell), column);
            case DATE -> date(plain(cell));
            case TEXT, OTHER -> cell;
        };
    }

    /** Replaces no-break spaces, full-width digits and the typographic minus. */
    private static String plain(String cell) {
        StringBuilder plain = new StringBuilder();
        cell.codePoints()
                .forEach(c -> plain.appendCodePoint(
                        Character.isDigit(c) ? '0' + Character.digit(c, 10) : Character.isSpaceChar(c) ? ' ' : c));
        return plain.toString().replace('−', '-').replace('．', '.').strip();
    }

    /** The server reads the currency's symbol and the sign, wherever they stand. */
    private String money(String text, TargetColumn column) throws ParseException {
        Matcher digits = AMOUNT.matcher(text);
        return digits.find()
                ? digits.replaceFirst(
                        number(digits.group(), column).toPlainString().replace(".", column.mark()))
                : text;
    }

    private String integer(String text, TargetColumn column) throws ParseException {
        try {
            return number(text, column).toBigIntegerExact().toString();
        } catch (ArithmeticException e) {
            throw new ParseException("is not a whole number", 0);
        }
    }

    /**
     * Without --decimal, a comma is never trusted: were 12,5 accepted, a 1.234 in the same file would be misread. Nor is
     * the point of 1.234 where the column would not keep three digits after it.
     */
    private BigDecimal number(String text, TargetColumn column) throws ParseException {
        Optional<BigDecimal> withPoint = Decimal.POINT.read(text);
        boolean ambiguous = text.contains(",")
                ? Decimal.COMMA.read(text).isPresent()
                : column.scale() < 3 && MAYBE_THOUSANDS.matcher(text).matches();
        if (decimal == null && ambiguous) {
            throw new ParseException("depends on the decimal mark. Pass --decimal comma or --decimal point", 0);
        }
        return (decimal == Decimal.COMMA ? Decimal.COMMA.read(text) : withPoint)
                .orElseThrow(() ->
                        new ParseException("is not a number. If it stands for a missing value, pass it to --null", 0));
    }

    private String date(String text) throws ParseException {
        if (text.matches("\\d{1,7}(\\.\\d+)?")) {
            throw new ParseException(
                    "looks like a spreadsheet's serial number. Format the column as dates and save again", 0);
        }
        Matcher date = YEAR_LAST.matcher(text);
        if (!date.matches()) {
            return text;
        }
        if (date.group(3).length() != 4) {
            throw new ParseException("needs a year of four digits", 0);
        }
        if (dateOrder == null) {
            throw new ParseException(
                    "depends on the order of day and month. Pass --date-order dmy or --date-order mdy", 0);
        }
        return date.replaceFirst(dateOrder == DateOrder.DMY ? "$3-$2-$1$4" : "$3-$1-$2$4");
    }
}
