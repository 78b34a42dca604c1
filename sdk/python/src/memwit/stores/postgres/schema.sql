-- Format 1. This is a stored format: a change needs a new number and a migration.

-- An administrator may have made the schema for a role that cannot.
do $$ begin
    if to_regnamespace('memwit') is null then
        create schema memwit;
    end if;
end $$;

create table memwit.format (version integer primary key);
insert into memwit.format values (1);

create table memwit.files (
    id bigint generated always as identity primary key,
    workspace text collate "C" not null,
    path text collate "C" not null,
    size bigint not null,
    modified timestamptz not null,
    -- Random, so that neither a crash nor a restored backup can bring one round again.
    version uuid not null,
    -- The version that the last put or append replaced.
    previous uuid,
    unique (workspace, path)
) with (fillfactor = 70);

-- A file is its chunks in order of `start`, a byte offset. They leave no gap and do not overlap.
create table memwit.chunks (
    file bigint not null references memwit.files on delete cascade,
    start bigint not null,
    data bytea not null,
    primary key (file, start)
);
