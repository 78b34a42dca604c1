//! memwit's MCP server in Codex's `config.toml`. Comments, order and layout stay as they are.

use toml_edit::{Array, DocumentMut, Item, Table, TableLike, value};

use super::launcher::Launcher;

const SERVERS: &str = "mcp_servers";
const SERVER: &str = "memwit";

/// Puts the server in, or with no launcher takes it out.
pub fn set_server(text: &str, launcher: Option<&Launcher>) -> Result<String, String> {
    let mut document = parse(text)?;
    let before = document.to_string();
    match launcher {
        Some(launcher) => put(&mut document, launcher)?,
        None => take_out(&mut document),
    }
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
