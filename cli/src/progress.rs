//! The progress bar of every command that takes long.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A bar counts in whole steps, and a job may advance by a single frame of a long clip.
const STEPS_PER_JOB: f64 = 1e9;

/// It is drawn on standard error if that is a terminal, and is cleared when it is dropped.
pub struct Progress(ProgressBar);

impl Progress {
    pub fn new(jobs: usize) -> Self {
        let style =
            ProgressStyle::with_template("{wide_bar} {percent}%, {eta} left").expect("the template is valid");
        Self(ProgressBar::new(steps(jobs as f64)).with_style(style).with_finish(ProgressFinish::AndClear))
    }

    /// Counts this many more jobs as done, or this fraction of one.
    pub fn advance(&self, jobs: f64) {
        self.0.inc(steps(jobs));
    }

    pub fn set_done(&self, jobs: f64) {
        self.0.set_position(steps(jobs));
    }

    /// Hides the bar while `print` writes its messages.
    pub fn suspend(&self, print: impl FnOnce()) {
        self.0.suspend(print);
    }
}

fn steps(jobs: f64) -> u64 {
    (jobs * STEPS_PER_JOB) as u64
}
