//! `<private>` reads the same in an event and in a file.

use super::{handed_back, warnings_of};
use crate::base::text::clean;
use crate::tests::support::api;
use crate::tests::support::{Memory, OPTIONS, event};

/// Each has "before" and "after" outside its spans, and "salary" inside.
const CLOSED: [&str; 11] = [
    "before <PRIVATE>x <private>y</private> salary</Private> after",
    "before < private >salary</ private > after",
    "before <private reason=\"pay\">salary</private> after",
    "`before`<private>`salary`</private> after",
    "- before\n\n<Private>\n\n<private>a</private>\n\n- salary\n\n</PRIVATE>\n\n- after",
    "before the <private> salary\n\nmore salary</private> after",
    "- before <private>\n- salary\n- salary</private> after",
    "before\n\n<private>\n```\nsalary\n</private>\n\nafter",
    "<private>\n\n## salary\n\n</private>\n\n- before\n- after",
    "- before\n  <!-- <private> -->\n  - salary\n  <!-- </private> -->\n- after",
    "before <private>close it with `</private>`, salary</private> after",
];

#[test]
fn what_is_inside_goes_and_what_is_outside_stays_in_events_and_files() {
    for text in CLOSED {
        let host = Memory::new();
        host.write("MEMORY.md", text);
        for read in [clean(text), handed_back(&host, "before salary after")] {
            let is_right =
                read.contains("before") && read.contains("after") && !read.contains("salary");
            assert!(is_right, "{text:?} gave {read:?}");
        }
    }
}

#[test]
fn an_unclosed_tag_takes_the_rest_and_says_so() {
    let host = Memory::new();
    let report = host.record("s", [event("user", "Fix it. <private>My salary is low")]);
    assert!(warnings_of(&report).contains("never closed, so all the text after it was left out"));
    assert_eq!(
        host.json("sessions/s.jsonl")["text"],
        "Fix it. [the rest was left out: unclosed private tag]"
    );

    host.write(
        "MEMORY.md",
        "- Use pnpm\n\n<private>\n\n- My salary is low\n",
    );
    assert!(!handed_back(&host, "salary").contains("salary"));
    let briefing = host
        .call(|ws| api::context(ws, &serde_json::from_str("{}").unwrap()))
        .unwrap();
    assert!(
        warnings_of(&briefing).starts_with("MEMORY.md line 3: a <private> tag is never closed")
    );
    let problem = &api::doctor(&host, OPTIONS, false).unwrap().0.problems[0];
    assert_eq!(
        (problem.kind.as_str(), &*problem.path, problem.line),
        ("unclosed-private", "MEMORY.md", Some(3))
    );
}

#[test]
fn a_tag_that_is_only_mentioned_takes_nothing() {
    let host = Memory::new();
    host.write(
        "MEMORY.md",
        "- The <private> part is skipped by doxygen\n- Deploy on Tuesdays\n",
    );
    assert!(
        host.context()
            .contains("`<private>` part is skipped by doxygen\n- Deploy on Tuesdays")
    );
    assert_eq!(
        clean("Support <private> tags too"),
        "Support `<private>` tags too"
    );
    for text in [
        "ssh -i <private key> box",
        "<private-notes>x",
        "an end, </private>, alone",
    ] {
        assert_eq!(clean(text), text);
    }
}

#[test]
fn a_private_item_of_an_agent_never_moves_to_the_log() {
    let host = Memory::with_config("[agents]\nitems_per_section = 1\n");
    let file =
        "# qa\n\n## Recent Learnings\n- Old news\n\n<private>\n\n- My salary\n\n</private>\n";
    host.write("agents/qa_agent.md", file);
    let report = host
        .call(|ws| api::learn(ws, "qa", "Run the linter", None))
        .unwrap();
    assert_eq!(report["evicted"].as_array().unwrap().len(), 1);
    assert_eq!(host.holding("salary"), ["agents/qa_agent.md"]);
}
