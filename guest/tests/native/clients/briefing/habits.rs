//! Habits, which are counted over sessions with no list of known commands.

use super::{DAY, replay_as};
use crate::tests::clients::Claude;
use crate::tests::support::Memory;

fn lived(sessions: usize) -> Memory {
    let host = Memory::new();
    for n in 0..sessions {
        let transcript = Claude::default()
            .user(format!("Add the feature number {n}"))
            .bash("ls src && grep -r todo src", Ok(""))
            .edit("src/main.zz")
            .bash("curl -s https://example.com/", Ok(""))
            .bash("zork check --all 2>&1 | tail -5", Ok(""))
            .bash(&format!("oneoff{n} run"), Ok(""))
            .bash("git commit -am 'Add a feature'", Ok(""));
        replay_as(&host, &format!("s{n}"), &transcript);
    }
    host
}

#[test]
fn a_command_of_any_toolchain_becomes_a_habit_in_its_third_session() {
    assert!(!lived(2).context().contains("zork"));
    let context = lived(3).context();
    assert!(
        context.contains("- Usual commands: `zork check --all` (3 sessions).\n"),
        "{context}"
    );
    assert!(
        context.contains("before a commit: `zork check --all`")
            && context.contains("src/main.zz (3"),
        "{context}"
    );
}

#[test]
fn a_habit_fades_when_nobody_keeps_it_up() {
    let host = lived(3);
    host.wait(200 * DAY);
    assert!(!host.context().contains("zork"));
}
