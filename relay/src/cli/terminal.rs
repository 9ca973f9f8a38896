//! What the commands show: results on standard output; progress and errors on standard error.

use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::time::{Duration, Instant};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use sim_core::Failure;
use sim_core::sim::Progress;

use crate::lab::{Lab, Paths};

/// A call that ends sooner shows no progress bar.
const QUIET_TIME: Duration = Duration::from_millis(200);

/// Runs a tool, with a progress bar if standard error is a terminal.
pub fn call(lab: &Lab, tool: &str, arguments: Value) -> Result<Value, Failure> {
    with_progress_bar(|progress| lab.call(tool, arguments, Paths::Allowed, progress))
}

pub fn with_progress_bar(
    work: impl FnOnce(Progress) -> Result<Value, Failure>,
) -> Result<Value, Failure> {
    let style = ProgressStyle::with_template("{wide_bar} {percent}%, {eta} left")
        .map_err(Failure::internal)?;
    let (bar, started) = (ProgressBar::no_length().with_style(style), Instant::now());
    let result = work(&|done, total| {
        if started.elapsed() > QUIET_TIME {
            bar.set_length(total);
            bar.set_position(done);
        }
        true
    });
    bar.finish_and_clear();
    result
}

pub fn typed<T: DeserializeOwned>(result: Value) -> Result<T, Failure> {
    serde_json::from_value(result).map_err(Failure::internal)
}

pub fn print(line: impl Display) -> Result<(), Failure> {
    write_line(|out| write!(out, "{line}"))
}

pub fn print_json(value: &impl Serialize) -> Result<(), Failure> {
    write_line(|out| Ok(serde_json::to_writer_pretty(out, value)?))
}

fn write_line(
    write: impl FnOnce(&mut BufWriter<io::StdoutLock>) -> io::Result<()>,
) -> Result<(), Failure> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| writeln!(out)).and_then(|()| out.flush()) {
        // A reader such as `head` may leave early.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::new("output", format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

pub fn warn(warnings: &[String]) {
    for warning in warnings {
        render(Group::with_title(Level::WARNING.primary_title(warning)));
    }
}

fn render(group: Group) {
    anstream::eprintln!("{}", Renderer::styled().render(&[group]));
}

/// A failure, with the name and text of the file that it points into if those are at hand.
pub struct Complaint {
    pub failure: Box<Failure>,
    pub source: Option<(String, String)>,
}

impl From<Failure> for Complaint {
    fn from(failure: Failure) -> Self {
        Self { failure: Box::new(failure), source: None }
    }
}

impl Complaint {
    pub fn show(&self) {
        let title = Group::with_title(Level::ERROR.primary_title(&self.failure.message));
        let excerpt =
            self.source.as_ref().zip(self.failure.location).and_then(|((name, text), at)| {
                let span = at.span.start..at.span.end;
                text.get(span.clone())?;
                Some(
                    Snippet::source(text).path(name).annotation(AnnotationKind::Primary.span(span)),
                )
            });
        render(title.elements(excerpt));
    }
}
