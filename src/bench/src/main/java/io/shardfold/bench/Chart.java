package io.shardfold.bench;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Pairs of horizontal bars, as SVG. */
final class Chart {
    static final String DIFFERS = "other result";

    private static final int WIDTH = 760;
    private static final int LEFT = 210;
    private static final int TOP = 64;
    private static final int ROW = 40;
    private static final String OURS = "#1f6feb";
    private static final String PEER = "#9aa4af";

    private record Pair(String label, double ours, double peer) {}

    private final List<Pair> pairs = new ArrayList<>();

    /** A peer whose answer differs has NaN. */
    void add(String label, double ours, double peer) {
        pairs.add(new Pair(label, ours, peer));
    }

    String svg() {
        double longest = pairs.stream()
                .flatMap(pair -> Stream.of(pair.ours(), pair.peer(), 1.0))
                .filter(value -> !value.isNaN())
                .max(Double::compare)
                .orElse(1.0);
        double unit = (WIDTH - LEFT - 50) / longest;
        int bottom = TOP + ROW * pairs.size();
        StringBuilder svg =
                new StringBuilder("""
                <svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %1$d %2$d" font-family="sans-serif" font-size="13">
                <rect width="%1$d" height="%2$d" fill="white"/>
                <text x="16" y="24" font-size="15" font-weight="bold">Speed on two nodes, as a multiple of one PostgreSQL</text>
                <line x1="%3$d" x2="%3$d" y1="%4$d" y2="%5$d" stroke="#c4cad1" stroke-dasharray="4"/>
                <text x="%3$d" y="%6$d" text-anchor="middle">one PostgreSQL</text>
                """.formatted(WIDTH, bottom + 28, LEFT + (int) unit, TOP - 4, bottom, bottom + 16));
        svg.append(bar(LEFT, 36, 14, OURS, "Shardfold")).append(bar(LEFT + 110, 36, 14, PEER, "ShardingSphere-JDBC"));
        int y = TOP;
        for (Pair pair : pairs) {
            svg.append("<text x=\"%d\" y=\"%d\" text-anchor=\"end\">%s</text>\n"
                    .formatted(LEFT - 10, y + 19, pair.label()));
            svg.append(bar(LEFT, y, (int) (pair.ours() * unit), OURS, Table.number(pair.ours())));
            svg.append(bar(
                    LEFT,
                    y + 15,
                    (int) (pair.peer() * unit),
                    PEER,
                    Double.isNaN(pair.peer()) ? DIFFERS : Table.number(pair.peer())));
            y += ROW;
        }
        return svg.append("</svg>\n").toString();
    }

    private static String bar(int x, int y, int length, String colour, String caption) {
        return "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"14\" fill=\"%s\"/><text x=\"%d\" y=\"%d\">%s</text>\n"
                .formatted(x, y, length, colour, x + length + 6, y + 12, caption);
    }
}
