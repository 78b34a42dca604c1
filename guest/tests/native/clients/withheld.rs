//! What was forgotten, paused or taken back stays out, whatever brings it again.

use serde_json::json;

use super::{Claude, replay};
use crate::tests::support::api;
use crate::tests::support::{Memory, event};

const SAID: &str = "The walrus account closes on Friday";

fn forget(host: &Memory, request: &serde_json::Value) {
    host.call(|ws| api::forget_many(ws, &request.to_string()))
        .unwrap();
}

fn paused() -> Memory {
    let host = Memory::new();
    host.call(|ws| api::pause(ws, true)).unwrap();
    host.wait(60);
    host
}

fn assert_nowhere(host: &Memory) {
    assert_eq!(host.holding("walrus"), [""; 0]);
}

#[test]
fn a_clients_summary_of_a_paused_stretch_is_not_stored() {
    let host = paused();
    host.record("s", [event("user", SAID)]);
    host.wait(60);
    host.call(|ws| api::pause(ws, false)).unwrap();
    host.wait(60);
    let summary = event("compaction", "They are leaving their walrus bank.");
    host.record("s", [summary.clone(), event("user", "Go on with the cart")]);
    assert_nowhere(&host);
    host.record("other", [summary]);
    assert_eq!(host.holding("walrus"), ["sessions/other.jsonl"]);
}

#[test]
fn neither_a_clock_that_went_back_nor_damage_ends_a_pause() {
    let host = paused();
    host.wait(-86_400);
    host.record("s", [event("user", SAID)]);
    assert_nowhere(&host);

    let host = paused();
    for path in host.durable().keys().filter(|path| path.contains("pause")) {
        host.write(path, "{\"torn");
    }
    let report = host.record("s", [event("user", SAID)]);
    assert!(report["warnings"].to_string().contains("pause"), "{report}");
    assert_nowhere(&host);
}

#[test]
fn a_purged_prompt_does_not_come_back_with_a_fork_of_its_transcript() {
    let host = Memory::new();
    host.now.set(1_800_000_000_000);
    let transcript = Claude::default().user(SAID).user("Go on with the cart");
    replay(&host, transcript.text());
    let found = host.call(|ws| api::recall(ws, "walrus", "")).unwrap();
    forget(
        &host,
        &json!({"ids": [found["hits"][0]["id"]], "purge": true}),
    );
    replay(&host, transcript.text().replace("\"u0\"", "\"fork\""));
    assert_nowhere(&host);
}

#[test]
fn an_erased_value_comes_back_only_from_the_person() {
    let host = Memory::new();
    host.record(
        "s",
        [json!({"kind": "user", "text": "Use walrus-7731", "id": "walrus-7731"})],
    );
    host.wait(60);
    forget(&host, &json!({"value": "walrus-7731"}));
    host.wait(60);
    host.record("s", [event("assistant", "I set it to walrus-7731.")]);
    assert_nowhere(&host);
    host.record("s", [event("user", "It is walrus-7731 after all")]);
    assert_eq!(host.holding("walrus"), ["sessions/s.jsonl"]);
}

#[test]
fn a_rule_on_a_rewound_branch_is_not_kept() {
    let user = |text: &str, parent: &str| json!({"type": "user", "parentUuid": parent, "message": {"role": "user", "content": text}});
    let transcript = Claude::default()
        .user("Look at the cart")
        .line(json!({"type": "assistant", "parentUuid": "u0", "message": {"content": "Done."}}))
        .line(user("From now on always use yarn.", "u1"))
        .line(json!({"type": "assistant", "parentUuid": "u2", "message": {"content": "Yes."}}))
        .line(user("From now on always use pnpm.", "u1"));
    let host = Memory::new();
    host.now.set(1_800_000_000_000);
    replay(&host, transcript.text());
    let facts = host.call(|ws| api::list(ws, "{}")).unwrap();
    assert_eq!(facts["total"], 1);
    assert_eq!(facts["items"][0]["text"], "From now on always use pnpm.");
}

#[test]
fn gc_leaves_no_words_behind() {
    let host = Memory::new();
    host.record("s", [event("user", SAID), event("assistant", "Noted.")]);
    host.job(|ws, job| api::flush(ws, job, "s", None)).unwrap();
    host.wait(3 * 86_400);
    host.compress(true);
    host.context();
    host.call(|ws| api::recall(ws, "walrus", "")).unwrap();
    host.wait(8 * 86_400);
    host.job(|ws, job| api::gc(ws, job, r#"{"days": 10}"#))
        .unwrap();
    assert_nowhere(&host);
}
