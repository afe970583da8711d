package io.shardfold.internal.jdbc;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Dynamic proxies, for the wide interfaces that are rarely called and mostly passed on. */
final class Proxies {
    interface Handler {
        @Nullable
        Object handle(Method method, Object[] arguments) throws SQLException;
    }

    private Proxies() {}

    /** The proxy is equal only to itself; the handler gets the interface's own methods. */
    static <T> T of(Class<T> type, Handler handler) {
        InvocationHandler invocation = (proxy, method, arguments) -> switch (method.getName()) {
            case "equals" -> proxy == arguments[0];
            case "hashCode" -> System.identityHashCode(proxy);
            case "toString" -> "Shardfold " + type.getSimpleName();
            default -> handler.handle(method, arguments == null ? new Object[0] : arguments);
        };
        return type.cast(Proxy.newProxyInstance(Proxies.class.getClassLoader(), new Class<?>[] {type}, invocation));
    }

    /** Calls the method, and throws what it threw. */
    static @Nullable Object call(Object target, Method method, Object[] arguments) throws SQLException {
        try {
            return method.invoke(target, arguments);
        } catch (IllegalAccessException e) {
            throw new LinkageError("an interface's method is public", e);
        } catch (InvocationTargetException e) {
            if (e.getCause() instanceof SQLException failure) {
                throw failure;
            }
            throw e.getCause() instanceof RuntimeException unchecked
                    ? unchecked
                    : new IllegalStateException(e.getCause());
        }
    }
}
