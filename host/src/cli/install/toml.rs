//! memwit's entries in Codex's `config.toml`. Comments, order and layout stay as they are.

use toml_edit::{Array, DocumentMut, Item, Table, TableLike, Value, value};

use super::launcher::{self, Found, Launcher};
use crate::cli::clients::Client;

const SERVERS: &str = "mcp_servers";
const SERVER: &str = "memwit";
/// Codex clears a server's environment, but for the variables that its entry lists. These say whose
/// memory it is, where it lies and what may be done with it.
const VARIABLES: &[&str] = &[
    "MEMWIT_USER",
    "MEMWIT_STORE",
    "MEMWIT_DIR",
    "MEMWIT_GLOBAL_DIR",
    "MEMWIT_READ_ONLY",
    "MEMWIT_CONFIG",
    "MEMWIT_SECRET_PATTERNS",
    "MEMWIT_CACHE_DIR",
    "MEMWIT_MEANING_DIR",
    "MEMWIT_COMPONENT",
    "XDG_CONFIG_HOME",
    "XDG_CACHE_HOME",
    "XDG_DATA_HOME",
    "CODEX_HOME",
    "PGHOST",
    "PGPORT",
    "PGDATABASE",
    "PGUSER",
    "PGPASSWORD",
    "PGSSLMODE",
    "PGSSLROOTCERT",
    "PGCHANNELBINDING",
];

/// Puts the server in, or with no launcher takes it out.
pub fn set_server(text: &str, launcher: Option<&Launcher>) -> Result<String, String> {
    edit(text, |document| match launcher {
        Some(launcher) => put(document, launcher),
        None => {
            take_out(document);
            Ok(())
        }
    })
}

/// Finds the hooks that a person has written as `[[hooks.EVENT.hooks]]`.
pub fn wired_hooks(text: &str, client: Client) -> Result<Vec<Found>, String> {
    Ok(take_hooks(&mut parse(text)?, client))
}

pub fn remove_hooks(text: &str, client: Client) -> Result<String, String> {
    edit(text, |document| {
        take_hooks(document, client);
        Ok(())
    })
}

fn take_hooks(document: &mut DocumentMut, client: Client) -> Vec<Found> {
    let mut found = Vec::new();
    let events = document.get_mut("hooks").and_then(Item::as_table_like_mut);
    for (event, groups) in events.into_iter().flat_map(|events| events.iter_mut()) {
        let mut is_ours = |handler: &dyn TableLike| {
            let command = handler.get("command").and_then(Item::as_str);
            let words = shell_words::split(command.unwrap_or_default()).unwrap_or_default();
            let hook = launcher::hook_program(&words, client).map(|program| Found {
                event: Some(event.get().to_owned()),
                program: program.to_owned(),
                words: words.clone(),
                line: command.map(str::to_owned),
            });
            hook.map(|hook| found.push(hook)).is_some()
        };
        remove_tables(groups, &mut |group| {
            let handlers = group.get_mut("hooks");
            handlers.is_some_and(|it| remove_tables(it, &mut |handler| is_ours(handler)))
        });
    }
    found
}

/// Removes tables from a list in either of TOML's styles, and returns whether that emptied it.
fn remove_tables(list: &mut Item, goes: &mut dyn FnMut(&mut dyn TableLike) -> bool) -> bool {
    let verdicts: Vec<bool> = (0..)
        .map_while(|n: usize| Some(goes(list.get_mut(n)?.as_table_like_mut()?)))
        .collect();
    let mut stays = verdicts.iter().map(|goes| !goes);
    match list {
        Item::ArrayOfTables(tables) => tables.retain(|_| stays.next().unwrap_or(true)),
        Item::Value(Value::Array(tables)) => tables.retain(|_| stays.next().unwrap_or(true)),
        _ => {}
    }
    !verdicts.is_empty() && !verdicts.contains(&false)
}

fn edit(
    text: &str,
    change: impl FnOnce(&mut DocumentMut) -> Result<(), String>,
) -> Result<String, String> {
    let mut document = parse(text)?;
    let before = document.to_string();
    change(&mut document)?;
    Ok(match document.to_string() {
        after if after == before => text.to_owned(),
        after if after.trim().is_empty() => String::new(),
        // toml_edit writes bare line feeds.
        after if text.contains("\r\n") => after.replace("\r\n", "\n").replace('\n', "\r\n"),
        after => after,
    })
}

pub fn has_server(text: &str) -> Result<bool, String> {
    Ok(parse(text)?
        .get(SERVERS)
        .and_then(|servers| servers.get(SERVER))
        .is_some())
}

fn parse(text: &str) -> Result<DocumentMut, String> {
    text.parse().map_err(|error: toml_edit::TomlError| {
        // Its own rendering quotes the line, which may hold a key.
        let before = error
            .span()
            .and_then(|span| text.get(..span.start))
            .unwrap_or_default();
        format!(
            "{} on line {}",
            error.message(),
            before.matches('\n').count() + 1
        )
    })
}

fn put(document: &mut DocumentMut, launcher: &Launcher) -> Result<(), String> {
    // Comments that end the file would otherwise come to stand under the new table, as if about it.
    if !document
        .get(SERVERS)
        .is_some_and(|servers| servers.get(SERVER).is_some() || !servers.is_table())
    {
        let appended = format!(
            "{document}{}[{SERVERS}.{SERVER}]\n",
            gap(&document.to_string())
        );
        *document = parse(&appended)?;
    }
    let server = child(child(document.as_table_mut(), SERVERS)?, SERVER)?;
    if server.get("command").and_then(Item::as_str) != Some(&launcher.program) {
        server.insert("command", value(&launcher.program));
    }
    let arguments = launcher.server_arguments();
    let same = |old: &Array| {
        old.iter()
            .map(|item| item.as_str())
            .eq(arguments.iter().map(|new| Some(new.as_str())))
    };
    if !server
        .get("args")
        .and_then(Item::as_array)
        .is_some_and(same)
    {
        server.insert("args", value(Array::from_iter(arguments)));
    }
    let listed = server.entry("env_vars").or_insert(value(Array::new()));
    let listed = listed.as_array_mut().ok_or("`env_vars` is not a list")?;
    for &name in VARIABLES {
        if !listed.iter().any(|other| other.as_str() == Some(name)) {
            listed.push(name);
        }
    }
    Ok(())
}

fn take_out(document: &mut DocumentMut) {
    let servers = document.get_mut(SERVERS).and_then(Item::as_table_like_mut);
    let Some(Item::Table(server)) = servers.and_then(|servers| servers.remove(SERVER)) else {
        return;
    };
    // To toml_edit the comments above a table are part of it, but they are the person's.
    if let Some(above) = server
        .decor()
        .prefix()
        .and_then(|text| text.as_str())
        .filter(|text| text.contains('#'))
    {
        let end = format!(
            "{}\n{}",
            above.trim_end(),
            document.trailing().as_str().unwrap_or_default()
        );
        document.set_trailing(end);
    }
}

fn gap(text: &str) -> &'static str {
    match text {
        "" => "",
        _ if text.ends_with('\n') => "\n",
        _ => "\n\n",
    }
}

fn child<'a>(table: &'a mut dyn TableLike, name: &str) -> Result<&'a mut dyn TableLike, String> {
    if !table.contains_key(name) {
        table.insert(name, Item::Table(Table::new()));
    }
    table
        .get_mut(name)
        .and_then(Item::as_table_like_mut)
        .ok_or(format!("`{name}` is not a table"))
}
