package io.shardfold.harness;

import java.sql.SQLException;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolutionException;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.junit.platform.commons.support.AnnotationSupport;

/** Supplies the clusters that {@link ShardfoldTest} promises. JUnit closes each when its test or class ends. */
final class ClusterExtension implements ParameterResolver {
    private static final ExtensionContext.Namespace NAMESPACE =
            ExtensionContext.Namespace.create(ClusterExtension.class);

    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
        return parameter.getParameter().getType() == TestCluster.class;
    }

    @Override
    public TestCluster resolveParameter(ParameterContext parameter, ExtensionContext context) {
        // A test's store falls back on its class's, which is how a class shares one cluster.
        return context.getStore(NAMESPACE)
                .getOrComputeIfAbsent(TestCluster.class, key -> start(context), TestCluster.class);
    }

    private static TestCluster start(ExtensionContext context) {
        ShardfoldTest wanted = AnnotationSupport.findAnnotation(
                        context.getRequiredTestClass(), ShardfoldTest.class, context.getEnclosingTestClasses())
                .orElseThrow();
        TestCluster.Builder builder = TestCluster.builder().nodes(wanted.nodes());
        try {
            return (wanted.proxied() ? builder.proxied() : builder).start();
        } catch (SQLException e) {
            throw new ParameterResolutionException("cannot start a cluster: " + e.getMessage(), e);
        }
    }
}
