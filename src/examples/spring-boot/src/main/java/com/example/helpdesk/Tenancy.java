package com.example.helpdesk;

import org.hibernate.cfg.MultiTenancySettings;
import org.hibernate.context.spi.CurrentTenantIdentifierResolver;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.autoconfigure.orm.jpa.HibernatePropertiesCustomizer;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;

/** Tells Hibernate and Shardfold which {@link Tenant} a transaction works for. */
@Configuration
class Tenancy {
    private static final long OPERATOR = -1;

    /** Hibernate then fills in each {@code @TenantId} column, and adds it to the conditions of its queries. */
    @Bean
    HibernatePropertiesCustomizer tenantForHibernate() {
        return properties -> properties.put(MultiTenancySettings.MULTI_TENANT_IDENTIFIER_RESOLVER, new Resolver());
    }

    /**
     * For the statements that Hibernate writes without the tenant. Shardfold asks this tenant's node first. One PostgreSQL
     * accepts the setting too, but has no use for it.
     */
    @Bean
    @ConditionalOnProperty(name = "helpdesk.name-tenant", matchIfMissing = true)
    TransactionExecutionListener tenantForShardfold(JdbcTemplate jdbc) {
        return new TransactionExecutionListener() {
            @Override
            public void afterBegin(TransactionExecution transaction, Throwable failure) {
                if (failure == null) {
                    Tenant.current().ifPresent(tenant -> jdbc.execute("SET LOCAL shardfold.key = " + tenant));
                }
            }
        };
    }

    private static final class Resolver implements CurrentTenantIdentifierResolver<Long> {
        @Override
        public Long resolveCurrentTenantIdentifier() {
            return Tenant.current().orElse(OPERATOR);
        }

        @Override
        public boolean isRoot(Long tenant) {
            return tenant == OPERATOR;
        }

        @Override
        public boolean validateExistingCurrentSessions() {
            return true;
        }
    }
}
