-- The tables that all crawls share. Statements must be safe to repeat, since a migrator may die halfway.

CREATE TABLE IF NOT EXISTS docs (
    crawl    uuid,
    set_name text,
    name     text,
    version  bigint,
    history  frozen<list<bigint>>,
    value    blob,
    PRIMARY KEY ((crawl, set_name), name)
) WITH comment = 'Small documents. Written only by conditional statements.';

-- A bucket's header is the row whose id is a single zero byte. Unlike static columns,
-- it comes back even when none of the rows asked for exists.
CREATE TABLE IF NOT EXISTS records (
    crawl     uuid,
    iteration int,
    bucket    bigint,
    id        blob,
    state     tinyint,
    record    blob,
    version   bigint,
    history   frozen<list<bigint>>,
    changes   bigint,
    counts    frozen<list<bigint>>,
    PRIMARY KEY ((crawl, iteration, bucket), id)
) WITH comment = 'One record for each URL and iteration. Written only by conditional batches.'
    AND compression = {'class': 'LZ4Compressor', 'chunk_length_in_kb': 4}
    AND compaction = {'class': 'LeveledCompactionStrategy'};

-- A lane that comes back from the dead only makes a fetcher check some records again,
-- so tombstones here need not wait for a repair.
CREATE TABLE IF NOT EXISTS lanes (
    shard     int,
    crawl     uuid,
    iteration int,
    origin    text,
    start     bigint,
    head      bigint,
    tail      bigint,
    parked    bigint,
    oldest    timestamp,
    updated   timestamp,
    PRIMARY KEY (shard, crawl, iteration, origin)
) WITH comment = 'Origins that have parked URLs.'
    AND gc_grace_seconds = 600
    AND compaction = {'class': 'LeveledCompactionStrategy'};

CREATE TABLE IF NOT EXISTS chunks (
    crawl     uuid,
    iteration int,
    origin    text,
    segment   bigint,
    seq       bigint,
    data      blob,
    PRIMARY KEY ((crawl, iteration, origin, segment), seq)
) WITH comment = 'Parked URLs.'
    AND gc_grace_seconds = 600;
