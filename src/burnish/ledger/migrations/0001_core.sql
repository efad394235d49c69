-- `skill` is always the real path of the skill's folder, so equal names in two projects stay apart.
-- Times are ISO 8601 in UTC. `data` columns hold JSON objects.

CREATE TABLE runs (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    skill TEXT NOT NULL,
    name TEXT NOT NULL,
    identity TEXT NOT NULL,
    state TEXT NOT NULL,
    started TEXT NOT NULL,
    updated TEXT NOT NULL,
    data TEXT NOT NULL
);
CREATE INDEX runs_by_skill ON runs (skill, started);
CREATE INDEX runs_by_identity ON runs (identity, state);

-- Finished calls of unfinished runs.
CREATE TABLE journal (
    run TEXT NOT NULL,
    key TEXT NOT NULL,
    data TEXT NOT NULL,
    PRIMARY KEY (run, key)
);

CREATE TABLE trials (
    id INTEGER PRIMARY KEY,
    run TEXT NOT NULL,
    phase TEXT NOT NULL,
    round INTEGER NOT NULL,
    version TEXT NOT NULL,
    case_id TEXT NOT NULL,
    sample INTEGER NOT NULL,
    output TEXT NOT NULL,
    error TEXT NOT NULL,
    grades TEXT NOT NULL,
    UNIQUE (run, phase, round, version, case_id, sample)
);

CREATE TABLE rounds (
    run TEXT NOT NULL,
    number INTEGER NOT NULL,
    data TEXT NOT NULL,
    PRIMARY KEY (run, number)
);

CREATE TABLE splits (
    skill TEXT NOT NULL,
    case_group TEXT NOT NULL,
    held_out INTEGER NOT NULL,
    PRIMARY KEY (skill, case_group)
);

-- Each use of a held-out case in a confirmation.
CREATE TABLE looks (
    skill TEXT NOT NULL,
    case_group TEXT NOT NULL,
    run TEXT NOT NULL,
    confirmed INTEGER NOT NULL,
    PRIMARY KEY (skill, case_group, run)
);

CREATE TABLE rejections (
    skill TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    run TEXT NOT NULL,
    time TEXT NOT NULL,
    data TEXT NOT NULL,
    PRIMARY KEY (skill, fingerprint)
);

CREATE TABLE evidence (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    skill TEXT NOT NULL,
    state TEXT NOT NULL,
    time TEXT NOT NULL,
    data TEXT NOT NULL
);
CREATE INDEX evidence_by_skill ON evidence (kind, skill, time);

CREATE TABLE decisions (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    skill TEXT NOT NULL,
    state TEXT NOT NULL,
    time TEXT NOT NULL,
    answer TEXT NOT NULL,
    data TEXT NOT NULL
);
CREATE INDEX decisions_by_state ON decisions (state, time);

CREATE TABLE changes (
    id TEXT PRIMARY KEY,
    skill TEXT NOT NULL,
    state TEXT NOT NULL,
    time TEXT NOT NULL,
    data TEXT NOT NULL
);
CREATE INDEX changes_by_skill ON changes (skill, time);
CREATE INDEX changes_by_state ON changes (state);

-- NULL content is a file that does not exist.
CREATE TABLE change_files (
    change TEXT NOT NULL,
    path TEXT NOT NULL,
    before BLOB,
    after BLOB,
    PRIMARY KEY (change, path)
);
