-- Shows a store of format 2 in the shape of schema.sql, as format_1.sql does.
PRAGMA temp_store = MEMORY;

CREATE TEMP VIEW test AS SELECT *, NULL AS variable_set, NULL AS outside_set, NULL AS needed_set FROM main.test;
