package io.shardfold.internal.frameworks;

import io.shardfold.ShardfoldMetrics;
import io.shardfold.internal.jdbc.Urls;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.EnumerablePropertySource;
import org.springframework.core.env.MapPropertySource;
import org.springframework.util.ClassUtils;

/** Supplies the properties that Spring Boot derives from a URL that it knows, and cannot derive from ours. */
public final class SpringBootSetup implements ApplicationContextInitializer<ConfigurableApplicationContext> {
    private static final String DRIVER_PROPERTY = ".driver-class-name";
    private static final String PGJDBC = "org.postgresql.Driver";
    private static final String LOCATIONS = "spring.flyway.locations";
    private static final String VENDOR = "{vendor}";
    private static final Pattern URL_PROPERTY = Pattern.compile("(.+)\\.(url|jdbc-url|jdbcUrl)");

    /** Looked up by name as well, since an environment variable is not listed under the name that it answers to. */
    private static final List<String> STANDARD_URLS = List.of(
            "spring.datasource.url", "spring.datasource.hikari.jdbc-url", "spring.flyway.url", "spring.liquibase.url");

    /** Waits until the context is refreshed, because other initializers, such as a test's, may yet set the URL. */
    @Override
    public void initialize(ConfigurableApplicationContext context) {
        context.addBeanFactoryPostProcessor(beans -> {
            ConfigurableEnvironment environment = context.getEnvironment();
            Map<String, Object> derived = drivers(environment);
            if (derived.isEmpty()) {
                return;
            }
            derived.putAll(flywayLocations(environment));
            environment.getPropertySources().addFirst(new MapPropertySource("shardfold", derived));
            if (ClassUtils.isPresent(
                    "io.micrometer.core.instrument.MeterRegistry", getClass().getClassLoader())) {
                beans.registerSingleton("shardfoldMeters", new ShardfoldMetrics());
            }
        });
    }

    /** Names our driver beside each of our URLs, unless the application names one that wraps it. */
    private static Map<String, Object> drivers(ConfigurableEnvironment environment) {
        Map<String, Object> drivers = new HashMap<>();
        for (String name :
                Stream.concat(STANDARD_URLS.stream(), names(environment)).toList()) {
            Matcher url = URL_PROPERTY.matcher(name);
            if (url.matches() && Urls.isOurs(resolved(environment, name))) {
                String driver = url.group(1) + DRIVER_PROPERTY;
                String pinned = environment.getProperty(driver, PGJDBC);
                drivers.put(driver, pinned.equals(PGJDBC) ? Urls.DRIVER : pinned);
                String poolDriver = url.group(1) + ".hikari" + DRIVER_PROPERTY;
                if (PGJDBC.equals(environment.getProperty(poolDriver))) {
                    drivers.put(poolDriver, Urls.DRIVER);
                }
            }
        }
        return drivers;
    }

    /** Spring takes all elements of a list from one source, so those without the placeholder are repeated too. */
    private static Map<String, Object> flywayLocations(ConfigurableEnvironment environment) {
        Map<String, String> locations = new HashMap<>();
        Stream.concat(Stream.of(LOCATIONS), names(environment).filter(name -> name.startsWith(LOCATIONS)))
                .forEach(name -> locations.computeIfAbsent(name, key -> resolved(environment, key)));
        Map<String, Object> replaced = new HashMap<>();
        if (locations.values().stream().anyMatch(location -> location.contains(VENDOR))) {
            locations.forEach((name, location) -> replaced.put(name, location.replace(VENDOR, "postgresql")));
        }
        return replaced;
    }

    private static Stream<String> names(ConfigurableEnvironment environment) {
        return environment.getPropertySources().stream()
                .flatMap(source -> source instanceof EnumerablePropertySource<?> listed
                        ? Stream.of(listed.getPropertyNames())
                        : Stream.empty());
    }

    private static @Nullable String resolved(ConfigurableEnvironment environment, String name) {
        try {
            return environment.getProperty(name);
        } catch (IllegalArgumentException unresolvedPlaceholder) {
            return null; // Whoever needs that property will report it.
        }
    }
}
