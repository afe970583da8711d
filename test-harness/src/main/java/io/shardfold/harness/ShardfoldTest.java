package io.shardfold.harness;

import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Lets the methods of a JUnit 5 class take a {@link TestCluster} parameter. Each test gets a new cluster, unless a
 * {@code @BeforeAll} method took one: then the whole class shares that.
 */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@Inherited
@ExtendWith(ClusterExtension.class)
public @interface ShardfoldTest {
    int nodes() default 3;

    /** Whether home and each node stand behind a {@link WireProxy}. */
    boolean proxied() default false;
}
