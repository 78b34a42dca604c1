//! The extractive summariser.

use proptest::prelude::*;
use serde_json::json;

use super::{Claude, ROOT, replay};
use crate::base::path::relative_path;
use crate::memory::event::Event;
use crate::memory::summary::Summary;
use crate::summarise::extract::summarise;
use crate::tests::support::{Memory, seeded};

fn of(events: &[(&str, &str)]) -> Summary {
    let events: Vec<Event> = events
        .iter()
        .map(|(kind, text)| Event::new((*kind).into(), *text, Default::default()))
        .collect();
    summarise(&events, "", Some(ROOT), 80)
}

fn items(summary: &Summary) -> impl Iterator<Item = &String> {
    summary
        .decisions
        .iter()
        .chain(&summary.questions)
        .chain(&summary.threads)
}

#[test]
fn a_session_of_talk_and_tools_gives_what_a_colleague_would_want() {
    let todos = json!({"todos": [{"content": "Round the total", "status": "completed"},
        {"content": "Cover refunds with a test", "status": "pending"}]});
    let transcript = Claude::default()
        .user("ok so, can you fix the rounding in the cart total?")
        .says("Let me look at the code.", 900)
        .user("no, use pnpm")
        .bash("pnpm test", Err("Exit code 1\nAssertionError: expected 9.99 to be 10"))
        .says("Let me round each line before summing:", 900)
        .edit("src/cart.ts")
        .edit("src/tax.ts")
        .bash("pnpm test", Ok(""))
        .bash("pnpm build", Err("Exit code 2\nsrc/tax.ts(3,1): error TS2304: Cannot find name 'rate'"))
        .tool("TodoWrite", todos, Ok(""))
        .says(
            "Great! I've fixed the rounding of the total.\n\n- **src/cart.ts** - Rounds each line to cents\n\n\
             Should refunds be rounded the same way? Let me know if you need anything else!",
            900,
        );
    let host = Memory::new();
    replay(&host, transcript.text());
    let expected = "\
## Decisions
- no, use pnpm

## Open Questions
- Should refunds be rounded the same way?

## Files Touched
- path: src/tax.ts — edited
- path: src/cart.ts — edited

## Active Threads
- Open: `pnpm build` failed
- Fixed `pnpm test`: edited cart.ts, tax.ts
- Asked: ok so, can you fix the rounding in the cart total?
- I've fixed the rounding of the total.
";
    assert_eq!(
        host.text("sessions/today-2027-01-05.md")
            .split_once('\n')
            .unwrap()
            .1,
        expected
    );
}

#[test]
fn a_stated_fact_survives_whole_among_many_turns() {
    let facts = [
        "The staging database is called orion-7 and listens on 6543.",
        "Die Testdatenbank heißt orion-7 und läuft auf Port 6543.",
        "测试数据库叫 orion-7，端口是 6543。",
        "Тестовая база называется orion-7 и слушает порт 6543.",
    ];
    let chatter: Vec<String> = (0..60)
        .map(|n| format!("Don't rename widget{n} yet. Add a test for widget{n}."))
        .collect();
    for fact in facts {
        let events: Vec<_> = [fact]
            .into_iter()
            .chain(chatter.iter().map(String::as_str))
            .map(|text| ("user", text))
            .collect();
        assert!(of(&events).decisions.contains(&fact.to_owned()), "{fact}");
    }
}

#[test]
fn a_statement_that_is_too_long_is_left_out_and_never_cut() {
    let long = "Never deploy the shop on a Friday afternoon, unless the person on call has agreed to it in writing.";
    assert_eq!(of(&[("user", long)]), Summary::default());
    let event = Event::new("user".into(), long, Default::default());
    assert_eq!(summarise(&[event], "", None, 120).decisions, [long]);
}

#[test]
fn small_talk_and_pasted_output_leave_the_sections_out() {
    let pasted =
        "FAILED test_a.py::test_x - boom\n    at run (a.js:1:2)\n{\"a\": [1]}\n12:00:01 starting";
    let events = [
        ("user", "thanks!"),
        (
            "assistant",
            "Perfect! Let me know if you need anything else.",
        ),
        ("user", pasted),
        ("user", "ok"),
    ];
    assert_eq!(of(&events), Summary::default());
}

#[test]
fn a_plain_fact_beside_a_request_is_kept() {
    let summary = of(&[("user", "Fix the login page. Tests run with just test.")]);
    assert_eq!(summary.decisions, ["Tests run with just test."]);
    assert_eq!(summary.threads, ["User: Fix the login page."]);
}

#[test]
fn a_reply_closes_the_question() {
    let offer = ("assistant", "Shall I add an index on orders.customer_id?");
    assert_eq!(of(&[offer]).questions, [offer.1]);
    assert_eq!(of(&[offer, ("user", "yes please")]), Summary::default());
}

#[test]
fn now_md_is_read_as_turns_tool_lines_and_free_text() {
    let notes = "Backfill the badges\n[2026-11-17T13:00:00Z] Write file=/home/dev/shop/src/my tiers.ts lines=37\n\
        ## 2026-11-17T13:00:00Z — user\n\nPlease keep vouchers out of the total (#P-A7K2M9QX).\n\n\
        ## 2026-11-17T13:00:05Z — assistant\n\n## Result\nLet me see #U-B4N8R2TW first.\n<private>\nmy pin is 1234\n</private>";
    let summary = summarise(&[], notes, Some(ROOT), 80);
    assert_eq!(
        summary.threads,
        [
            "Backfill the badges",
            "User: Please keep vouchers out of the total (#P-A7K2M9QX)."
        ]
    );
    assert_eq!(summary.cited[0].as_str(), "#U-B4N8R2TW");
    assert_eq!(
        summary
            .files
            .iter()
            .map(|file| &*file.path)
            .collect::<Vec<_>>(),
        ["src/my tiers.ts"]
    );
}

#[test]
fn paths_are_relative_only_inside_the_root() {
    let cases = [
        ("/a/shop/./src/../x.ts", "/a/shop/", "x.ts"),
        ("/a/shopping/x.ts", "/a/shop", "/a/shopping/x.ts"),
        ("c:\\Dev\\shop\\src\\x.ts", "C:\\dev\\shop", "src/x.ts"),
        ("../x.ts", "/a/shop", "../x.ts"),
    ];
    for (path, root, expected) in cases {
        assert_eq!(relative_path(path, Some(root)), expected);
    }
}

fn any_text() -> impl Strategy<Value = String> {
    let pieces = "The |is |never |use |I've |fixed |Shall I |src/a.rs|, |. |; |: |? | — | and |\n|\n- |\n# |`|**|(|)|[|](|\"|é|İ|ß|日本語|，|。|😀|e\u{301}|42 |...|averyveryverylongwordwithoutanyspaces";
    prop::collection::vec(
        prop::sample::select(pieces.split('|').collect::<Vec<_>>()),
        0..60,
    )
    .prop_map(|parts| parts.concat())
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn any_text_gives_items_that_fit_and_keeps_its_citations(
        texts in prop::collection::vec((0..9usize, any_text(), any_text()), 1..6),
        notes in any_text(),
    ) {
        let kinds = ["user", "assistant", "file", "decision", "error", "goal", "plan", "compaction", "answer"];
        let event = |(place, (kind, text, detail)): (usize, &(usize, String, String))| Event {
            detail: Some(detail.clone()),
            status: (place % 2 == 0).then(|| "solved".into()),
            ..Event::new(kinds[*kind].into(), format!("{text} #P-CITED00{place}"), Default::default())
        };
        let summary = summarise(&texts.iter().enumerate().map(event).collect::<Vec<_>>(), &notes, None, 80);
        for item in items(&summary) {
            prop_assert!(crate::base::id::split_citations(item).0.chars().count() <= 80, "{item}");
        }
        for place in 0..texts.len() {
            let all = format!("{summary:?}");
            let id = format!("#P-CITED00{place}");
            prop_assert!(all.contains(&id), "{id} is not in {all}");
        }
    }
}

#[test]
fn a_bold_order_is_kept_and_neither_a_topic_nor_a_preface_is() {
    let message = "Write docs/cache.md.\n\n1. **Scope** — what the Redis cache is for.\n\n\
        **Do not push to origin.**\n\nTo be clear: don't touch the billing tables.";
    let mut decisions = of(&[("user", message)]).decisions;
    decisions.sort();
    assert_eq!(
        decisions,
        [
            "Do not push to origin.",
            "To be clear: don't touch the billing tables."
        ]
    );
}

fn summary_of(transcript: Claude) -> String {
    let host = Memory::new();
    replay(&host, transcript.text());
    host.text("sessions/today-2027-01-05.md")
}

#[test]
fn git_that_passes_with_other_arguments_is_fixed() {
    let summary = summary_of(
        Claude::default()
            .user("Ship the cart")
            .bash(
                "git commit -m 'Add a cart'",
                Err("Exit code 1\nChecking 3 files ...\nBad style"),
            )
            .edit("src/cart.ts")
            .bash("git commit -m 'Add the cart'", Ok(""))
            .bash("git push", Err("Exit code 128\nfatal: no upstream branch"))
            .edit("src/tax.ts")
            .bash("git push -u origin cart", Ok("")),
    );
    assert!(
        summary.contains("- Fixed `git commit`: edited cart.ts\n"),
        "{summary}"
    );
    assert!(
        summary.contains("- Fixed `git push`: ran `git push -u origin cart`"),
        "{summary}"
    );
    assert!(!summary.contains("failed"), "{summary}");
}

#[test]
fn a_long_turn_tells_its_last_fixes_and_does_not_repeat_its_request() {
    let round = |transcript: Claude, n| {
        let failed = transcript.bash(
            "pnpm test",
            Err(&format!("Exit code 1\nTypeError: fault{n}")),
        );
        failed
            .edit(&format!("src/part{n}.ts"))
            .bash("pnpm test", Ok(""))
    };
    let summary =
        summary_of((0..9).fold(Claude::default().user("Implement the billing epic"), round));
    assert_eq!(
        (
            summary.matches("- Fixed").count(),
            summary.matches("billing epic").count()
        ),
        (4, 1)
    );
    assert!(
        summary.contains("edited part8.ts") && summary.matches("- path: ").count() == 9,
        "{summary}"
    );
}

#[test]
fn a_list_of_requirements_is_not_a_list_of_facts() {
    let prompt = "Build a timer.\nThe app should let the user:\n•See that 25 minutes is the default.\n•Reset it.";
    let summary = of(&[("user", prompt)]);
    assert!(summary.decisions.is_empty(), "{summary:?}");
    assert!(
        summary.threads[2].ends_with("The app should let the user: Reset it."),
        "{summary:?}"
    );
    assert!(
        items(&summary).all(|item| !item.contains('•')),
        "{summary:?}"
    );
}

#[test]
fn thanks_praise_and_pasted_code_are_not_threads() {
    let said = [
        "Thanks for all your help with Redis!",
        "Thank you so much for the walkthrough.",
        "This is exactly what I needed.",
        "\"Connection\": \"keep-alive\"",
        "// Send the content directly",
    ];
    assert_eq!(of(&said.map(|text| ("user", text))), Summary::default());
}

#[test]
fn an_answer_stands_with_its_question() {
    let answer = Event {
        detail: Some("Fix them all".into()),
        ..Event::new(
            "answer".into(),
            "What about the old lint faults?",
            Default::default(),
        )
    };
    assert_eq!(
        summarise(&[answer], "", None, 80).decisions,
        ["What about the old lint faults? Fix them all"]
    );
}
