//! `daybook export`. The file appears whole or not at all, and only its owner can read it.

mod avro;
pub mod folder;
mod markdown;
mod rows;
pub mod shape;

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use daybook_client::limits::PAGE_ITEMS_MAX;
use daybook_client::{At, GetAuditHeader, ListAuditCommits};
use serde::Serialize;
use serde_json::json;
use tempfile::NamedTempFile;

use crate::context::Context;
use crate::failure::Failure;
use crate::output::{self, Card};

#[derive(Args)]
pub struct Export {
    /// What to write
    #[arg(long)]
    format: Format,
    /// The file to write, in place of any that is there; for avro and markdown, a new folder
    #[arg(long, value_name = "PATH")]
    out: PathBuf,
    /// For jsonl and avro: only the commits after this one
    #[arg(long, value_name = "SEQ")]
    after: Option<u64>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// A line for each event, which `daybook import jsonl` takes
    Jsonl,
    /// An Avro container file for each type of event
    Avro,
    /// Current findings, context, skills and sources as plain files
    Markdown,
    /// Every commit with the keys of its words, and a seal, for `daybook verify`
    Audit,
}

impl Export {
    pub async fn run(self, context: &Context) -> Result<(), Failure> {
        let exported = match (self.format, self.after) {
            (Format::Jsonl, after) => {
                let mut file = Staged::new(&self.out)?;
                let exported = rows::each(context, after.unwrap_or(0), |row| file.line(row)).await?;
                file.finish().map(|()| exported)?
            }
            (Format::Avro, after) => avro::export(context, &self.out, after.unwrap_or(0)).await?,
            (_, Some(_)) => return Err(Failure::usage("--after is for jsonl and avro", "leave it out")),
            (Format::Markdown, None) => return markdown::export(context, &self.out).await,
            (Format::Audit, None) => return self.run_audit(context).await,
        };
        context
            .answer(&rows::Exported { out: self.out.display().to_string(), ..exported }, rows::Exported::card)
    }

    async fn run_audit(self, context: &Context) -> Result<(), Failure> {
        let mut file = Staged::new(&self.out)?;
        let seq = audit(context, &mut file).await?;
        file.finish()?;
        let out = self.out.display().to_string();
        context.answer(&json!({ "out": out, "seq": seq }), |_| {
            Card::new(format!("exported {} to {out}", output::count(seq as usize, "commit")))
        })
    }
}

async fn audit(context: &Context, file: &mut Staged<'_>) -> Result<u64, Failure> {
    let header = context.reading(GetAuditHeader::default())?.await?;
    file.line(&header)?;
    let commits = context.reading(ListAuditCommits::default())?.at(At::Seq(header.seq)).limit(PAGE_ITEMS_MAX);
    let (mut commits, bar) = (commits.stream(), output::progress_bar("exporting", header.seq));
    while let Some(commit) = commits.try_next().await? {
        file.line(&commit)?;
        bar.inc(1);
    }
    Ok(header.seq)
}

struct Staged<'a> {
    path: &'a Path,
    file: BufWriter<NamedTempFile>,
}

impl<'a> Staged<'a> {
    fn new(path: &'a Path) -> Result<Self, Failure> {
        // Renaming onto a device or a link would replace it.
        if path.symlink_metadata().is_ok_and(|found| !found.is_file()) {
            let detail = format!("{} exists, and is not a plain file", path.display());
            return Err(Failure::usage(detail, "name a file with --out"));
        }
        let folder = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let file = tempfile::Builder::new().prefix("daybook-export-").suffix(".partial").tempfile_in(folder);
        Ok(Self { path, file: BufWriter::new(file.map_err(|error| unstageable(path, &error))?) })
    }

    fn line(&mut self, value: &impl Serialize) -> Result<(), Failure> {
        let written = serde_json::to_writer(&mut self.file, value).map_err(io::Error::from);
        written.and_then(|()| self.file.write_all(b"\n")).map_err(|error| unwritable(self.path, &error))
    }

    fn finish(self) -> Result<(), Failure> {
        let keep = || {
            let file = self.file.into_inner()?;
            file.as_file().sync_all()?;
            file.persist(self.path)?;
            Ok(())
        };
        keep().map_err(|error| unwritable(self.path, &error))
    }
}

pub fn unwritable(path: &Path, error: &io::Error) -> Failure {
    Failure::system(&format!("cannot write {}", path.display()), error)
}

/// For a failure to begin `out` under a temporary name, which is all that the error itself would name.
fn unstageable(out: &Path, error: &io::Error) -> Failure {
    match out.parent().filter(|_| error.kind() == io::ErrorKind::NotFound) {
        Some(folder) => {
            unwritable(out, &io::Error::other(format!("the folder {} does not exist", folder.display())))
        }
        None => unwritable(out, error),
    }
}
