//! What the model may cost, and what happens when it keeps failing.

use serde_json::json;

use crate::base::host::{ModelFailure, ModelFailureKind, Reply};
use crate::tests::support::api;
use crate::tests::support::{Memory, NOW, TODAY, event, job_as, reply};

const GOOD: &str = "## Decisions\n- Use pnpm";

fn fail(host: &Memory, kind: ModelFailureKind) {
    host.script(move |_, _| {
        Err(ModelFailure {
            kind,
            message: "no".into(),
        })
    });
}

#[test]
fn after_three_rejected_runs_a_chunk_is_extracted_and_transport_errors_do_not_count() {
    let host = Memory::new();
    host.record("s", [event("decision", "Use ULIDs for orders")]);
    for _ in 0..3 {
        fail(&host, ModelFailureKind::Unavailable);
        host.replies(&["Hello!", "Hello!"]);
        assert!(
            host.compress(false)["action"] == "error" && host.compress(false)["action"] == "error"
        );
    }
    assert_eq!(host.compress(false)["model_id"], "extractive");
    assert!(
        host.text(TODAY)
            .contains(" extractive of session s -->\n## Decisions\n- Use ULIDs")
    );
    host.record("s", [event("decision", "Use pnpm")]);
    host.replies(&[GOOD]);
    assert_eq!(host.compress(false)["model_id"], "scripted");
}

#[test]
fn the_turn_and_compaction_fall_back_the_same_way() {
    let host = Memory::new();
    host.record("s", [event("decision", "Use ULIDs for orders")]);
    host.remember("Invoices have no gaps");
    host.replies(&["Hello!"; 12]);
    let flush = || host.job(|ws, job| api::flush(ws, job, "s", None)).unwrap()["turn"].clone();
    assert!((0..3).all(|_| flush() == "failed" && host.compact()["action"] == "error"));
    assert!(flush() == "saved" && host.compact()["model_id"] == "extractive");
    assert!(
        host.text("memory/2026-03-14.md")
            .contains("<!-- extractive -->\n- Use ULIDs")
    );
}

#[test]
fn failures_lead_to_a_growing_pause_that_force_overrides() {
    let host = Memory::new();
    host.write(NOW, "use pnpm\n");
    (0..5).for_each(|_| fail(&host, ModelFailureKind::Rejected));
    assert!((0..3).all(|_| host.compress(false)["action"] == "error"));
    for pause in [60, 120] {
        host.wait(pause - 1);
        assert_eq!(host.compress(false)["reason"], "backoff");
        host.wait(1);
        assert_eq!(host.compress(false)["action"], "error");
    }
    host.replies(&[GOOD]);
    assert_eq!(host.compress(true)["action"], "compressed");
}

#[test]
fn a_call_that_is_turned_away_is_no_spend_and_one_that_times_out_is() {
    for (kind, days) in [
        (ModelFailureKind::Rejected, 0),
        (ModelFailureKind::Timeout, 1),
    ] {
        let host = Memory::new();
        host.write(NOW, "use pnpm\n");
        fail(&host, kind);
        assert_eq!(host.compress(false)["action"], "error");
        let status = host.call(api::status).unwrap();
        assert_eq!(status["spend"]["days"].as_array().unwrap().len(), days);
    }
}

#[test]
fn a_workspace_can_lower_the_daily_cap_but_not_raise_it() {
    for (config, options, allowed) in [(1, "{}", 1), (500, r#"{"max_calls_per_day": 2}"#, 2)] {
        let host = Memory::with_config(&format!("[model]\nmax_calls_per_day = {config}\n"));
        host.replies(&[GOOD; 3]);
        let run = || {
            host.write(NOW, "use pnpm\n");
            job_as(&host, options, |ws, job| api::compress(ws, job, true)).unwrap()
        };
        assert!((0..allowed).all(|_| run()["action"] == "compressed"));
        assert_eq!(run()["reason"], "daily-cap");
        host.wait(24 * 3600);
        assert_eq!(run()["action"], "compressed");
    }
}

#[test]
fn the_token_cap_holds_too() {
    let host = Memory::with_config("[model]\nmax_tokens_per_day = 5000\n");
    host.script(|_, _| {
        Ok(Reply {
            input_tokens: Some(4_800),
            ..reply(GOOD)
        })
    });
    for expected in ["compressed", "skipped"] {
        host.write(NOW, "use pnpm\n");
        assert_eq!(host.compress(true)["action"], expected);
    }
}

#[test]
fn status_shows_spend_by_day_with_unknown_cost_as_null() {
    let host = Memory::new();
    for cost_usd in [None, Some(0.25)] {
        host.script(move |_, _| {
            Ok(Reply {
                cost_usd,
                ..reply(GOOD)
            })
        });
        host.write(NOW, "use pnpm\n");
        host.compress(true);
        host.wait(24 * 3600);
    }
    assert_eq!(
        host.call(api::status).unwrap()["spend"]["days"],
        json!([
            {"date": "2026-03-15", "calls": 1, "tokens": 120, "cost_usd": 0.25, "priced_calls": 1},
            {"date": "2026-03-14", "calls": 1, "tokens": 120, "cost_usd": null, "priced_calls": 0},
        ])
    );
}

#[test]
fn a_model_with_less_room_than_it_claims_gets_smaller_chunks() {
    let host = Memory::new();
    host.write(NOW, "a line of notes about pnpm\n".repeat(1_000));
    for _ in 0..40 {
        host.script(|_, request| match request.user.len() {
            ..6_000 => Ok(reply(GOOD)),
            _ => Err(ModelFailure {
                kind: ModelFailureKind::TooLong,
                message: "too long".into(),
            }),
        });
    }
    assert_eq!(host.compress(false)["action"], "compressed");
    assert!(host.bytes(NOW).is_none() && host.requests.borrow().len() < 16);
}
