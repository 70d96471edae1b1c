-- Shows a store of format 1 in the shape of schema.sql. Temporary views hide the tables of the same name, and leave the
-- file as it is.
PRAGMA temp_store = MEMORY;

CREATE TEMP VIEW test AS
SELECT *, NULL AS suite, NULL AS file, NULL AS mutant_set, NULL AS asked_set, NULL AS listed_set,
    NULL AS variable_set, NULL AS outside_set, NULL AS needed_set,
    NULL AS function_steady, NULL AS line_steady, NULL AS branch_steady
FROM main.test;

CREATE TEMP VIEW point_set AS SELECT *, NULL AS crc FROM main.point_set;
CREATE TEMP VIEW hit_count AS SELECT *, NULL AS crc FROM main.hit_count;
CREATE TEMP VIEW call_sequence AS SELECT *, NULL AS crc FROM main.call_sequence;
CREATE TEMP VIEW output AS SELECT *, NULL AS crc FROM main.output;
CREATE TEMP VIEW source AS SELECT *, NULL AS crc FROM main.source;
