//! The usual spellings of a time. The host's own zone is +01:00.

use crate::base::time::Timestamp;
use crate::tests::support::{Memory, START};

fn read(text: &str) -> Result<i64, String> {
    Timestamp::parse(&Memory::default(), text)
        .map(|at| at.millis() - START)
        .map_err(|error| error.message)
}

#[test]
fn usual_spellings_give_the_same_instant() {
    for text in [
        "2026-03-14T08:26:53Z",
        " 2026-03-14t08:26:53.000z ",
        "2026-03-14T09:26:53",
        "2026-03-14 09:26:53,000",
        "2026-03-14 08:26:53 UTC",
        "2026-03-14 08:26:53 (UTC)",
        "2026-03-14T13:56:53+0530",
        "2026-03-14 03:26:53-05",
        "2026-03-14 10:26:53 GMT+2",
        "2026-03-14 09:26:53 +0100 CET",
        "2026-03-14T09:26:53+01:00[Europe/Berlin]",
        "2026/3/14 9:26:53",
        "20260314T082653Z",
        "20260314092653",
        "20260314_092653",
        "14.03.2026, 09.26.53",
        "14/03/2026 09:26:53",
        "3/14/2026, 9:26:53\u{202f}AM",
        "13/03/2026 11:26:53 p.m. -09:00",
        "March 14th, 2026 at 9:26:53am",
        "Saturday, 14 March 2026 09:26:53",
        "14-MAR-2026 09:26:53",
        "14/Mar/2026:08:26:53 +0000",
        "Sat, 14 Mar 2026 08:26:53 GMT",
        "Sat Mar 14 08:26:53 UTC 2026",
        "Sat Mar 14 10:26:53 2026 +0200",
        "Sat Mar 14 2026 10:26:53 GMT+0200 (Eastern European Standard Time)",
        "2026年3月14日 09:26:53",
        "1773476813",
        "1773476813.0",
        "1773476813000",
        "1773476813000000",
        "1773476813000000000",
        "/Date(1773476813000)/",
    ] {
        assert_eq!(read(text), Ok(0), "{text}");
    }
    for text in ["2026-03-14 09:26", "202603140926"] {
        assert_eq!(read(text), Ok(-53_000), "{text}");
    }
    assert_eq!(read("2026-03-14"), read("2026-03-13T23:00:00Z"));
    let exact = Timestamp::parse(&Memory::default(), "2026-03-14T09:26:53.123456789+0530").unwrap();
    assert_eq!(exact.to_string(), "2026-03-14T09:26:53.123456789+05:30");
    assert_eq!(read("03/03/2026"), read("2026-03-03"));
}

#[test]
fn an_ambiguous_time_is_never_guessed() {
    for (text, cause) in [
        ("01/02/2026", "its day or its month first"),
        ("01-02-2026 10:00", "its day or its month first"),
        ("2026-03-14 09:26 CST", "names its zone"),
        ("2026-03-14 09:26 (CET)", "cannot be read"),
        ("2026-03-14 09:26 +99:00", "cannot be read"),
        ("14/03/26", "cannot be read"),
        ("2026-02-30", "cannot be read"),
        ("46095.4", "cannot be read"),
        ("yesterday", "cannot be read"),
    ] {
        let message = read(text).unwrap_err();
        assert!(
            message.contains(text) && message.contains(cause),
            "{message}"
        );
    }
}
