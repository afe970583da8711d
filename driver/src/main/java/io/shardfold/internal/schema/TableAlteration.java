package io.shardfold.internal.schema;

import java.util.Map;

/**
 * What an ALTER TABLE does to rows and leaves no trace of in the catalogs, so that it must be read from its text.
 *
 * @param conversions for each column whose type it sets, the USING expression or else the empty string
 * @param changesDefaults whether it sets or drops a default, which hides the one that filled a new column
 * @param certain whether it is known to have run, which in a DO block it is not
 */
public record TableAlteration(Map<String, String> conversions, boolean changesDefaults, boolean certain) {}
