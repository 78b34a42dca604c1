//! `memwit doctor` for people: each problem with its place and its fix.

use serde_json::Value;

use super::{hooks, items, text};

pub fn describe(report: &Value) -> String {
    let mut lines = Vec::new();
    for problem in items(&report["problems"]) {
        let line = problem["line"].as_u64().map(|line| format!(":{line}")).unwrap_or_default();
        lines.push(format!("{}{line}: {}", text(&problem["path"]), text(&problem["message"])));
        let label = if problem["fixed"] == true { "fixed" } else { "fix" };
        lines.push(format!("  {label}: {}", text(&problem["fix"])));
    }
    if lines.is_empty() {
        lines.push("No problems found.".to_owned());
    }
    lines.extend(wiring(items(&report["wiring"])));
    lines.extend(hooks::describe(&report["hooks"]));
    lines.join("\n")
}

fn wiring(clients: &[Value]) -> Vec<String> {
    let describe = |client: &Value| {
        let state = match (client["problem"].as_str(), client["hooks"] == true, client["mcp"] == true) {
            (Some(problem), ..) => problem,
            (None, true, true) => "hooks and MCP server are wired",
            (None, true, false) => "hooks are wired, but not the MCP server",
            (None, false, true) => "the MCP server is wired, but no hooks",
            (None, false, false) => return None,
        };
        Some(format!("{}: {state}", text(&client["client"])))
    };
    let mut lines: Vec<_> = clients.iter().filter_map(describe).collect();
    if lines.is_empty() {
        lines.push("No hooks are wired in this project; `memwit install CLIENT` adds them.".to_owned());
    }
    lines
}
