/** A small application on Spring Boot 4. */
package com.example.notes;
