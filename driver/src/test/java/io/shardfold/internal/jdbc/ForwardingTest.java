package io.shardfold.internal.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Modifier;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The compiler cannot tell that an abstract class leaves out a method which nothing receives. */
class ForwardingTest {
    @ParameterizedTest
    @ValueSource(
            classes = {
                ShardfoldConnection.class,
                ShardfoldPreparedStatement.class,
                ShardfoldCallableStatement.class,
                ShardfoldResultSet.class,
                MergedResultSet.class,
                ScrollingResultSet.class,
                UpdatableResultSet.class
            })
    void everyMethodIsWrittenOrForwarded(Class<?> type) throws ClassNotFoundException {
        // Initializing the class generates its subclass.
        Class<?> generated = Class.forName(Class.forName(type.getName()).getName() + "$Generated");
        assertThat(Stream.of(generated.getMethods()).filter(method -> Modifier.isAbstract(method.getModifiers())))
                .isEmpty();
    }
}
