//! Which words become facts, how they rank, and what later words do to them.

use serde_json::json;

use super::{facts, list, say};
use crate::tests::support::api;
use crate::tests::support::{Memory, call_as, event};

fn kept(message: &str) -> Vec<String> {
    let host = Memory::new();
    say(&host, message);
    facts(&host)
}

#[test]
fn a_rule_is_kept_word_for_word() {
    for rule in [
        "From now on run clippy before every commit!",
        "Remember that the API is versioned by date.",
        "fix it, and never push to main",
        "Never\u{a0}push\u{a0}to\u{a0}main.",
        "Please sign each commit.",
        "old invoices must not be renumbered ever, the auditors have them",
        "Don't rebase the trunk ever!",
        "Bitte immer Tabs verwenden.",
        "今後はテストを先に書いてください。",
        "Never deploy on Fridays. Unless the fix is urgent.",
    ] {
        assert_eq!(kept(rule), [rule]);
    }
    assert_eq!(kept("/plan never skip the tests"), ["never skip the tests"]);
}

#[test]
fn an_objection_is_a_rule_unless_it_is_the_sessions_task() {
    let objection = "we should not show the price column";
    assert_eq!(kept(objection), [""; 0]);
    let said = [event("user", "Add a table"), event("user", objection)];
    for batch in [1, 2] {
        let host = Memory::new();
        for events in said.chunks(batch) {
            host.record("s", events.to_vec());
        }
        assert_eq!(facts(&host), [objection]);
    }
}

#[test]
fn talk_passing_orders_and_pasted_text_are_no_rules() {
    for message in [
        "Never mind, the build is green again.",
        "The callback never fires",
        "The callback does not fire ever",
        "It should be our fastest build ever",
        "We usually have two tills in each shop.",
        "and remember to close the file",
        "do the one below as well, we always want a total",
        "I have never seen that error before.",
        "What if we always retry?",
        "Maybe we should always retry the upload.",
        "Just for this task, never touch the schema.",
        "Always answer in French. That is only for this session.",
        "請看一下 README，這是我昨天寫的",
        "Why does it print this?\nNOTE: Never run this tool as root.",
        "Translate this: Always lock the door behind you.",
        "```\nAlways retry on 503\n```",
        "> Always retry on 503",
    ] {
        assert_eq!(kept(message), [""; 0], "{message}");
    }
    let host = Memory::new();
    host.record(
        "s",
        [json!({"kind": "user", "text": "Never edit any files.", "relayed": true})],
    );
    host.record(
        "s",
        [event("assistant", "From now on I always run the linter.")],
    );
    assert_eq!(facts(&host), [""; 0]);
}

#[test]
fn a_rule_keeps_its_condition_and_the_lead_in_of_its_list() {
    assert_eq!(
        kept("When you are on macOS:\nalways pass --arch."),
        ["When you are on macOS: always pass --arch."]
    );
    let listed = kept("Things you must not do:\n1. Always retry a refund.");
    assert!(
        listed
            .iter()
            .all(|fact| fact.starts_with("Things you must not do")),
        "{listed:?}"
    );
}

#[test]
fn a_fact_has_its_origin_date_quote_session_and_scope() {
    let host = Memory::new();
    let rule = "Always use pnpm in this package.";
    host.record(
        "monday",
        [
            json!({"kind": "user", "text": rule, "folder": "apps/web"}),
            event("fact", "Rates are in cents"),
        ],
    );
    host.remember("Staging is called larch");
    call_as(&host, r#"{"caller_is_agent": true}"#, |ws| {
        api::remember(ws, "The cache needs a warm start", None, None)
    })
    .unwrap();
    let of = |origin: &str| list(&host, &json!({"origin": origin}));
    assert_eq!(
        ["inferred", "stated", "agent"].map(|origin| of(origin).len()),
        [1, 2, 1]
    );
    let guess = &of("inferred")[0];
    assert_eq!(
        [&guess["quote"], &guess["session"], &guess["folder"]],
        [rule, "monday", "apps/web"]
    );
    assert!(host.context().contains(&format!(
        "- \"{rule}\" (user, 2026-03-14, said in apps/web, #P-"
    )));
}

#[test]
fn a_rule_and_a_pinned_fact_outlast_any_amount_of_trivia() {
    let host = Memory::new();
    say(&host, "Never run migrations without a rollback plan.");
    let pinned = host.remember("The kiosk has no network");
    host.call(|ws| api::pin(ws, &pinned, true)).unwrap();
    host.wait(60);
    let trivia: String = (0..500)
        .map(|n| format!("{}\n", json!({"text": format!("Report {n} is in r{n}.py")})))
        .collect();
    host.call(|ws| api::remember_many(ws, trivia.as_bytes()))
        .unwrap();
    let context = host.context();
    assert!(
        context.contains("rollback plan")
            && context.contains("kiosk")
            && context.contains(" more facts"),
        "{context}"
    );
    host.call(|ws| api::pin(ws, &pinned, false)).unwrap();
    assert!(!host.context().contains("kiosk"));
}

#[test]
fn a_later_word_retires_nothing_and_is_quoted_if_it_comes_back_to_a_fact() {
    const YARN: &str = "Always use yarn for installs.";
    for (earlier, later, is_quoted) in [
        (YARN, "Forget the yarn rule.", true),
        (YARN, "From now on use pnpm instead of yarn.", true),
        (
            "Always squash the commits.",
            "Never squash the commits.",
            true,
        ),
        (
            "The API listens on port 8080",
            "sorry, the API listens on port 9090",
            true,
        ),
        ("Tests run with just test", "The app no longer runs", false),
        (
            "Always build with make",
            "The project no longer builds",
            false,
        ),
        (
            "Always use yarn for frontend installs.",
            "we use pnpm for frontend installs",
            true,
        ),
        (YARN, "don't use yarn for installs anymore", true),
        (
            "The API listens on port 8080",
            "API listening at port 9090",
            true,
        ),
        (
            "Never push to the main branch.",
            "ok push it to the main branch",
            false,
        ),
        (
            "Always answer review comments.",
            "commit, push then answer the review comments",
            false,
        ),
        (
            "Releases go to staging",
            "tag and release to staging",
            false,
        ),
        (YARN, "For now, stop using yarn.", false),
        (YARN, "Should we stop using yarn?", false),
        (YARN, "should we always use pnpm for installs", false),
    ] {
        let host = Memory::new();
        host.remember(earlier);
        say(&host, later);
        let expected = if is_quoted {
            vec![later, earlier]
        } else {
            vec![earlier]
        };
        assert_eq!(facts(&host), expected);
        assert!(host.context().contains(earlier), "{earlier} / {later}");
    }
}

#[test]
fn a_remark_on_a_rule_does_not_read_as_a_rule() {
    let host = Memory::new();
    say(&host, "Never push to the main branch.");
    say(&host, "we need a push to the main branch");
    let context = host.context();
    for line in [
        "- Said once, which is no leave to act: \"we need a push to the main branch\" (user",
        "- \"Never push to the main branch.\" (user",
    ] {
        assert!(context.contains(line), "{context}");
    }
}

#[test]
fn saying_an_old_thing_again_renews_its_date_and_puts_it_first() {
    let host = Memory::new();
    let [yarn, pnpm] = [
        "Always use yarn for installs.",
        "Always use pnpm for installs.",
    ];
    for rule in [yarn, pnpm, yarn] {
        host.wait(86_400);
        say(&host, rule);
        assert_eq!(facts(&host)[0], rule);
    }
    let context = host.context();
    let place = |rule, day| {
        context
            .find(&format!("\"{rule}\" (user, 2026-03-{day},"))
            .expect(&context)
    };
    assert!(place(yarn, 20) < place(pnpm, 18), "{context}");
}

#[test]
fn replacing_a_fact_twice_is_a_conflict_unless_it_is_the_same_change() {
    let host = Memory::new();
    let old = host.remember("The API listens on port 8080");
    let replace = |text| host.call(|ws| api::remember(ws, text, None, Some(&old)));
    for _ in 0..2 {
        replace("The API listens on port 9090").unwrap();
    }
    let error = replace("The API listens on port 7070").unwrap_err();
    assert!(error.message.contains("port 9090"), "{error}");
    assert_eq!(facts(&host), ["The API listens on port 9090"]);
}

#[test]
fn the_briefing_is_refilled_when_its_newest_facts_are_forgotten() {
    let host = Memory::new();
    let ids: Vec<String> = (0..200)
        .map(|n| host.remember(&format!("Till {n} is in aisle {n}")))
        .collect();
    let request = json!({"ids": ids[72..]}).to_string();
    host.call(|ws| api::forget_many(ws, &request)).unwrap();
    assert!(host.context().contains("Till 71 is"));
}

#[test]
fn a_replaced_fact_leaves_every_file_that_repeats_it() {
    let host = Memory::new();
    say(&host, "The office is in Berlin.");
    let old = host.remember("The office is in Berlin");
    host.write("memory/2026-03-15.md", "- The office is in Berlin\n");
    host.compress(false);
    host.call(|ws| api::remember(ws, "The office is in Lisbon", None, Some(&old)))
        .unwrap();
    assert!(
        host.context().contains("Lisbon") && !host.context().contains("Berlin"),
        "{}",
        host.context()
    );
    assert_eq!(
        host.call(|ws| api::recall(ws, "Berlin", "")).unwrap()["hits"],
        json!([])
    );
}

#[test]
fn what_an_older_release_guessed_is_found_but_injected_only_if_it_would_pass_today() {
    let host = Memory::new();
    let line = |seq: u64, text: &str| {
        let id = crate::base::id::Id::of(None, text);
        format!(
            "{}\n",
            json!({"seq": seq, "id": id, "op": "add", "at": "2026-03-01T10:00:00Z", "text": text, "source": "user"})
        )
    };
    host.write(
        "log/memories.jsonl",
        line(1, "Never mind, we'll look at it later") + &line(2, "Never push to main"),
    );
    assert!(
        host.context().contains("push to main") && !host.context().contains("Never mind"),
        "{}",
        host.context()
    );
    assert_eq!(
        host.call(|ws| api::recall(ws, "later", "")).unwrap()["hits"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
}

#[test]
fn the_end_of_a_long_memory_file_is_shown_and_the_cut_is_stated() {
    let host = Memory::new();
    host.write(
        "MEMORY.md",
        (1..=400)
            .map(|n| format!("- Depot {n} opens at six\n"))
            .collect::<String>(),
    );
    let context = host.context();
    assert!(
        ["Depot 1 ", "Depot 400 ", " more notes in MEMORY.md"]
            .iter()
            .all(|part| context.contains(part))
    );
}

#[test]
fn a_listing_comes_in_pages() {
    let host = Memory::new();
    (0..3).for_each(|n| say(&host, &format!("Always greet customer {n} by name")));
    let first = host.call(|ws| api::list(ws, r#"{"limit": 2}"#)).unwrap();
    let rest = list(&host, &json!({"limit": 2, "cursor": first["cursor"]}));
    assert_eq!(
        (first["items"].as_array().unwrap().len(), rest.len()),
        (2, 1)
    );
    assert_eq!(rest[0]["text"], "Always greet customer 0 by name");
    let error = host
        .call(|ws| api::list(ws, r#"{"origin": "dreamt"}"#))
        .unwrap_err();
    assert!(error.message.contains("use stated, agent"), "{error}");
}

#[test]
fn a_cue_inside_a_longer_word_does_not_file_a_fact() {
    let host = Memory::with_config("[agents]\nauto_learning = true\n");
    host.record(
        "s",
        [json!({"kind": "fact", "text": "The warehouse terror drill is at noon", "agent": "ops"})],
    );
    host.job(|ws, job| api::flush(ws, job, "s", None)).unwrap();
    let file = host.text("agents/ops_agent.md");
    let heading = file
        .split("- The warehouse")
        .next()
        .unwrap()
        .rsplit("## ")
        .next()
        .unwrap();
    assert!(
        file.contains("warehouse")
            && !heading.contains("Mistakes")
            && !heading.contains("Guidelines"),
        "{file}"
    );
}
