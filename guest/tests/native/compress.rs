//! Session compression, with and without a model.

use serde_json::{Value, json};

use crate::base::host::{Area, Condition, Files, ModelFailure, ModelFailureKind};
use crate::tests::support::api;
use crate::tests::support::{Memory, NOW, TODAY, event, reply};

const GOOD: &str = "## Decisions\n- Use pnpm";

fn attempts(host: &Memory) -> Vec<Value> {
    host.text("sessions/2026-03-14.compress.log")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[test]
fn with_no_workspace_nothing_is_created() {
    let host = Memory::default();
    assert_eq!(host.compress(false)["reason"], "no-context-dir");
    assert!(host.files.borrow().is_empty());
}

#[test]
fn skips_come_in_order_and_each_is_logged() {
    let host = Memory::new();
    host.write(NOW, "use pnpm\n");
    host.replies(&[GOOD]);
    host.compress(false);
    host.write(NOW, " \n\t\n");
    host.lock(Area::Own, "compress", 0).unwrap();
    host.wait(119);
    assert_eq!(host.compress(false)["reason"], "cooldown");
    assert_eq!(host.compress(true)["reason"], "busy");
    host.unlock(Area::Own, "compress");
    host.wait(1);
    assert_eq!(host.compress(false)["reason"], "empty");
    let log = attempts(&host);
    assert_eq!(
        log[0],
        json!({"ts": "2026-03-14T09:26:53+01:00", "scope": "session-end", "input_bytes": 9, "output_bytes": 24,
               "model_id": "scripted", "cost_usd": null, "duration_ms": 5, "success": true})
    );
    for (line, reason) in log[1..].iter().zip(["cooldown", "busy", "empty"]) {
        assert!(
            line["skipped_reason"] == reason && line["success"] == true && line["input_bytes"] == 0
        );
    }
    assert_eq!(log.len(), 4);
}

#[test]
fn with_no_model_it_extracts_says_so_and_has_no_cooldown() {
    let host = Memory::new();
    for decision in ["Use ULIDs for orders", "Round VAT per line"] {
        host.record("s", [event("decision", decision)]);
        let report = host.compress(false);
        assert!(
            report["action"] == "compressed"
                && report["model_id"] == "extractive"
                && report["path"] == TODAY
        );
    }
    let text = host.text(TODAY);
    assert!(
        text.starts_with("<!-- summary #P-")
            && text
                .contains(" 2026-03-14T09:26:53+01:00 extractive of session s -->\n## Decisions\n")
    );
    assert_eq!(
        (text.matches("ULIDs").count(), text.matches("VAT").count()),
        (1, 1)
    );
}

#[test]
fn text_appended_during_the_model_call_survives() {
    let host = Memory::new();
    host.write(NOW, "use pnpm\n");
    host.script(|host, _| {
        host.append(Area::Own, NOW, b"late line\n", &Condition::Always)
            .unwrap();
        Ok(reply(GOOD))
    });
    host.compress(false);
    let raw = "sessions/raw/now_20260314_092653.md";
    assert!(host.text(NOW) == "late line\n" && host.text(raw).starts_with("use pnpm\n"));
    // A writer that had the file open before it was renamed.
    host.append(Area::Own, raw, b"later still\n", &Condition::Always)
        .unwrap();
    host.replies(&[GOOD]);
    host.compress(true);
    let input = host.requests.borrow()[1].user.clone();
    assert!(input.contains("late line\n  later still") && !input.contains("use pnpm"));
}

#[test]
fn input_that_is_edited_during_the_model_call_is_summarised_afresh() {
    let host = Memory::new();
    host.write(NOW, "use yarn\n");
    host.script(|host, _| {
        host.write(NOW, "use pnpm\n");
        Ok(reply("## Decisions\n- Use yarn"))
    });
    host.replies(&[GOOD]);
    host.compress(false);
    assert!(
        host.text(TODAY)
            .ends_with("-->\n## Decisions\n- Use pnpm\n")
            && !host.text(TODAY).contains("yarn")
    );
}

#[test]
fn an_error_leaves_the_input_untouched_and_is_logged_by_category() {
    let host = Memory::new();
    host.write(NOW, "use pnpm\n");
    host.script(|_, _| {
        Err(ModelFailure {
            kind: ModelFailureKind::Timeout,
            message: "slow".into(),
        })
    });
    host.replies(&["", "Ready when you are!"]);
    for category in ["timeout", "compress_failed"] {
        let report = host.compress(false);
        assert!(
            report["action"] == "error"
                && report["reason"] == category
                && report["error"]["kind"] == "model"
        );
        let line = attempts(&host).pop().unwrap();
        assert!(line["success"] == false && line["error_category"] == category);
    }
    assert!(host.text(NOW) == "use pnpm\n" && host.bytes(TODAY).is_none());
    assert_eq!(host.requests.borrow()[0].timeout_ms, 50_000);
}

#[test]
fn files_that_do_not_fit_are_counted() {
    let host = Memory::new();
    let file = |n| json!({"kind": "file", "text": format!("/home/dev/shop/src/module_{n:03}/index.ts"), "detail": "edited"});
    host.record(
        "s",
        (0..400)
            .map(file)
            .chain([event("decision", "Split the modules")]),
    );
    host.compress(false);
    let text = host.text(TODAY);
    let summary = text.split_once("-->\n").unwrap().1;
    let counted: usize = summary
        .split("- and ")
        .nth(1)
        .unwrap()
        .split(' ')
        .next()
        .unwrap()
        .parse()
        .unwrap();
    assert!(summary.len() <= 4096 && summary.contains("Split the modules"));
    assert_eq!(
        summary.matches("- path: src/module_").count() + counted,
        400
    );
}

#[test]
fn a_backlog_larger_than_the_window_drains_in_committed_chunks() {
    let host = Memory::new();
    host.model_tokens.set(Some(4096));
    host.write(
        NOW,
        (0..600)
            .map(|n| format!("note-{n:04} {}\n", "語".repeat(10)))
            .collect::<String>(),
    );
    host.record(
        "s",
        (0..600).map(|n| event("user", &format!("event-{n:04} and some more words"))),
    );
    host.replies(&[GOOD, GOOD]);
    host.script(|_, _| {
        Err(ModelFailure {
            kind: ModelFailureKind::Unavailable,
            message: "down".into(),
        })
    });
    host.replies(&[GOOD; 40]);
    assert!(
        host.compress(false)["action"] == "error"
            && host.text(TODAY).matches("<!-- summary").count() == 2
    );
    host.requests.borrow_mut().pop();
    assert_eq!(host.compress(true)["action"], "compressed");
    assert_eq!(host.compress(true)["reason"], "empty");
    let sent: String = host
        .requests
        .borrow()
        .iter()
        .map(|request| &*request.user)
        .collect();
    assert!((0..600).all(|n| {
        ["note", "event"]
            .iter()
            .all(|name| sent.matches(&format!("{name}-{n:04} ")).count() == 1)
    }));
    assert!(
        host.requests
            .borrow()
            .iter()
            .all(|request| request.user.len() + request.system.len() < 9_000)
    );
    assert!(host.bytes(NOW).is_none() && host.holding("note-0599").len() == 1);
}

#[test]
fn a_private_span_stays_private_across_chunks() {
    let host = Memory::new();
    host.model_tokens.set(Some(2048));
    host.write(
        NOW,
        format!(
            "before\n<private>\n{}</private>\nafter\n",
            "hidden words\n".repeat(1000)
        ),
    );
    host.replies(&[GOOD; 2]);
    host.compress(false);
    let sent: String = host
        .requests
        .borrow()
        .iter()
        .map(|request| &*request.user)
        .collect();
    assert!(sent.contains("  before") && sent.contains("  after") && !sent.contains("hidden"));
}

#[test]
fn a_session_whose_file_was_deleted_starts_again() {
    let host = Memory::new();
    host.record("s", [event("decision", "Use ULIDs")]);
    host.compress(false);
    host.files.borrow_mut().remove("sessions/s.jsonl");
    host.wait(60);
    host.record("s", [event("decision", "Round VAT per line")]);
    host.compress(false);
    assert!(host.text(TODAY).contains("Round VAT"));
}

#[test]
fn a_backlog_of_sessions_gets_a_summary_each_in_few_steps() {
    let host = Memory::new();
    for n in 0..300 {
        host.record(
            &format!("s{n}"),
            [event("decision", &format!("Choice {n}"))],
        );
    }
    host.write(NOW, "We always use pnpm\n");
    let steps = std::cell::Cell::new(0);
    let report = host.job(|ws, job| {
        steps.set(steps.get() + 1);
        api::compress(ws, job, false)
    });
    assert_eq!(
        (
            steps.get(),
            &report.unwrap()["chunks"],
            attempts(&host).len()
        ),
        (2, &json!(301), 301)
    );
    let today = host.text(TODAY);
    let summaries: Vec<&str> = today.split("<!-- summary").skip(1).collect();
    assert!(
        summaries
            .iter()
            .all(|summary| summary.matches("\n- ").count() == 1)
    );
    assert!((0..300).all(|n| today.contains(&format!("- Choice {n}\n"))));
    assert_eq!(today.matches("pnpm").count(), 1);
}

#[test]
fn a_torn_summary_is_finished_even_if_a_person_has_edited_above_it() {
    let before = "# Today\n";
    let summary = "\n<!-- summary -->\n## Decisions\n- Use pnpm\n- Use vite\n";
    for torn in 0..=summary.len() {
        let host = Memory::new();
        let append = json!({"path": TODAY, "op": "append", "offset": before.len(), "version": "gone",
            "length": summary.len()});
        host.write("state/journal", format!("[{append}]\n{summary}"));
        host.write(TODAY, format!("By hand\n{before}{}", &summary[..torn]));
        host.remember("Anything");
        // The blank line before it cannot be told from a person's own.
        assert_eq!(
            host.text(TODAY).replace("\n\n", "\n"),
            format!("By hand\n{before}{}", &summary[1..])
        );
    }
}

#[test]
fn a_citation_that_no_picked_statement_has_is_kept_once() {
    let host = Memory::new();
    host.record("s", [event("assistant", "Let me see #U-B4N8R2TW first.")]);
    host.compress(false);
    assert_eq!(host.text(TODAY).matches("#U-B4N8R2TW").count(), 1);
}
