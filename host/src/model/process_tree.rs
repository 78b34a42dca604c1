//! A shell command and whatever it starts, ended together when the handle is dropped.

use std::io;
use std::process::{Child, Command, Stdio};

pub(super) struct ProcessTree {
    /// Leads the process group, and kills it when its stdin closes. So the group also ends when
    /// this process is interrupted or killed, with no signal handler.
    #[cfg(unix)]
    leader: Child,
    #[cfg(windows)]
    root: Option<u32>,
}

#[cfg(unix)]
impl ProcessTree {
    pub(super) fn spawn(
        line: &str,
        prepare: impl FnOnce(&mut Command),
    ) -> io::Result<(Self, Child)> {
        use std::os::unix::process::CommandExt;

        let mut leader = Command::new("/bin/sh");
        leader
            .args(["-c", "read _; kill -s KILL 0"])
            .process_group(0);
        leader
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let tree = Self {
            leader: leader.spawn()?,
        };

        let mut shell = Command::new("/bin/sh");
        prepare(
            shell
                .args(["-c", line])
                .process_group(tree.leader.id().cast_signed()),
        );
        Ok((tree, shell.spawn()?))
    }

    /// Leaves what is still running alone, such as a model server that the command started.
    pub(super) fn release(mut self) {
        let _ = self.leader.kill();
        let _ = self.leader.wait();
    }
}

#[cfg(unix)]
impl Drop for ProcessTree {
    fn drop(&mut self) {
        use rustix::process::{Pid, Signal, kill_process_group};

        // `wait` takes the pipe. Until then the leader's id cannot have passed to another process.
        if self.leader.stdin.is_some() {
            let _ = kill_process_group(Pid::from_child(&self.leader), Signal::KILL);
            let _ = self.leader.wait();
        }
    }
}

#[cfg(windows)]
impl ProcessTree {
    pub(super) fn spawn(
        line: &str,
        prepare: impl FnOnce(&mut Command),
    ) -> io::Result<(Self, Child)> {
        use std::os::windows::process::CommandExt;

        let mut shell = Command::new("cmd");
        prepare(
            shell
                .args(["/D", "/S", "/C"])
                .raw_arg(format!("\"{line}\"")),
        );
        let child = shell.spawn()?;
        Ok((
            Self {
                root: Some(child.id()),
            },
            child,
        ))
    }

    /// Leaves what is still running alone, such as a model server that the command started.
    pub(super) fn release(mut self) {
        self.root = None;
    }
}

#[cfg(windows)]
impl Drop for ProcessTree {
    fn drop(&mut self) {
        if let Some(root) = self.root {
            let mut kill = Command::new("taskkill");
            kill.args(["/T", "/F", "/PID", &root.to_string()]);
            let _ = kill.stdout(Stdio::null()).stderr(Stdio::null()).status();
        }
    }
}
