-- Format version 3. PRAGMA application_id is 0x53435554 ("SCUT") and PRAGMA user_version is the version.

-- Facts. The key of a fact about one of several suites is suite:key, like the name of a test. A value is JSON: as text,
-- or from 16 KiB on as a zstd blob. A finished store has complete = true.
CREATE TABLE meta (key TEXT PRIMARY KEY, value NOT NULL);

-- A CRC-32 of each part that is read in one go: the tests, the files, the points of a kind, the entries of the call
-- sequences, the keys of the facts, and each fact. checksums.rs says which bytes are summed.
CREATE TABLE checksum (part TEXT PRIMARY KEY, crc INTEGER NOT NULL) WITHOUT ROWID;

-- Measured files, and the other files of the project at that time. source is NULL where the file was not found.
CREATE TABLE file (id INTEGER PRIMARY KEY, path TEXT NOT NULL, source INTEGER REFERENCES source);

-- Everything that a test could reach. Each kind numbers its points from 0, without gaps.
CREATE TABLE point (
    kind      TEXT NOT NULL,     -- as in the names of the sets of a test
    id        INTEGER NOT NULL,
    file      INTEGER REFERENCES file,
    line      INTEGER NOT NULL,  -- 0 where unknown
    end_line  INTEGER NOT NULL,  -- a function's last line, or 0
    name      TEXT NOT NULL,
    noisy     INTEGER NOT NULL,  -- varied between runs of some test
    shared    INTEGER NOT NULL,  -- also ran outside any test
    test_code INTEGER NOT NULL,  -- part of the tests themselves
    PRIMARY KEY (kind, id)
) WITHOUT ROWID;

-- NULL always means "not recorded". A test that reached nothing has an empty set.
CREATE TABLE test (
    id              INTEGER PRIMARY KEY,
    name            TEXT NOT NULL,  -- suite:name, where it has a suite
    suite           TEXT,
    file            TEXT,           -- the file that defines it
    outcome         TEXT NOT NULL,
    seconds         REAL,
    exit_code       INTEGER,
    command         TEXT,           -- digests of what defines it; see definition.rs
    doubts          TEXT,  -- JSON: [{criterion, reason}]; model/doubt.rs has the reasons
    calls           INTEGER REFERENCES call_sequence,
    output          INTEGER REFERENCES output,
    function_set    INTEGER REFERENCES point_set,
    line_set        INTEGER REFERENCES point_set,
    branch_set      INTEGER REFERENCES point_set,
    requirement_set INTEGER REFERENCES point_set,
    mutant_set      INTEGER REFERENCES point_set,  -- the mutants that it is known to kill
    fault_set       INTEGER REFERENCES point_set,
    opened_set      INTEGER REFERENCES point_set,
    asked_set       INTEGER REFERENCES point_set,  -- the paths that it only asked about
    listed_set      INTEGER REFERENCES point_set,  -- the folders that it listed
    variable_set    INTEGER REFERENCES point_set,  -- the environment variables that it read
    outside_set     INTEGER REFERENCES point_set,  -- the files outside the project that it ran, loaded or read
    needed_set      INTEGER REFERENCES point_set,  -- the earlier tests that it needs
    function_steady INTEGER REFERENCES point_set,  -- what every run reached; NULL where that is the whole set
    line_steady     INTEGER REFERENCES point_set,
    branch_steady   INTEGER REFERENCES point_set,
    function_counts INTEGER REFERENCES hit_count,
    line_counts     INTEGER REFERENCES hit_count
);

-- The tables below hold each distinct value once. hash is the first 16 bytes of a BLAKE3 hash. crc is a CRC-32 of
-- the table's name, the id (4 bytes, little-endian) and the data.

-- Point ids in the portable Roaring format; as a zstd frame where that is shorter.
CREATE TABLE point_set (id INTEGER PRIMARY KEY, hash BLOB NOT NULL, crc INTEGER, data BLOB NOT NULL);
-- zstd of one LEB128 count for each member of the set, in ascending order of id.
CREATE TABLE hit_count (id INTEGER PRIMARY KEY, hash BLOB NOT NULL, crc INTEGER, data BLOB NOT NULL);
-- zstd of JSON: {symbols, strands: [{length, digest, head}]}. entry is the first function.
CREATE TABLE call_sequence (id INTEGER PRIMARY KEY, hash BLOB NOT NULL, crc INTEGER, entry TEXT, data BLOB NOT NULL);
-- zstd of JSON: [{digest, text, exact}], one item for each distinct output of the test's runs. digest is of what was
-- printed, text has markers for its secrets (see secrets.rs), and hash is of the digests.
CREATE TABLE output (id INTEGER PRIMARY KEY, hash BLOB NOT NULL, crc INTEGER, data BLOB NOT NULL);
-- zstd of a file's bytes, or NULL where only their hash is kept.
CREATE TABLE source (id INTEGER PRIMARY KEY, hash BLOB NOT NULL, crc INTEGER, data BLOB);

-- For the table of this name: raw content, packed like its values, that zstd needs as the dictionary to unpack them.
CREATE TABLE dictionary (name TEXT PRIMARY KEY, hash BLOB NOT NULL, data BLOB NOT NULL);
