//! Names of agents, users and sessions.

use std::collections::BTreeSet;

use proptest::prelude::*;
use serde_json::json;

use crate::base::name::Name;
use crate::tests::support::api;
use crate::tests::support::{Memory, call_as, event, seeded};

#[rustfmt::skip]
const NAMES: &[&str] = &[
    "Code Reviewer", "code reviewer", "code_reviewer", "Code%20Reviewer+21", "ana@example.com", "Ana@example.com",
    "plugin:qa", "plugin-qa", "研究", "Émile", "émile", "straße", "strasse", "con", "NUL.txt", ".git", "a.", "a?",
];

#[test]
fn each_name_has_its_own_files_even_where_case_is_ignored() {
    let host = Memory::new();
    let before = host.durable().len();
    for name in NAMES {
        host.record(name, [event("user", "hello")]);
        host.call(|ws| api::learn(ws, name, &format!("agent <{name}>"), None))
            .unwrap();
        let user = json!({"user": name}).to_string();
        call_as(&host, &user, |ws| {
            api::learn(ws, "qa", &format!("user <{name}>"), None)
        })
        .unwrap();
    }
    let paths: BTreeSet<String> = host
        .durable()
        .keys()
        .map(|path| path.to_uppercase().to_lowercase())
        .collect();
    assert_eq!(paths.len(), before + 3 * NAMES.len());
    for name in NAMES {
        let context = host.context_as(&json!({"user": name, "agent": "qa"}).to_string());
        assert!(
            context.contains(&format!("user <{name}>")) && context.matches("user <").count() == 1,
            "{context}"
        );
    }
}

#[test]
fn a_name_is_the_same_however_its_accents_are_composed() {
    assert_eq!(Name::new("user", " Zoe\u{308} "), Name::new("user", "Zoë"));
}

#[test]
fn a_name_that_is_no_name_is_refused_with_the_cause() {
    for (name, cause) in [
        (" ", "is empty"),
        ("../x", "path"),
        ("..", "path"),
        ("a\nb", "control"),
        (&"x".repeat(129), "too long"),
    ] {
        assert!(
            Name::new("user", name).unwrap_err().message.contains(cause),
            "{name}"
        );
    }
}

fn close_names() -> impl Strategy<Value = String> {
    prop::collection::vec(
        prop::sample::select(&['a', 'A', '%', '+', '2', '.', ' ', ':', 'É'][..]),
        1..6,
    )
    .prop_map(String::from_iter)
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn a_stem_is_safe_and_gives_its_name_back(text in prop_oneof![any::<String>(), close_names()]) {
        if let Ok(name) = Name::new("user", &text) {
            let stem = name.stem();
            prop_assert!(!stem.contains([' ', ':', '*', '?', '"', '<', '>', '|']) && !stem.starts_with('.') && !stem.ends_with('.'));
            prop_assert_eq!(&Name::from_stem(stem), &name);
        }
    }
}
