//! memwit's entries in JSON settings. Comments, order and layout stay as they are.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};

use super::launcher::{self, Found, Launcher};
use crate::cli::clients::{Client, Form};

const HOOKS: &str = "hooks";
const SERVER: &str = "memwit";
/// A file that comes down to one of these says nothing.
const EMPTY: [&str; 2] = ["{}", r#"{"version":1}"#];

/// The error says what is wrong with the file.
type Result<T> = std::result::Result<T, String>;

/// Puts the hooks in, or with no launcher takes them out.
pub fn set_hooks(text: &str, client: Client, launcher: Option<&Launcher>) -> Result<String> {
    edit(text, |settings| {
        let handlers = find_handlers(settings, client)?;
        let Some(launcher) = launcher else {
            handlers.into_iter().for_each(Handler::remove);
            return Ok(());
        };
        let commands = match client.wiring().form {
            Form::FlatByShell => vec![
                ("bash", launcher.posix_command(client)),
                ("powershell", launcher.powershell_command(client)),
            ],
            _ => vec![("command", launcher.hook_command(client))],
        };
        if !matches!(client.wiring().form, Form::Grouped) && settings.get("version").is_none() {
            settings.append("version", CstInputValue::Number("1".into()));
        }
        let hooks = child_or_new(settings, HOOKS)?;
        for event in client.wiring().events {
            // One that is there keeps its place, its matcher and its timeout.
            match handlers.iter().find(|handler| handler.event == *event) {
                Some(handler) => handler.set_commands(&commands),
                None => add_handler(&hooks, event, client, &commands)?,
            }
        }
        Ok(())
    })
}

pub fn wired_hooks(text: &str, client: Client) -> Result<Vec<Found>> {
    let (_root, settings) = parse(text)?;
    Ok(find_handlers(&settings, client)?
        .into_iter()
        .map(|handler| Found {
            event: Some(handler.event),
            program: handler.program,
            words: handler.words,
            line: handler.line,
        })
        .collect())
}

/// Puts the MCP server in, or with no launcher takes it out.
pub fn set_server(
    text: &str,
    within: &[String],
    client: Client,
    launcher: Option<&Launcher>,
) -> Result<String> {
    edit(text, |settings| {
        let Some(launcher) = launcher else {
            if let Some(server) = find_server(settings, within, client)? {
                remove_and_prune(server.into());
            }
            return Ok(());
        };
        let mut keys = within
            .iter()
            .map(String::as_str)
            .chain([client.wiring().servers_key, SERVER]);
        let server = keys.try_fold(settings.clone(), |object, key| child_or_new(&object, key))?;
        for (name, value) in client
            .wiring()
            .server_fields
            .iter()
            .filter(|(name, _)| server.get(name).is_none())
        {
            server.append(name, (*value).into());
        }
        set_text(&server, "command", &launcher.program);
        let arguments = launcher.server_arguments();
        if texts(&server, "args") != arguments {
            set(
                &server,
                "args",
                CstInputValue::Array(arguments.into_iter().map(Into::into).collect()),
            );
        }
        for (name, value) in (client.wiring().server_env)() {
            let env = child_or_new(&server, "env")?;
            if env.get(&name).is_none() {
                env.append(&name, value.into());
            }
        }
        Ok(())
    })
}

pub fn has_server(text: &str, within: &[String], client: Client) -> Result<bool> {
    let (_root, settings) = parse(text)?;
    Ok(find_server(&settings, within, client)?.is_some())
}

fn find_server(
    settings: &CstObject,
    within: &[String],
    client: Client,
) -> Result<Option<CstObjectProp>> {
    let mut object = settings.clone();
    for key in within
        .iter()
        .map(String::as_str)
        .chain([client.wiring().servers_key])
    {
        match child(&object, key)? {
            Some(inner) => object = inner,
            None => return Ok(None),
        }
    }
    Ok(object.get(SERVER))
}

/// Whether Claude Code's settings turn memwit's plugin on.
pub fn has_plugin(text: &str) -> Result<bool> {
    let (_root, settings) = parse(text)?;
    let is_ours = |plugin: &CstObjectProp| {
        plugin
            .decoded_name()
            .is_some_and(|name| name.starts_with("memwit@"))
            && plugin
                .value()
                .is_some_and(|is_on| is_on.to_string() == "true")
    };
    let plugins = settings.object_value("enabledPlugins");
    Ok(plugins.is_some_and(|plugins| plugins.properties().iter().any(is_ours)))
}

/// Refuses what memwit could edit but the client would not read.
pub fn check(text: &str, client: Client) -> Result<()> {
    if !client.wiring().is_strict || text.trim().is_empty() {
        return Ok(());
    }
    parse(text)?;
    let strict = serde_json::from_str::<serde::de::IgnoredAny>(text);
    strict.map(drop).map_err(|error| {
        format!(
            "{} reads it as strict JSON, and line {} has a comment or follows a trailing comma",
            client.name(),
            error.line()
        )
    })
}

/// The root must outlive the nodes taken from it.
fn parse(text: &str) -> Result<(CstRootNode, CstObject)> {
    // What editors allow in such files. Anything looser, the client would not read either.
    let options = ParseOptions {
        allow_comments: true,
        allow_trailing_commas: true,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    let text = if text.trim().is_empty() { "{}\n" } else { text };
    let root = CstRootNode::parse(text, &options).map_err(|error| error.to_string())?;
    let settings = root
        .object_value_or_create()
        .ok_or("it is not a JSON object")?;
    Ok((root, settings))
}

/// Applies `change` and returns the new text, which is empty if nothing is left in the file.
fn edit(text: &str, change: impl FnOnce(&CstObject) -> Result<()>) -> Result<String> {
    let (root, settings) = parse(text)?;
    let before = root.to_string();
    change(&settings)?;
    Ok(match root.to_string() {
        after if after == before => text.to_owned(),
        after if EMPTY.contains(&&*after.split_whitespace().collect::<String>()) => String::new(),
        after => after,
    })
}

/// One of memwit's hooks: `hooks.EVENT[].hooks[]`, or outside a group `hooks.EVENT[]`.
struct Handler {
    event: String,
    program: String,
    words: Vec<String>,
    line: Option<String>,
    object: CstObject,
    is_grouped: bool,
}

impl Handler {
    fn set_commands(&self, commands: &[(&str, String)]) {
        for (name, command) in commands {
            set_text(&self.object, name, command);
        }
        let is_stale = |name: &&str| commands.iter().all(|(kept, _)| kept != name);
        let stale = ["args", "command"].into_iter().filter(is_stale);
        stale
            .filter_map(|name| self.object.get(name))
            .for_each(CstObjectProp::remove);
    }

    fn remove(self) {
        // A group's matcher means nothing once its last handler has gone.
        let siblings = self
            .object
            .parent()
            .and_then(|list| list.as_array())
            .map_or(0, |list| list.elements().len());
        let group = self
            .object
            .ancestors()
            .find_map(|node| node.as_object())
            .filter(|_| self.is_grouped && siblings == 1);
        remove_and_prune(group.unwrap_or(self.object).into());
    }
}

fn find_handlers(settings: &CstObject, client: Client) -> Result<Vec<Handler>> {
    let objects = |array: Option<CstArray>| {
        array
            .into_iter()
            .flat_map(|a| a.elements())
            .filter_map(|e| e.as_object())
    };
    let mut found = Vec::new();
    for event in child(settings, HOOKS)?
        .iter()
        .flat_map(CstObject::properties)
    {
        let grouped = objects(event.array_value()).flat_map(|it| objects(it.array_value(HOOKS)));
        let flat = objects(event.array_value()).map(|object| (object, false));
        for (object, is_grouped) in grouped.map(|object| (object, true)).chain(flat) {
            let command = text_of(&object, "command").or_else(|| text_of(&object, "bash"));
            let command = command.unwrap_or_default();
            let arguments = texts(&object, "args");
            let words = match arguments.is_empty() {
                true => shell_words::split(&command).unwrap_or_default(),
                false => [vec![command.clone()], arguments.clone()].concat(),
            };
            if let Some(program) = launcher::hook_program(&words, client) {
                found.push(Handler {
                    event: event.decoded_name().unwrap_or_default(),
                    program: program.into(),
                    words: words.clone(),
                    line: arguments.is_empty().then_some(command),
                    object,
                    is_grouped,
                });
            }
        }
    }
    Ok(found)
}

fn add_handler(
    hooks: &CstObject,
    event: &str,
    client: Client,
    commands: &[(&str, String)],
) -> Result<()> {
    let wiring = client.wiring();
    let commands = commands.iter().map(|(name, command)| (*name, &**command));
    let texts = wiring.hook_fields.iter().copied().chain(commands);
    let mut fields: Vec<_> = texts
        .map(|(name, text)| (name.to_owned(), text.into()))
        .collect();
    let timeout = match wiring.form {
        Form::FlatByShell => "timeoutSec",
        _ => "timeout",
    };
    fields.push((
        timeout.to_owned(),
        CstInputValue::Number((wiring.timeout)(event).to_string()),
    ));
    let mut group = CstInputValue::Object(fields);
    if matches!(wiring.form, Form::Grouped) {
        group = CstInputValue::Object(vec![(HOOKS.to_owned(), CstInputValue::Array(vec![group]))]);
    }
    match property(hooks, event)? {
        Some(groups) => drop(
            groups
                .array_value()
                .ok_or(format!("`{HOOKS}.{event}` is not a list"))?
                .append(group),
        ),
        None => drop(hooks.append(event, CstInputValue::Array(vec![group]))),
    }
    Ok(())
}

/// Removes a node, with each list and object around it that held nothing else.
fn remove_and_prune(mut node: CstNode) {
    while let Some(parent) = node
        .parent()
        .filter(|parent| parent.parent().is_some_and(|above| !above.is_root()))
    {
        let holds_more =
            parent.children_exclude_trivia_and_tokens().len() > 1 && !parent.is_object_prop();
        if holds_more || parent.children().iter().any(CstNode::is_comment) {
            break;
        }
        node = parent.into();
    }
    node.remove();
}

/// A repeated key is refused: the client would read the last, and an edit go to the first.
fn property(object: &CstObject, name: &str) -> Result<Option<CstObjectProp>> {
    let mut named = object
        .properties()
        .into_iter()
        .filter(|p| p.decoded_name().as_deref() == Some(name));
    match (named.next(), named.next()) {
        (first, None) => Ok(first),
        _ => Err(format!("it has the key `{name}` twice")),
    }
}

fn child(object: &CstObject, name: &str) -> Result<Option<CstObject>> {
    property(object, name)?
        .map(|found| {
            found
                .object_value()
                .ok_or(format!("`{name}` is not an object"))
        })
        .transpose()
}

fn child_or_new(object: &CstObject, name: &str) -> Result<CstObject> {
    Ok(child(object, name)?.unwrap_or_else(|| object.object_value_or_set(name)))
}

fn decoded(node: &CstNode) -> Option<String> {
    node.as_string_lit()?.decoded_value().ok()
}

fn text_of(object: &CstObject, name: &str) -> Option<String> {
    decoded(&object.get(name)?.value()?)
}

fn texts(object: &CstObject, name: &str) -> Vec<String> {
    object
        .array_value(name)
        .iter()
        .flat_map(CstArray::elements)
        .filter_map(|node| decoded(&node))
        .collect()
}

fn set_text(object: &CstObject, name: &str, text: &str) {
    if text_of(object, name).as_deref() != Some(text) {
        set(object, name, text.into());
    }
}

fn set(object: &CstObject, name: &str, value: CstInputValue) {
    match object.get(name) {
        Some(property) => property.set_value(value),
        None => drop(object.append(name, value)),
    }
}
