package com.example.helpdesk;

import java.util.Optional;
import org.springframework.data.jpa.repository.JpaRepository;

/** The people who open tickets. */
public interface Customers extends JpaRepository<Customer, Long> {
    Optional<Customer> findByEmail(String email);
}
