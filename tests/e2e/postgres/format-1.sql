-- A database as memwit 1.0 left it. Every later release must open it.
create schema memwit;
create table memwit.format (version integer primary key);
insert into memwit.format values (1);
create table memwit.files (
    id bigint generated always as identity primary key,
    workspace text collate "C" not null,
    path text collate "C" not null,
    size bigint not null,
    modified timestamptz not null,
    version uuid not null,
    previous uuid,
    unique (workspace, path)
) with (fillfactor = 70);
create table memwit.chunks (
    file bigint not null references memwit.files on delete cascade,
    start bigint not null,
    data bytea not null,
    primary key (file, start)
);
insert into memwit.files (workspace, path, size, modified, version, previous) values
    ('default', 'MEMORY.md', 8, '2026-01-01 00:00:00.1239+00',
     '00000000-0000-4000-8000-000000000002', '00000000-0000-4000-8000-000000000001');
insert into memwit.chunks values (1, 0, E'one\n'), (1, 4, E'two\n');
