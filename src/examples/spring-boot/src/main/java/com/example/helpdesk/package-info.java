/** A help desk for many tenants, on Spring Boot 3 with JPA. */
package com.example.helpdesk;
