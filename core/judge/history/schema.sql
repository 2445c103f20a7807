-- The file of `gpuqual history`. docs/history-file.md describes it. A change to a table needs a
-- higher kHistorySchema, and a step in history_file.cpp that upgrades earlier files.

-- Texts that many rows share, as JSON.
CREATE TABLE lists (
  id INTEGER PRIMARY KEY,
  json TEXT NOT NULL UNIQUE
);

CREATE TABLE runs (
  id INTEGER PRIMARY KEY,
  host TEXT NOT NULL,
  started INTEGER NOT NULL,
  seed TEXT NOT NULL,
  command TEXT NOT NULL,
  level TEXT NOT NULL,
  virtual_node TEXT,
  verdict TEXT NOT NULL,
  complete INTEGER NOT NULL,
  journal_bytes INTEGER NOT NULL,
  folder TEXT NOT NULL,
  software INTEGER NOT NULL REFERENCES lists
);
CREATE INDEX runs_by_start ON runs (host, started);

-- The folders that have been read, so that one which has not changed is not read again.
CREATE TABLE folders (
  path TEXT PRIMARY KEY,
  journal_bytes INTEGER NOT NULL,
  journal_written INTEGER NOT NULL,
  host TEXT NOT NULL
) WITHOUT ROWID;

-- One GPU of one card in one slot. A row without a PCI address stands for the whole node.
CREATE TABLE stays (
  id INTEGER PRIMARY KEY,
  host TEXT NOT NULL,
  pci TEXT NOT NULL,
  slot TEXT NOT NULL,
  slot_pci TEXT NOT NULL,
  serial TEXT NOT NULL,
  unique_id TEXT NOT NULL,
  kind TEXT NOT NULL,
  die INTEGER NOT NULL,
  partition INTEGER NOT NULL,
  part_number TEXT NOT NULL,
  first_seen INTEGER NOT NULL,
  last_seen INTEGER NOT NULL,
  runs INTEGER NOT NULL,
  UNIQUE (host, pci, slot, slot_pci, serial, unique_id, kind)
);

CREATE TABLE figures (
  id INTEGER PRIMARY KEY,
  check_name TEXT NOT NULL,
  xnack TEXT NOT NULL,
  name TEXT NOT NULL,
  unit TEXT NOT NULL,
  better TEXT NOT NULL,
  steadiness TEXT NOT NULL,
  UNIQUE (check_name, xnack, name, unit)
);

-- What one run saw of one stay. A row for each figure would be 300 times as many rows.
CREATE TABLE readings (
  id INTEGER PRIMARY KEY,
  run INTEGER NOT NULL REFERENCES runs,
  stay INTEGER NOT NULL REFERENCES stays,
  level TEXT NOT NULL,
  started INTEGER NOT NULL,
  gpu INTEGER,
  firmware INTEGER NOT NULL REFERENCES lists,
  checks INTEGER NOT NULL REFERENCES lists,
  faults TEXT NOT NULL,
  figures TEXT NOT NULL
);
CREATE INDEX readings_by_stay ON readings (stay, level, started);
CREATE INDEX readings_with_faults ON readings (stay, level, started) WHERE faults != '[]';
CREATE INDEX readings_by_run ON readings (run);

CREATE VIEW measurements AS
SELECT datetime(readings.started, 'unixepoch') AS started, stays.host, readings.gpu, stays.serial,
       figures.check_name, figures.xnack, figures.name, entry.value, figures.unit
FROM stays
JOIN readings ON readings.stay = stays.id
JOIN json_each(readings.figures) AS entry
JOIN figures ON figures.id = CAST(entry.key AS INTEGER);
