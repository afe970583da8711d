package io.shardfold.internal.core;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Dynamic proxies, for the wide interfaces that are rarely called and mostly passed on. */
public final class Proxies {
    public interface Handler {
        @Nullable
        Object handle(Method method, Object[] arguments) throws SQLException;
    }

    private Proxies() {}

    /** The proxy is equal only to itself; the handler gets the interface's own methods. */
    public static <T> T of(Class<T> type, Handler handler) {
        return type.cast(of(List.of(type), handler));
    }

    public static Object of(List<Class<?>> types, Handler handler) {
        InvocationHandler invocation = (proxy, method, arguments) -> switch (method.getName()) {
            case "equals" -> proxy == arguments[0];
            case "hashCode" -> System.identityHashCode(proxy);
            case "toString" -> "Shardfold " + types.get(0).getSimpleName();
            default -> handler.handle(method, arguments == null ? new Object[0] : arguments);
        };
        return Proxy.newProxyInstance(Proxies.class.getClassLoader(), types.toArray(Class<?>[]::new), invocation);
    }

    /** Calls the method, and throws what it threw. */
    public static @Nullable Object call(@Nullable Object target, Method method, Object[] arguments)
            throws SQLException {
        try {
            return method.invoke(target, arguments);
        } catch (IllegalAccessException e) {
            throw new LinkageError("only public methods are called", e);
        } catch (InvocationTargetException e) {
            throw Errors.unwrapped(e);
        }
    }
}
