package com.example.helpdesk;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;

/** Shared by all tenants. */
@Entity
public class Priority {
    @Id
    private String code;

    private int hoursToAnswer;

    public int getHoursToAnswer() {
        return hoursToAnswer;
    }
}
