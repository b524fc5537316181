// The schema of the database.
#pragma once

#include <array>

namespace tierd {

// Entry N takes the schema from version N to N + 1. Released entries never change.
inline constexpr std::array kMigrations{R"(
CREATE TABLE undo (filesystem TEXT PRIMARY KEY, record TEXT NOT NULL);
CREATE TABLE facts (scope TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY (scope, key));
CREATE TABLE history (id INTEGER PRIMARY KEY, time REAL NOT NULL, filesystem TEXT NOT NULL, devid INTEGER,
  kind TEXT NOT NULL, reason TEXT NOT NULL, severity TEXT NOT NULL, message TEXT NOT NULL, numbers TEXT NOT NULL);
CREATE INDEX history_by_time ON history (time);
)",
                                        R"(
CREATE TABLE heat (filesystem TEXT NOT NULL, subvolume INTEGER, inode INTEGER, region INTEGER, reads REAL, seeks REAL,
  rereads REAL, last_read REAL, promoted INTEGER, as_of REAL, PRIMARY KEY (filesystem, subvolume, inode, region));
)",
                                        // Facts that were lines (l) or words (w) become JSON.
                                        R"(
WITH old AS MATERIALIZED (SELECT rowid AS id,
    '[' || replace(json_quote(replace(value, char(10), char(1))), '\u0001', '","') || ']' AS l,
    '[' || replace(json_quote(replace(trim(value), ' ', char(1))), '\u0001', '","') || ']' AS w FROM facts)
UPDATE facts SET value = CASE
  WHEN key GLOB 'binding/*' AND json_array_length(l) = 4 THEN
    json_object('rule', l->>0, 'device_uuid', l->>1, 'hardware_id', l->>2, 'device_class', l->>3)
  WHEN (key GLOB 'hint/*' OR key GLOB 'drain/*') AND json_array_length(l) = 4 THEN
    json_object('role', substr(value, 1, instr(value, ' ') - 1),
      'detected', json(iif(l->>0 GLOB '* detected', 'true', 'false')),
      'disk', json_object('device_uuid', l->>1, 'hardware_id', l->>2, 'device_class', l->>3))
  WHEN key GLOB 'baseline/*' AND json_array_length(w) = 18 THEN
    json_object('points', json((SELECT json_group_array(json_object('reads', e.value + 0, 'depth', (w->>(e.key + 1)) + 0,
      'latency', (w->>(e.key + 2)) + 0)) FROM json_each(w) e WHERE e.key % 3 = 0)))
  WHEN key GLOB 'errors/*' THEN json_object('count', (w->>0) + 0, 'since', (w->>1) + 0)
  WHEN key IN ('kernel', 'kernel-before') THEN json_object('release', w->>0, 'features', json_remove(w, '$[0]'))
  WHEN key = 'repeat-moves' THEN json_object('day_began', (w->>0) + 0, 'moved', (w->>1) + 0)
  WHEN key = 'promoted' THEN json_object('day_began', (w->>0) + 0, 'bytes', (w->>1) + 0)
  WHEN key = 'pause' THEN json_array((w->>0) + 0, nullif(w->>1, 'resumed') / 1000.0)
  WHEN key IN ('degraded', 'making-room') THEN 'true'
  WHEN key = 'chosen-files' THEN
    json_object('generation', (w->>0) + 0, 'signature', w->>1, 'skipped',
      json((SELECT json_group_array(json_object('subvolume', e.value + 0, 'inode', (w->>(e.key + 1)) + 0))
       FROM json_each(w) e WHERE e.key > 1 AND e.key % 2 = 0)))
  WHEN key IN ('latency-before', 'latency-now') THEN
    json_object('time', (w->>0) + 0, 'metadata_ms', nullif((w->>1) + 0, -1),
      'small_files_ms', nullif((w->>2) + 0, -1), 'large_files_ms', nullif((w->>3) + 0, -1))
  WHEN key = 'reads' THEN
    json_object('hours', json((SELECT json_group_array(json_array(e.value + 0, json_object(
      'from_ssds', (w->>(e.key + 1)) + 0, 'all', (w->>(e.key + 2)) + 0))) FROM json_each(w) e WHERE e.key % 3 = 0)))
  ELSE value END
FROM old WHERE old.id = facts.rowid AND scope != 'mount-points' AND json_valid(l) AND json_valid(w);
)"};

}  // namespace tierd
