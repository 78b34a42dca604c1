//! The progress bar of long jobs.

use std::io::{self, IsTerminal};
use std::ops::ControlFlow;
use std::sync::OnceLock;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use memwit::Memwit;

/// Shows a bar on a terminal once a job takes a second step. It is cleared when the value drops.
pub fn shown(memwit: Memwit, label: &'static str) -> Memwit {
    if !io::stderr().is_terminal() {
        return memwit;
    }
    let bar = OnceLock::new();
    memwit.with_progress(move |progress| {
        let bar = bar.get_or_init(|| {
            let bar = ProgressBar::new_spinner()
                .with_message(label)
                .with_finish(ProgressFinish::AndClear);
            bar.set_style(style("{spinner} {msg} {elapsed}"));
            // A step that waits for a model takes a while.
            bar.enable_steady_tick(Duration::from_millis(120));
            bar
        });
        if let Some(total) = progress.total.filter(|total| bar.length() != Some(*total)) {
            bar.set_style(style("{spinner} {msg} {wide_bar} {percent:>3}% {elapsed}"));
            bar.set_length(total);
        }
        bar.set_position(progress.done);
        ControlFlow::Continue(())
    })
}

/// Creates a progress bar for a number of files. It shows only on a terminal, and is cleared when
/// it drops.
pub fn bar(label: &'static str, files: u64) -> ProgressBar {
    let bar = counter(label);
    bar.set_style(style("{spinner} {msg} {wide_bar} {pos}/{len} {elapsed}"));
    bar.set_length(files);
    bar
}

/// Creates a progress counter for things whose number is not known.
pub fn counter(label: &'static str) -> ProgressBar {
    let bar = ProgressBar::new_spinner()
        .with_message(label)
        .with_style(style("{spinner} {msg} {pos} {elapsed}"))
        .with_finish(ProgressFinish::AndClear);
    bar.enable_steady_tick(Duration::from_millis(120));
    bar
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_spinner())
}
