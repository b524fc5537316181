-- A dump of what release 92d4845 stored: it converged a pool, was paused and resumed, and was killed in a move.
-- Only the paths and the kernel's release are changed.
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE facts (scope TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY (scope, key));
INSERT INTO "facts" VALUES('mount-points','/srv/pool','1ab1ce3e-1952-4153-ac18-acaec9b07ab5');
INSERT INTO "facts" VALUES('1ab1ce3e-1952-4153-ac18-acaec9b07ab5','binding/3','prefer-metadata
18334061-6794-48b7-a1b7-8ed70b203497
/srv/disk2
ssd');
INSERT INTO "facts" VALUES('1ab1ce3e-1952-4153-ac18-acaec9b07ab5','hint/1','prefer-data detected
8b2e3616-839c-45c3-931e-2f42931b39a2
/srv/disk0
hdd');
INSERT INTO "facts" VALUES('1ab1ce3e-1952-4153-ac18-acaec9b07ab5','hint/2','prefer-data detected
9205cd65-97ba-4bd4-96a2-a7668f127ba5
/srv/disk1
hdd');
INSERT INTO "facts" VALUES('1ab1ce3e-1952-4153-ac18-acaec9b07ab5','hint/3','prefer-data chosen
18334061-6794-48b7-a1b7-8ed70b203497
/srv/disk2
ssd');
INSERT INTO "facts" VALUES('1ab1ce3e-1952-4153-ac18-acaec9b07ab5','hint/4','prefer-data detected
8ab0c265-f9be-4c3b-984c-b20951129370
/srv/disk3
ssd');
INSERT INTO "facts" VALUES('1ab1ce3e-1952-4153-ac18-acaec9b07ab5','kernel','6.12.0 ');
INSERT INTO "facts" VALUES('1ab1ce3e-1952-4153-ac18-acaec9b07ab5','converged-roles','8b2e3616-839c-45c3-931e-2f42931b39a2prefer-data 9205cd65-97ba-4bd4-96a2-a7668f127ba5prefer-data 18334061-6794-48b7-a1b7-8ed70b203497prefer-metadata 8ab0c265-f9be-4c3b-984c-b20951129370prefer-metadata');
INSERT INTO "facts" VALUES('1ab1ce3e-1952-4153-ac18-acaec9b07ab5','pause','1798376631566 0');
CREATE TABLE history (id INTEGER PRIMARY KEY, time REAL NOT NULL, filesystem TEXT NOT NULL, devid INTEGER,
    kind TEXT NOT NULL, reason TEXT NOT NULL, severity TEXT NOT NULL, message TEXT NOT NULL, numbers TEXT NOT NULL);
INSERT INTO "history" VALUES(1,1.79837663035175347324e+09,'1ab1ce3e-1952-4153-ac18-acaec9b07ab5',NULL,'move','slow-metadata','info','moved metadata chunk 30408704 (5.2 MiB used) from devids 1,2 to devids 3,4','{"bytes":5423104.0,"chunk":30408704.0,"fenced_seconds":0.0975361939999857,"fences":2.0,"seconds":0.1089793910005028}');
INSERT INTO "history" VALUES(2,1.7983766303911371231e+09,'1ab1ce3e-1952-4153-ac18-acaec9b07ab5',NULL,'move','slow-metadata','info','moved system chunk 22020096 (16.0 KiB used) from devids 1,2 to devids 3,4','{"bytes":16384.0,"chunk":22020096.0,"fenced_seconds":0.023950550999870757,"fences":2.0,"seconds":0.03853887599962036}');
INSERT INTO "history" VALUES(3,1.79837663039672398567e+09,'1ab1ce3e-1952-4153-ac18-acaec9b07ab5',NULL,'placement','converged','info','placement is converged: all metadata is on the devices meant for it','{"misplaced_data_bytes":0.0,"misplaced_metadata_bytes":0.0}');
INSERT INTO "history" VALUES(4,1.7983766315561859608e+09,'1ab1ce3e-1952-4153-ac18-acaec9b07ab5',NULL,'pause','paused','info','moves are paused until `tierd resume`; none is running, and no device is shrunk','{}');
INSERT INTO "history" VALUES(5,1.79837663156804752353e+09,'1ab1ce3e-1952-4153-ac18-acaec9b07ab5',NULL,'pause','resumed','info','moves may go on','{}');
CREATE TABLE undo (filesystem TEXT PRIMARY KEY, record TEXT NOT NULL);
INSERT INTO "undo" VALUES('1ab1ce3e-1952-4153-ac18-acaec9b07ab5','tierd-undo 1
filesystem 1ab1ce3e-1952-4153-ac18-acaec9b07ab5
devid 1 uuid 8b2e3616-839c-45c3-931e-2f42931b39a2 size 4398046511104 fenced 131030056960
devid 2 uuid 9205cd65-97ba-4bd4-96a2-a7668f127ba5 size 4398046511104 fenced 131030056960
balance 3318743040
');
CREATE INDEX history_by_time ON history (time);
COMMIT;
