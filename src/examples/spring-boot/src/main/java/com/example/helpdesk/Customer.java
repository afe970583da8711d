package com.example.helpdesk;

import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import org.hibernate.annotations.TenantId;

/** An e-mail address belongs to one customer among all tenants. */
@Entity
public class Customer {
    @Id
    @GeneratedValue(strategy = GenerationType.SEQUENCE)
    private Long id;

    @TenantId
    private Long tenantId;

    private String email;
    private String name;

    protected Customer() {}

    public Customer(long tenantId, String email, String name) {
        this.tenantId = tenantId;
        this.email = email;
        this.name = name;
    }

    public Long getId() {
        return id;
    }

    public long getTenantId() {
        return tenantId;
    }

    public String getName() {
        return name;
    }
}
