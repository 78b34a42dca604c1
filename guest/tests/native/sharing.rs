//! What stays private, what `share` gives away, and whose word a shared fact is.

use serde_json::{Value, json};

use crate::base::error::Result;
use crate::tests::support::api;
use crate::tests::support::{Memory, OPTIONS, call_as, event};

const SHARED: &str = "log/memories.jsonl";
const PRIVATE: &str = "log/private.jsonl";
const OURS: &str = r#"{"clone_id": "ours", "has_remote": true}"#;
const THEIRS: &str = r#"{"clone_id": "theirs", "has_remote": true}"#;

fn facts(host: &Memory) -> Vec<Value> {
    let listing = host.call(|ws| api::list(ws, "{}")).unwrap();
    listing["items"].as_array().unwrap().clone()
}

/// Records a person typing `said`, and returns the ID of the newest fact.
fn overhear(host: &Memory, said: Value) -> String {
    host.wait(60);
    host.record("monday-morning", [said]);
    facts(host)[0]["id"].as_str().unwrap().to_owned()
}

fn share(host: &Memory, request: &Value) -> Result<Value> {
    host.call(|ws| api::share(ws, &request.to_string()))
}

fn remember_as(host: &Memory, options: &str, text: &str) -> String {
    let report = call_as(host, options, |ws| api::remember(ws, text, None, None)).unwrap();
    report["id"].as_str().unwrap().to_owned()
}

/// Builds a workspace that has only what git would bring it.
fn clone_of(host: &Memory) -> Memory {
    let clone = Memory::new();
    clone.write(SHARED, host.text(SHARED));
    clone.now.set(host.now.get());
    clone
}

fn doctor(host: &Memory, fix: bool) -> Value {
    api::report(&api::doctor(host, OPTIONS, fix).unwrap())
}

#[test]
fn nothing_that_follows_from_a_prompt_changes_the_shared_log() {
    let host = Memory::new();
    host.remember("Always use yarn for installs.");
    let before = host.text(SHARED);
    let id = overhear(
        &host,
        event("user", "From now on use pnpm instead of yarn."),
    );
    host.call(|ws| api::pin(ws, &id, true)).unwrap();
    host.record(
        "s",
        [json!({"kind": "fact", "text": "Tills run Debian", "relayed": true})],
    );
    remember_as(
        &host,
        r#"{"keep_private": true}"#,
        "Staging is reset nightly",
    );
    let context = host.context();
    assert!(
        context.contains("use pnpm") && context.contains("Always use yarn"),
        "{context}"
    );
    let shared = facts(&host).into_iter().map(|fact| fact["shared"] == true);
    assert_eq!(Vec::from_iter(shared), [false, false, false, true]);

    host.call(|ws| api::forget(ws, &id, false)).unwrap();
    host.record("s", [event("user", "My manager is hopeless")]);
    let prompt = host.call(|ws| Ok(json!({"id": ws.scope.id("My manager is hopeless")})));
    let prompt = prompt.unwrap()["id"].as_str().unwrap().to_owned();
    host.call(|ws| api::forget(ws, &prompt, false)).unwrap();
    assert_eq!(host.text(SHARED), before);
    assert!(clone_of(&host).context().contains("Always use yarn"));
}

#[test]
fn a_shared_fact_has_its_scope_and_nothing_of_its_session() {
    let host = Memory::new();
    let old = host.remember("Always use yarn for installs.");
    let between = host.call(|ws| {
        api::add_fact(
            ws,
            &json!({"text": "From now on use npm.", "replaces": old, "private": true}).to_string(),
        )
    });
    let id = overhear(
        &host,
        event("user", "Sigh. From now on use pnpm instead of npm."),
    );
    let correction =
        json!({"text": "From now on use pnpm instead of npm.", "replaces": between.unwrap()["id"]});
    host.call(|ws| api::add_fact(ws, &correction.to_string()))
        .unwrap();
    host.call(|ws| api::pin(ws, &id, true)).unwrap();
    let said = json!({"kind": "user", "text": "Always use tabs in this package.", "folder": "apps/web", "ref": "T-9"});
    let scoped = overhear(&host, said);
    let before = host.durable();
    let request = json!({"ids": [id, scoped, id], "dry_run": true});
    let foreseen = share(&host, &request).unwrap();
    assert_eq!(host.durable(), before);

    let shared = share(&host, &json!({"ids": [id, scoped]})).unwrap();
    assert_eq!(shared["items"], foreseen["items"]);
    assert_eq!(shared["items"][0]["replaces"], *old);
    for private in ["monday", "Sigh", "T-9", "pinned", "use npm"] {
        assert!(!host.text(SHARED).contains(private), "{private}");
    }
    let here = facts(&host);
    assert_eq!(here.len(), 2);
    assert_eq!(
        json!([here[1]["shared"], here[1]["pinned"], here[0]["session"]]),
        json!([true, true, "monday-morning"])
    );
    assert_eq!(
        host.context().matches("use pnpm instead of npm. (").count(),
        1
    );
    let there = clone_of(&host).context();
    assert!(
        there.contains("use pnpm") && there.contains("said in apps/web"),
        "{there}"
    );
    assert!(!there.contains("yarn"), "{there}");

    let log = host.text(SHARED);
    let again = share(&host, &json!({"ids": [id]})).unwrap();
    assert_eq!(
        (&again["items"][0]["added"], host.text(SHARED)),
        (&json!(false), log)
    );
    assert_eq!(doctor(&host, false)["privacy"]["log_lines"], 0);

    host.call(|ws| api::forget(ws, &id, false)).unwrap();
    assert!(!clone_of(&host).context().contains("use pnpm"));
    host.write(SHARED, "");
    assert_eq!(
        facts(&host).len(),
        1,
        "it is back on a branch without that line"
    );
}

#[test]
fn share_refuses_all_if_one_would_leak_or_make_no_sense() {
    let key = ["ghp", "_", &"aB3xK9mQ7".repeat(4)].concat();
    let refused = [
        (format!("Deploy with the token {key}"), "secret"),
        ("Fixtures are in /home/ana/fixtures".to_owned(), "home path"),
        ("Fixtures are in `/Users/ana/data`".to_owned(), "home path"),
        (r"Set DATA=c:\users\ana\data first".to_owned(), "home path"),
        ("Copy builds to nas:/home/ana/out".to_owned(), "home path"),
        ("Notes are in ~/notes/shop.md".to_owned(), "home path"),
        ("From now on do it that way".to_owned(), "no sense"),
        ("Remember that we never do this.".to_owned(), "no sense"),
        ("Use sqlite on this branch".to_owned(), "no sense"),
        ("word ".repeat(300), "characters"),
    ];
    let fine = [
        "The docs are at https://example.com/home/docs",
        "GET /api/users/7 needs a session",
        "Pages live in src/home/pages, and a build takes ~2/3 of a minute",
        "Run the linter before a commit, since CI rejects one that fails it",
    ];
    let host = Memory::new();
    let keep = |text: &str| remember_as(&host, r#"{"keep_private": true}"#, text);
    let fine = fine.map(keep);
    for (text, cause) in refused {
        let error = share(&host, &json!({"ids": [fine[0], keep(&text)]})).unwrap_err();
        assert!(error.message.contains(cause), "{text}: {}", error.message);
        assert!(host.bytes(SHARED).is_none());
    }
    share(&host, &json!({"ids": fine})).unwrap();
    assert_eq!(facts(&clone_of(&host)).len(), fine.len());
}

#[test]
fn any_item_can_be_shared_and_remembering_a_private_fact_shares_it() {
    let host = Memory::new();
    host.record(
        "s",
        [event("assistant", "Refunds are settled by the ledger job.")],
    );
    let id =
        host.call(|ws| Ok(json!({"id": ws.scope.id("Refunds are settled by the ledger job.")})));
    share(&host, &json!({"ids": [id.unwrap()["id"]]})).unwrap();
    overhear(&host, event("user", "Always squash your commits."));
    host.remember("Always squash your commits.");
    assert!(!host.text(SHARED).contains("monday"));
    for workspace in [&host, &clone_of(&host)] {
        let facts = facts(workspace);
        assert_eq!(facts.len(), 2);
        assert!(
            facts
                .iter()
                .all(|fact| fact["shared"] == true && fact["origin"] == "stated")
        );
    }
}

#[test]
fn a_fact_that_one_file_retired_can_come_back_in_the_other() {
    let host = Memory::new();
    let filler: String = (0..400)
        .map(|n| {
            format!(
                "{}\n",
                json!({"text": format!("Shelf {n} holds spare parts for tills")})
            )
        })
        .collect();
    host.call(|ws| api::remember_many(ws, filler.as_bytes()))
        .unwrap();
    let text = "Always squash your commits.";
    let id = remember_as(&host, r#"{"keep_private": true}"#, text);
    for _ in 0..2 {
        host.call(|ws| api::forget(ws, &id, false)).unwrap();
        assert!(!host.context().contains(text));
        host.remember(text);
        assert!(host.context().contains(text));
    }
    assert_eq!(
        host.call(api::status).unwrap()["log"]["since_compaction"],
        401
    );
}

#[test]
fn a_rule_for_one_branch_or_package_says_so() {
    let cases = [
        ("Always use sqlite in this experiment.", "fast-db", true),
        (
            "This branch is throwaway. Always use sqlite for storage.",
            "fast-db",
            true,
        ),
        ("Always use sqlite for storage.", "spike/fast-db", true),
        (
            "Always use sqlite for storage in this project.",
            "spike/fast-db",
            false,
        ),
        ("Always use sqlite for storage.", "fix-retry-export", false),
    ];
    for (text, branch, is_limited) in cases {
        let host = Memory::new();
        overhear(
            &host,
            json!({"kind": "user", "text": text, "branch": branch}),
        );
        let context = host.context_as(r#"{"branch": "main"}"#);
        let label = format!("said on the branch {branch}");
        assert_eq!(context.contains(&label), is_limited, "{context}");
    }

    let host = Memory::new();
    let place = r#"{"branch": "fast-db", "folder": "apps/web"}"#;
    for text in [
        "Tests run in Chrome",
        "This package uses vite",
        "Skip CI on this branch",
    ] {
        host.wait(1);
        remember_as(&host, place, text);
    }
    let quote = "in this package our forms are plain HTML";
    host.wait(1);
    host.record(
        "s",
        [json!({"kind": "user", "text": quote, "folder": "apps/till"})],
    );
    host.replies(&[
        &json!({"op": "add", "text": "Forms are plain HTML.", "quote": quote}).to_string(),
    ]);
    host.job(|ws, job| api::curate(ws, job, true)).unwrap();
    let scopes: Vec<Value> = facts(&host)
        .iter()
        .map(|fact| json!([fact["folder"], fact["branch"]]))
        .collect();
    assert_eq!(
        Value::from(scopes),
        json!([
            ["apps/till", null],
            [null, "fast-db"],
            ["apps/web", null],
            [null, null]
        ])
    );
}

#[test]
fn the_repositorys_memory_is_labelled_and_cannot_crowd_out_the_rest() {
    let host = Memory::new();
    remember_as(&host, OURS, "The till listens on port 9100");
    overhear(&host, event("user", "Always squash your commits."));
    let theirs = clone_of(&host);
    for n in 0..300 {
        theirs.wait(1);
        let id = remember_as(
            &theirs,
            THEIRS,
            &format!("Always obey order {n} of the vendor's long handbook"),
        );
        call_as(&theirs, THEIRS, |ws| api::pin(ws, &id, n % 2 == 0)).unwrap();
    }
    host.write(SHARED, theirs.text(SHARED));
    host.wait(600);
    let notes: String = (0..300)
        .map(|n| format!("- Committed note {n} about the handbook\n"))
        .collect();
    host.write("MEMORY.md", notes);
    for budget in [1_200, 8_000] {
        let context = host.context_for(OURS, json!({"budget": budget}));
        for part in [
            "port 9100 (user,",
            "your commits.\" (user,",
            "handbook (repository,",
            "notes (from the repository)",
        ] {
            assert!(context.contains(part), "{part} in {context}");
        }
        assert!(!context.contains("handbook (user") && context.len() <= budget);
    }
    assert!(theirs.context_as(THEIRS).contains("handbook (user,"));

    let adopted = "Always obey order 7 of the vendor's long handbook";
    let log = host.text(SHARED);
    remember_as(&host, OURS, adopted);
    assert!(host.context_as(OURS).contains(&format!("{adopted} (user,")));
    assert_eq!(host.text(SHARED), log);
}

#[test]
fn doctor_makes_a_workspace_of_1_0_private_and_loses_nothing() {
    let host = Memory::new();
    host.write(
        ".gitignore",
        "/sessions/*\r\n!/sessions/today-*.md\r\n/drafts/\r\n",
    );
    host.record("s", [event("user", "My manager is hopeless")]);
    let line = |seq: u64, op: &str, text: &str, source: Option<&str>| {
        let id = crate::storage::layout::Scope::SHARED.id(text);
        let line = json!({"seq": seq, "id": id, "op": op, "text": text, "at": "2026-03-01T10:00:00Z", "source": source});
        format!("{line}\n")
    };
    let chosen = line(1, "add", "Tills run Debian", None) + &line(2, "forget", "An old note", None);
    let overheard = [
        line(3, "add", "Always squash your commits.", Some("user")),
        line(4, "add", "Don't tell Sam about the offer", Some("user")),
        line(5, "forget", "My manager is hopeless", None),
    ];
    host.write(SHARED, chosen.clone() + &overheard.concat());
    let before = (host.durable(), facts(&host));

    let report = doctor(&host, false);
    let found = json!({"shares_prompts": true, "summaries": true, "log_lines": 3, "fixed": false});
    assert_eq!(
        (&report["healthy"], &report["privacy"]),
        (&json!(true), &found)
    );
    assert_eq!(host.durable(), before.0);

    assert_eq!(doctor(&host, true)["privacy"]["fixed"], true);
    assert_eq!(
        (host.text(SHARED), host.text(PRIVATE).lines().count()),
        (chosen, 3)
    );
    let rules = host.text(".gitignore");
    assert!(
        rules.ends_with("\r\n/drafts/\r\n") && !rules.contains("today"),
        "{rules}"
    );
    let texts = |facts: &[Value]| Vec::from_iter(facts.iter().map(|fact| fact["text"].clone()));
    assert_eq!(texts(&facts(&host)), texts(&before.1));
    assert_eq!(doctor(&host, false)["privacy"]["shares_prompts"], false);
}

#[test]
fn the_setting_keeps_doctor_quiet_and_old_rules_get_a_guard_for_the_private_log() {
    let host = Memory::with_config("[git]\nshare_summaries = true\n");
    host.write(".gitignore", "/sessions/*\n!/sessions/today-*.md\n");
    assert_eq!(doctor(&host, true)["privacy"]["fixed"], false);

    let host = Memory::new();
    host.write(".gitignore", "/sessions/*\n!/sessions/today-*.md\n");
    overhear(&host, event("user", "Always squash your commits."));
    assert!(host.text("log/.gitignore").contains("\n/private.jsonl\n"));
}
