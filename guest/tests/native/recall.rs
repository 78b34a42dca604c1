//! What recall finds, in which order, and what `show` tells of it.

use serde_json::{Value, json};

use crate::base::error::ErrorKind;
use crate::base::name::Name;
use crate::jobs::flush;
use crate::tests::support::api;
use crate::tests::support::{Memory, OPTIONS, call_as};

pub fn hits_as(host: &Memory, options: &str, query: &str, request: Value) -> Vec<Value> {
    let report = call_as(host, options, |ws| {
        api::recall(ws, query, &request.to_string())
    })
    .unwrap();
    report["hits"].as_array().unwrap().clone()
}

pub fn hits(host: &Memory, query: &str) -> Vec<Value> {
    hits_as(host, OPTIONS, query, json!({}))
}

fn texts_of(hits: &[Value]) -> Vec<String> {
    hits.iter()
        .map(|hit| hit["text"].as_str().unwrap().to_owned())
        .collect()
}

pub fn texts(host: &Memory, query: &str) -> Vec<String> {
    texts_of(&hits(host, query))
}

fn show(host: &Memory, id: &str) -> Value {
    host.call(|ws| api::show(ws, id)).unwrap()
}

fn said(text: &str) -> Value {
    json!({"kind": "user", "text": text})
}

pub fn snapshot(host: &Memory, session: &str) {
    host.call(|ws| {
        flush::snapshot(
            ws,
            &Name::new("session", session)?,
            None,
            flush::Cause::Request,
        )
        .map(|_| json!({}))
    })
    .unwrap();
}

#[test]
fn a_word_is_found_however_it_is_written() {
    let cases = [
        (
            "The workers retried the failing jobs",
            &["retry", "FAILED job", "worker's"][..],
        ),
        ("We bought a licence", &["buy"]),
        (
            "Café Zoë in der Straße, Łódź",
            &["cafe", "ZOE\u{308}", "strasse", "lodz"],
        ),
        (
            "Call parseConfig first",
            &[
                "parse config",
                "parse_config",
                "parseconfig",
                "parse-config",
            ],
        ),
        (
            "See src/net/HTTPServer2.rs",
            &["http server", "net/HTTPServer2.rs", "httpserver2"],
        ),
        ("Shorten URLs", &["url"]),
        (
            "PostgreSQL needs authentication",
            &["postgresql", "postgres", "auth"],
        ),
        ("Reverted 9f3c2ab7d41e", &["9f3c2ab"]),
        ("Pinned to 20.11.1", &["20.11.1"]),
        ("Written in C++", &["c++"]),
        (
            "数据库连接池太小了",
            &["连接池", "数据库", "池", "为什么连接会失败"],
        ),
        (
            "本番のサーバーは東京にある",
            &["サーバー", "ｻｰﾊﾞｰ", "東京はどこ"],
        ),
        (
            "배포는금요일에하지않는다",
            &["금요일", "배포를", "\u{1100}\u{1173}\u{11b7}요일"],
        ),
        ("使用Redis缓存", &["redis", "Ｒｅｄｉｓ"]),
        ("Настройка СЕРВЕРА", &["сервер"]),
        ("Launched 🚀", &["🚀"]),
        ("To be or not to be", &["to be"]),
    ];
    let host = Memory::new();
    for decoy in ["Written in C", "京都", "Pinned to 1.20.11"] {
        host.remember(decoy);
    }
    cases.iter().for_each(|(text, _)| drop(host.remember(text)));
    for (text, queries) in cases {
        for query in queries {
            assert_eq!(
                texts(&host, query).first().map(String::as_str),
                Some(text),
                "for {query}"
            );
        }
    }
    assert_eq!(texts(&host, "東京").len(), 1);
}

#[test]
fn a_query_is_never_syntax() {
    let host = Memory::new();
    host.remember("Redis holds the queue");
    for query in [
        "redis AND",
        "-redis",
        "\"redis",
        "redis*",
        "NOT (redis",
        "text:redis",
        "^redis$",
        "\0redis\\",
    ] {
        assert_eq!(
            texts(&host, query),
            ["Redis holds the queue"],
            "for {query}"
        );
    }
    for query in [
        "",
        "  ",
        "*",
        "%",
        "@",
        "#",
        "&#P-",
        "kafka",
        "31 February 2026",
    ] {
        assert_eq!(texts(&host, query), [""; 0], "for {query}");
    }
    let long: String = (0..100_000).map(|number| format!(" w{number}")).collect();
    assert_eq!(texts(&host, &format!("redis{long}")).len(), 1);
}

#[test]
fn every_sort_of_file_is_searched() {
    let host = Memory::new();
    host.write(
        "MEMORY.md",
        "# Notes\n\n## Releases\n- zebra in the notes\n",
    );
    host.write(
        "memory/2026-01-05.md",
        "# Daily Memory: 2026-01-05\n\nzebra on a day\n",
    );
    host.write(
        "sessions/today-2026-01-06.md",
        "## Decisions\n- zebra in a summary\n",
    );
    host.write("sessions/now.md", "zebra still raw\n");
    host.write(
        "flushes/flush_20260107_101500.md",
        "# Memory Flush\n\n## Current Goal\nzebra in a snapshot\n",
    );
    host.call(|ws| api::learn(ws, "qa", "zebra for an agent", None))
        .unwrap();
    host.remember("zebra in the log");
    host.record(
        "s",
        [json!({"kind": "error", "text": "It broke", "detail": "zebra as a detail", "ref": "r"})],
    );

    let mut found: Vec<String> = hits(&host, "zebra")
        .iter()
        .map(|hit| {
            format!(
                "{} {} {} {}",
                hit["path"], hit["line"], hit["kind"], hit["at"]
            )
            .replace('"', "")
        })
        .collect();
    found.sort();
    let learning = found.remove(1);
    assert!(
        learning.starts_with("agents/qa_agent.md") && learning.contains("learning"),
        "{learning}"
    );
    assert_eq!(
        found,
        [
            "MEMORY.md 4 note 2026-03-14T09:26:53+01:00",
            "flushes/flush_20260107_101500.md 4 snapshot 2026-01-07T10:15:00+01:00",
            "log/memories.jsonl 1 memory 2026-03-14T09:26:53+01:00",
            "memory/2026-01-05.md 3 note 2026-01-05T00:00:00+01:00",
            "sessions/now.md 1 note 2026-03-14T09:26:53+01:00",
            "sessions/s.jsonl 1 error 2026-03-14T09:26:53+01:00",
            "sessions/today-2026-01-06.md 2 summary 2026-01-06T00:00:00+01:00",
        ]
    );
    assert_eq!(texts(&host, "releases"), ["zebra in the notes"]);
    for hit in hits(&host, "zebra") {
        let id = hit["id"].as_str().unwrap();
        assert_eq!(show(&host, id)["text"], hit["text"]);
        assert_eq!(hits(&host, id)[0]["text"], hit["text"]);
    }
}

#[test]
fn a_fact_is_one_hit_and_the_hit_is_the_whole_original() {
    let host = Memory::new();
    let decision = format!(
        "Move the invoices to object storage because {}",
        "the disk keeps filling up ".repeat(20)
    );
    let decision = decision.trim();
    host.record(
        "s",
        [json!({"kind": "decision", "text": decision, "importance": 9, "ref": "mine"})],
    );
    host.remember(decision);
    host.call(|ws| api::learn(ws, "ops", decision, None))
        .unwrap();
    (0..3).for_each(|_| snapshot(&host, "s"));
    host.job(|ws, job| api::compress(ws, job, true)).unwrap();
    host.job(|ws, job| api::compact(ws, job, true)).unwrap();

    let found = hits(&host, "invoices");
    assert_eq!(texts_of(&found), [decision]);
    assert_eq!(
        (&found[0]["ref"], &found[0]["session"]),
        (&json!("mine"), &json!("s"))
    );
    let also_in = show(&host, found[0]["id"].as_str().unwrap())["also_in"].to_string();
    for path in [
        "log/memories.jsonl",
        "agents/ops_agent.md",
        "flushes/",
        "log/compaction_",
    ] {
        assert!(also_in.contains(path), "{path} is not in {also_in}");
    }
    assert_eq!(
        texts_of(&hits_as(
            &host,
            OPTIONS,
            "invoices",
            json!({"agent": "ops"})
        ))
        .len(),
        1
    );
}

#[test]
fn a_snapshot_of_every_kind_of_event_adds_no_hits() {
    let host = Memory::new();
    host.record(
        "s",
        [
            json!({"kind": "entity", "text": "zebra host", "detail": "db1.internal"}),
            json!({"kind": "fact", "text": "zebra is fast", "detail": "measured twice"}),
            json!({"kind": "error", "text": "zebra crashed", "status": "solved", "detail": "restart it"}),
            json!({"kind": "file", "text": "/home/dev/shop/src/zebra.rs", "detail": "edited"}),
            json!({"kind": "goal", "text": "Ship zebra"}),
            json!({"kind": "tool", "text": format!("zebra 数据库{}", "连接池太小".repeat(40))}),
        ],
    );
    let before = texts(&host, "zebra");
    snapshot(&host, "s");
    host.job(|ws, job| api::compress(ws, job, true)).unwrap();
    let mut after = texts(&host, "zebra");
    after.retain(|text| !before.contains(text));
    assert_eq!((before.len(), after), (6, vec![]));
}

#[test]
fn a_question_comes_with_its_answer_and_an_entity_with_its_latest_value() {
    let host = Memory::new();
    let event = |kind, text, detail| json!({"kind": kind, "text": text, "detail": detail});
    host.record(
        "s",
        [
            event("entity", "port", "8080"),
            event("question", "Which region?", ""),
        ],
    );
    host.record(
        "s",
        [
            event("entity", "port", "now it is 9090 in all places"),
            event("answer", "Which region?", "Ireland"),
        ],
    );
    assert_eq!(
        texts(&host, "port"),
        ["port — now it is 9090 in all places"]
    );
    assert_eq!(texts(&host, "8080"), ["port — 8080"]);
    assert_eq!(texts(&host, "region"), ["Which region? — Ireland"]);
}

#[test]
fn an_exact_match_beats_its_neighbours_and_a_reply_follows_its_question() {
    let host = Memory::new();
    let exact = format!(
        "The cache eviction bug {}",
        "and a long stack trace ".repeat(100)
    );
    let near = [
        "cache",
        "eviction eviction",
        "cache, cache and cache",
        "eviction!",
    ];
    host.record(
        "s",
        [near[0], near[1], &exact, near[2], near[3], "unrelated"].map(said),
    );
    let found = texts(&host, "cache eviction");
    assert!(
        found[0].starts_with("The cache eviction bug") && found.len() == 5,
        "{found:?}"
    );

    host.record(
        "t",
        ["Where is the signing key?", "In Vault.", "Thanks."].map(said),
    );
    assert_eq!(
        texts(&host, "signing key"),
        ["Where is the signing key?", "In Vault."]
    );
    let id = hits(&host, "signing key")[0]["id"]
        .as_str()
        .unwrap()
        .to_owned();
    host.call(|ws| api::forget(ws, &id, false)).unwrap();
    assert_eq!(texts(&host, "signing key"), [""; 0]);
}

fn three_deploys() -> Memory {
    let host = Memory::new();
    for (session, agent, at) in [
        ("a", "Ada", "2025-05-03T23:30:00+01:00"),
        ("b", "code-reviewer", "2026-02-10T08:00:00Z"),
        ("c", "Bo", "2026-03-13T12:00:00Z"),
    ] {
        host.record(
            session,
            [json!({"kind": "tool", "text": format!("deploy x{session}"), "agent": agent, "at": at})],
        );
    }
    host
}

#[test]
fn a_named_agent_or_date_comes_first_and_otherwise_the_newest() {
    let host = three_deploys();
    for (query, first) in [
        ("deploy", "xc"),
        ("what did ada deploy", "xa"),
        ("the code reviewer's deploy", "xb"),
        ("deploy on 3rd of May, 2025", "xa"),
        ("deploy May 3", "xa"),
        ("deploy 2025-05-03", "xa"),
        ("deploy in 2025", "xa"),
        ("deploy in Feb", "xb"),
        ("deploy last month", "xb"),
        ("may we deploy", "xc"),
    ] {
        assert_eq!(
            texts(&host, query)[0],
            format!("deploy {first}"),
            "for {query}"
        );
    }
    assert_eq!(texts(&host, "what did we do yesterday?"), ["deploy xc"]);
    assert_eq!(texts(&host, "the weather yesterday"), [""; 0]);
}

#[test]
fn filters_narrow_the_hits() {
    let host = three_deploys();
    for (request, wanted) in [
        (json!({"agent": "ada"}), &["deploy xa"][..]),
        (json!({"session": "b"}), &["deploy xb"]),
        (json!({"session": "b", "agent": "Ada"}), &[]),
        (json!({"until": "2025-05-03"}), &["deploy xa"]),
        (json!({"until": "2025-05-03T23:29:59+01:00"}), &[]),
        (
            json!({"since": "2026-02-10T08:00:00Z", "until": "2026-02-10T08:00:00Z"}),
            &["deploy xb"],
        ),
        (json!({"since": "2025-05-04"}), &["deploy xc", "deploy xb"]),
        (json!({"limit": 1}), &["deploy xc"]),
    ] {
        assert_eq!(
            texts_of(&hits_as(&host, OPTIONS, "deploy", request.clone())),
            wanted,
            "for {request}"
        );
    }
    for request in [
        r#"{"limit": 0}"#,
        r#"{"since": "soon"}"#,
        r#"{"since": "2026-01-02", "until": "2026-01-01"}"#,
        r#"{"session": "../x"}"#,
    ] {
        assert_eq!(
            host.call(|ws| api::recall(ws, "deploy", request))
                .unwrap_err()
                .kind,
            ErrorKind::InvalidInput
        );
    }
}

#[test]
fn what_was_forgotten_or_replaced_is_not_found() {
    let host = Memory::new();
    let old = host.remember("The staging password hint is the walrus");
    host.record(
        "s",
        [said(
            "Noted. The staging password hint is the walrus. Now fix the build.",
        )],
    );
    host.job(|ws, job| api::compact(ws, job, true)).unwrap();
    host.call(|ws| api::remember(ws, "The staging password hint is gone", None, Some(&old)))
        .unwrap();
    assert_eq!(texts(&host, "walrus"), [""; 0]);
    assert_eq!(texts(&host, "build"), ["Noted. Now fix the build."]);
    assert_eq!(show(&host, &old)["history"][0]["state"], "replaced");
    host.remember("The staging password hint is the walrus");
    assert_eq!(hits(&host, "walrus")[0]["id"], old);
}

#[test]
fn a_user_reads_their_own_memory_and_the_shared_one() {
    let host = Memory::new();
    host.remember("tea is shared");
    for (user, text) in [
        ("ann", "tea for ann"),
        ("ann", "tea is shared"),
        ("bob", "tea for bob"),
    ] {
        call_as(&host, &json!({"user": user}).to_string(), |ws| {
            api::remember(ws, text, None, None)
        })
        .unwrap();
    }
    let mut anns = texts_of(&hits_as(&host, r#"{"user": "ann"}"#, "tea", json!({})));
    anns.sort();
    assert_eq!(anns, ["tea for ann", "tea is shared"]);
    assert_eq!(texts(&host, "tea"), ["tea is shared"]);
}

#[test]
fn a_huge_event_gives_a_passage_and_keeps_its_id() {
    let host = Memory::new();
    let filler = "héllo wörld needle ".repeat(20_000);
    let text = format!("{filler}the needle in the haystack {filler}end");
    host.record("s", [said(&text)]);
    let hit = &hits(&host, "haystack needle")[0];
    let passage = hit["text"].as_str().unwrap();
    assert!(
        passage.len() < 2010
            && passage.contains("needle in the haystack")
            && passage.starts_with("...")
    );
    assert!(show(&host, hit["id"].as_str().unwrap())["text"] == text);
}

#[test]
fn show_gives_the_surroundings_and_finds_an_item_by_what_it_cites() {
    let host = Memory::new();
    host.write(
        "MEMORY.md",
        "- one\n- two\n- three\n- (P-UZ9BHS27) four\n- five (cites: [#L-A7K2M9])\n",
    );
    let shown = show(&host, "p-uz9bhs27");
    assert_eq!(
        (&shown["line"], &shown["before"]),
        (&json!(4), &json!(["two", "three"]))
    );
    assert_eq!(shown["after"], json!(["five (cites: [#L-A7K2M9])"]));
    assert_eq!(show(&host, "#L-A7K2M9")["line"], 5);
    assert_eq!(
        host.call(|ws| api::show(ws, "P-AAAAAAAA"))
            .unwrap_err()
            .kind,
        ErrorKind::NotFound
    );
}

#[test]
fn files_as_people_save_them_are_searched_and_cleaned() {
    let host = Memory::new();
    let utf16: Vec<u8> = "\u{feff}- caf\u{e9} in UTF-16\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    host.write("MEMORY.md", utf16);
    host.write("memory/old.md", b"- cafe in Windows-1252 \xe9\r");
    let line = json!({"kind": "user", "at": "2026-01-01T00:00:00Z", "text": "cafe \u{1b}[2Jby hand <private>hush</private>"});
    host.write(
        "sessions/s.jsonl",
        format!("\u{feff}not json\r\n\r\n{line}"),
    );
    let mut found = texts(&host, "cafe");
    found.sort();
    assert_eq!(
        found,
        [
            "cafe by hand",
            "cafe in Windows-1252 \u{fffd}",
            "café in UTF-16"
        ]
    );
    assert_eq!(texts(&host, "hush"), [""; 0]);
}

#[test]
fn context_carries_the_best_hits() {
    let host = Memory::new();
    host.remember("The kiosk runs on an old Debian");
    host.wait(1);
    (0..140).for_each(|number| drop(host.remember(&format!("Another memory, number {number}"))));
    let content = |query: Option<&str>| {
        let request = memwit_types::ContextRequest {
            query: query.map(str::to_owned),
            ..Default::default()
        };
        host.call(|ws| api::context(ws, &request)).unwrap()["content"].to_string()
    };
    assert!(!content(None).contains("kiosk"));
    assert_eq!(content(Some("kiosk")).matches("old Debian").count(), 1);
    assert_eq!(content(Some("number 39")).matches("number 39").count(), 1);
}

#[test]
fn context_keeps_a_sessions_card_only_while_it_is_true() {
    let host = Memory::new();
    let decide = |text: &str| host.record("s", [json!({"kind": "decision", "text": text})]);
    decide("Keep the walrus in Oslo");
    host.record(
        "s",
        (0..60).map(|number| json!({"kind": "tool", "text": format!("make target{number}")})),
    );
    let content = || {
        host.call(|ws| api::context(ws, &memwit_types::ContextRequest::default()))
            .unwrap()["content"]
            .to_string()
    };
    assert!(content().contains("walrus"));
    decide("Feed the badger at noon");
    assert!(content().contains("badger"));
    for (word, purge) in [("walrus", false), ("badger", true)] {
        let id = hits(&host, word)[0]["id"].as_str().unwrap().to_owned();
        host.call(|ws| api::forget(ws, &id, purge)).unwrap();
        assert!(!content().contains(word));
    }
    assert_eq!(host.holding("badger"), [""; 0]);
}
