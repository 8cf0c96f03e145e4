//! `daybook rebuild`

use std::time::Duration;

use clap::Args;
use daybook_client::{CancelRebuild, GetRebuild, ProjectionName, RebuildState, StartRebuild, SwitchBack};
use indicatif::{ProgressBar, ProgressStyle};

use super::past::Past;
use crate::context::Context;
use crate::failure::Failure;
use crate::input::word;
use crate::output::{self, Card};

const PAUSE: Duration = Duration::from_millis(200);

#[derive(Args)]
pub struct Rebuild {
    /// Only this projection
    #[arg(value_parser = word::<ProjectionName>(ProjectionName::WORDS), conflicts_with_all = ["status", "cancel", "switch_back"])]
    name: Option<ProjectionName>,
    /// Only report how the records would differ
    #[arg(long, group = "act")]
    dry_run: bool,
    /// Show the rebuild that runs, or the last one
    #[arg(long, group = "act")]
    status: bool,
    /// Stop the rebuild that runs
    #[arg(long, group = "act")]
    cancel: bool,
    /// Serve from the records' previous generation again
    #[arg(long, group = "act")]
    switch_back: bool,
    /// Do not wait; the node goes on, as it does after Ctrl-C
    #[arg(long)]
    detach: bool,
    #[command(flatten)]
    past: Past,
}

impl Rebuild {
    pub async fn run(self, context: &Context) -> Result<(), Failure> {
        if self.past.is_asked() {
            return self.past.run(context).await;
        }
        let status = async || Ok::<_, Failure>(context.reading(GetRebuild::default())?.await?);
        let mut report = if self.status {
            status().await?
        } else if self.cancel {
            if status().await?.state != RebuildState::Running {
                output::note("note: no rebuild is running, so there is nothing to cancel");
            }
            context.reading(CancelRebuild::default())?.await?
        } else if self.switch_back {
            let none =
                || Failure::refused("this node has no previous generation", "one is kept after a rebuild");
            let generation = status().await?.previous_generation.ok_or_else(none)?;
            context.reading(SwitchBack::builder().generation(generation).build())?.await?
        } else {
            context
                .reading(StartRebuild::builder().maybe_projection(self.name).dry_run(self.dry_run).build())?
                .await?
        };
        if !self.status && !self.detach {
            let style = ProgressStyle::with_template("{prefix} {wide_bar} {human_pos}/{human_len} {msg}");
            let bar = ProgressBar::new(0).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
            while report.state == RebuildState::Running {
                bar.set_prefix(report.projection.map_or("", ProjectionName::as_str));
                bar.set_length(report.total);
                bar.set_position(report.done);
                bar.set_message(
                    report.seconds_left.map(|seconds| format!("{seconds} s left")).unwrap_or_default(),
                );
                tokio::time::sleep(PAUSE).await;
                report = status().await?;
            }
            bar.finish_and_clear();
            if report.state != RebuildState::Done && !self.cancel {
                let cause = report
                    .failure
                    .map_or_else(|| format!("is {}", report.state), |failure| format!("failed: {failure}"));
                return Err(Failure::refused(
                    format!("the rebuild {cause}"),
                    "the views that served still do",
                ));
            }
        }
        context.answer(&report, card)
    }
}

fn card(report: &daybook_client::Rebuild) -> Card {
    let differences = report.differences.as_ref();
    let counts = differences.map(|found| {
        format!(
            "{} the same, {} changed, {} added, {} removed",
            found.same, found.changed, found.added, found.removed
        )
    });
    let examples = differences.map(|found| found.examples.join("\n")).filter(|examples| !examples.is_empty());
    Card::new(format!("rebuild {}", report.state))
        .maybe(
            "filling",
            report.projection.map(|name| format!("{name}, {} of {}", report.done, report.total)),
        )
        .maybe("seconds left", report.seconds_left)
        .value("generation", report.generation)
        .maybe("previous", report.previous_generation)
        .maybe("failure", report.failure.as_ref())
        .maybe("entries", counts)
        .block("first differences", examples.as_deref())
}
