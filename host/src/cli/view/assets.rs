//! The page's files, which are part of the program.

macro_rules! files {
    ($($path:literal,)*) => {
        &[$((concat!("/", $path), include_str!(concat!("page/", $path))),)*]
    };
}

const FILES: &[(&str, &str)] = files![
    "icon.svg",
    "index.html",
    "lib/api.js",
    "lib/dom.js",
    "lib/format.js",
    "lib/icons.js",
    "lib/keys.js",
    "lib/links.js",
    "lib/live.js",
    "lib/prose.js",
    "main.js",
    "pages/briefing.js",
    "pages/facts.js",
    "pages/file.js",
    "pages/forgotten.js",
    "pages/health.js",
    "pages/item.js",
    "pages/lessons.js",
    "pages/search.js",
    "pages/session.js",
    "pages/sessions.js",
    "parts/changes.js",
    "parts/chart.js",
    "parts/controls.js",
    "parts/conversation.js",
    "parts/dialog.js",
    "parts/events.js",
    "parts/fact-notes.js",
    "parts/layout.js",
    "parts/paged.js",
    "parts/purge.js",
    "parts/shell.js",
    "parts/toast.js",
    "parts/upkeep.js",
    "style/base.css",
    "style/controls.css",
    "style/conversation.css",
    "style/figures.css",
    "style/rows.css",
    "style/shell.css",
];

/// Looks up a file's media type and content.
pub fn find(path: &str) -> Option<(&'static str, &'static str)> {
    let path = if path == "/" { "/index.html" } else { path };
    let (_, content) = FILES.iter().find(|(name, _)| *name == path)?;
    let media_type = match path.rsplit('.').next()? {
        "css" => "text/css",
        "html" => "text/html",
        "js" => "text/javascript",
        "svg" => "image/svg+xml",
        _ => "text/plain",
    };
    Some((media_type, content))
}
